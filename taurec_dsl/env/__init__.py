"""One trial: the episode, its tools, the simulated user, the reward and the oracle."""
