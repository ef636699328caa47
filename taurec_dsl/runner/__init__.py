"""Playing trials: the episode, tools, users, agents and stored runs."""
