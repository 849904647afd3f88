"""What the functions and commands do, from intake to operations."""
