"""Names, types, families and lowering."""
