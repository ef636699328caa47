"""Commands that help to write a suite."""
