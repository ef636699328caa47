"""The reward, pass^k, intervals and comparisons."""
