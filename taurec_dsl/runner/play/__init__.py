"""A person at the keyboard takes the agent's or the user's part."""
