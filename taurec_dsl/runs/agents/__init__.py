"""The agents that are no model: the built-in ones, and the user's own Python."""

BUILT_IN_NAMES = ("careful", "eager", "prober", "abstain", "oracle")
"""The built-in agents, whose code only a run that plays them loads."""
