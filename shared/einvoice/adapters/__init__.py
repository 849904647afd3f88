"""AWS and the other outside services."""
