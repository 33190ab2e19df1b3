"""Reaches models through Anthropic's messages protocol."""
