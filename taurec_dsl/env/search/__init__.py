"""Finding an item through the tools alone, for the built-in agents and for the linter."""
