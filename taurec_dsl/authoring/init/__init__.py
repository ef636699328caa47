"""A first suite for any catalog."""
