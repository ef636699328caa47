"""What predicates and policies mean."""
