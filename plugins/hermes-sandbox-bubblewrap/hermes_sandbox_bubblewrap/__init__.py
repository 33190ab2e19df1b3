"""Confines commands with bubblewrap, on Linux."""
