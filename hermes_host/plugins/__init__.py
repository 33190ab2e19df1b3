"""Plugins as things to find, guard, examine, install and write. registry.py calls them."""
