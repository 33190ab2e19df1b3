"""Imports a Claude.ai export."""
