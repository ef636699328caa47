"""Verifiable conversational-recommendation benchmarks."""
