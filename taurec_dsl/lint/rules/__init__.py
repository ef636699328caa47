"""One file for each diagnostic code."""
