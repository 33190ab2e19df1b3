"""The plugin author's kit: a pytest plugin."""
