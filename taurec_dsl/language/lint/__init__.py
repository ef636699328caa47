"""Proofs and warnings about compiled tasks."""
