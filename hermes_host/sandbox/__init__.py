"""Decides what a command may reach, and has a sandbox enforce it."""
