"""The compiled suite and what it means: types, semantics, columns, search and bundles."""
