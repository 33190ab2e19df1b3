"""Imports Gemini CLI's conversations."""
