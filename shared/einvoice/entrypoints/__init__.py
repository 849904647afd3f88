"""The ways in: Lambda, the command line, the admin app and the sandbox."""
