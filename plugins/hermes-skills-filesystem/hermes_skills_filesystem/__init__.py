"""Finds Agent Skills in folders."""
