"""Playing many trials: the store, the driver, clusters, agents, models, MCP and `play`."""
