"""Reaches models through OpenAI's chat and responses protocols."""
