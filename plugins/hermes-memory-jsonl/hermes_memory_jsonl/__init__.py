"""Keeps memory in JSON Lines files, with a full-text index."""
