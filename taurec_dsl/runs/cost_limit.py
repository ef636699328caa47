"""What a run says of `--max-cost`, before it starts and when it ends."""

from collections.abc import Callable
from contextlib import suppress

from taurec_dsl.core.errors import UsageError
from taurec_dsl.runs.players import Players
from taurec_dsl.runs.recorder import Tally


def check_own_agent(players: Players, note: Callable[[str], None]) -> None:
    """Refuse a limit that would count nothing, and warn of one that leaves the agent out."""
    with suppress(UsageError):  # Its module may be on a cluster's workers alone.
        if not callable(players.own_agent()):
            return  # A session agent says what it spends.
    unseen = "taurec cannot see what a Python agent spends, unless it has a `Session`"
    if not players.uses_a_model:
        raise UsageError(f"{unseen}, so it cannot keep a cost limit; play fewer tasks or trials")
    note(f"warning: {unseen}, so the cost limit counts the user's model alone")


def note_outcome(limit: float, tally: Tally, held_back: bool, note: Callable[[str], None]) -> None:
    if tally.cost is None:
        unpriced = " and ".join(role for role, usage in tally.usage.items() if usage.cost is None)
        note(
            f"The cost limit cannot be kept: the cost of the {unpriced} is unknown, because "
            "the model has no known price, or a request timed out or had no count of tokens."
            + (" Stopped; resume without --max-cost to go on." if held_back else "")
        )
    elif held_back:
        note(
            f"Stopped at the cost limit: ${tally.cost:.4f} spent of ${limit:g}. "
            "Resume with a higher --max-cost to go on."
        )
