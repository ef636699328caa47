"""From sources to a proved suite: syntax, catalog reading, the compiler and the linter."""
