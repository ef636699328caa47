"""The simulated user: how it reads a message, what it discloses, and how it words that."""
