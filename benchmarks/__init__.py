"""Seeded measurements of whole processes. docs/figures.md has the current results."""
