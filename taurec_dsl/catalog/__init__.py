"""Catalogs: reading files, inferring types, columns and search."""
