"""Imports OpenCode's conversations."""
