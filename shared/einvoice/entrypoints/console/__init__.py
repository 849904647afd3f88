"""The Document Status page in a local browser: of a deployed stack, or of the sandbox."""
