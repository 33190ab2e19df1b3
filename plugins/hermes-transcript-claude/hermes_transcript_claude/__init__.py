"""Imports Claude Code's conversations."""
