"""Keeps runs and receipts in SQLite."""
