"""The command. Each module parses, calls the host and prints."""
