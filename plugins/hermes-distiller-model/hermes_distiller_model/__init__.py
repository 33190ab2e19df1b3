"""Has a model draw facts and decisions from conversations."""
