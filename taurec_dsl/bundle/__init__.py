"""Writing and reading compiled bundles."""
