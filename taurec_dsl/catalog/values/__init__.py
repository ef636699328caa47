"""Reading a column's cells as one type, or saying which cell stands in the way."""
