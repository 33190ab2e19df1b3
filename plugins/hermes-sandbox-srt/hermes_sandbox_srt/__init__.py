"""Confines commands with srt, which can let chosen hosts through."""
