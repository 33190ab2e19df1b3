"""Imports a ChatGPT export."""
