"""An employee: its definition, its skills and its connectors."""
