"""Stems, plurals and phrases. The word lists are data: `user.toml` and `guesses.toml`."""
