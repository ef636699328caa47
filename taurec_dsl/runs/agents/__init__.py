"""The agents that are no model: the built-in ones, and the user's own Python."""

LAZY_NAMES = ("eager", "prober", "dumper", "nagger", "gambler")
"""The built-in agents that ignore cues and hints."""
BUILT_IN_NAMES = ("careful", *LAZY_NAMES, "abstain", "oracle")
"""The built-in agents, whose code only a run that plays them loads."""
