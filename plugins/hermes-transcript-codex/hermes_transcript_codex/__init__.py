"""Imports Codex's conversations."""
