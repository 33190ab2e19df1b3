"""Long work of every kind: starting, deciding, stopping and taking up again."""
