"""Brings other tools' conversations into memory."""
