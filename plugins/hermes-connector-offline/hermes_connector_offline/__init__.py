"""Resolves connectors without wiring any."""
