"""One turn: the prompt, the tool loop, and the account of what happened."""
