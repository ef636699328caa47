"""The built-in agents, and users' own Python agents."""
