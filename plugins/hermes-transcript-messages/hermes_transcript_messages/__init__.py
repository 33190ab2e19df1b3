"""Imports conversations in plain JSON Lines."""
