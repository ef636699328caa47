"""What a run is asked to do."""

import math
import os
import re
import time
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from taurec_dsl.core.bundle import bundle_digest
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.core.suite import Suite
from taurec_dsl.runs.players import Players
from taurec_dsl.runs.store import RunInfo, Settings

if TYPE_CHECKING:
    from taurec_dsl.core.selection import Labels

MAX_TRIALS = 1_000_000
MAX_CONCURRENCY = 10_000


@dataclass(frozen=True, slots=True)
class Plan:
    suite: Suite
    players: Players = field(default_factory=Players)
    trials: int = 4
    tasks: tuple[str, ...] = ()
    """Globs; without any, every task is played."""
    seed: int = 0
    name: str | None = None
    concurrency: int = 16
    max_cost: float | None = None
    cluster: str | None = None
    labels: "Labels | None" = None

    def __post_init__(self) -> None:
        for what, count, most in (
            ("trials", self.trials, MAX_TRIALS),
            ("concurrency", self.concurrency, MAX_CONCURRENCY),
        ):
            if type(count) is not int or not 1 <= count <= most:
                raise UsageError(f"{what} must be a whole number from 1 to {most:,}, not {count!r}")
        if type(self.seed) is not int:
            raise UsageError(f"the seed must be a whole number, not {self.seed!r}")
        names = {"run": self.name, "agent": self.players.agent_name, "user": self.players.user}
        for whose, name in names.items():
            if name is not None and not (name.strip() and name.isprintable()):
                raise UsageError(f"the {whose}'s name must be one line of printable text")
        if self.max_cost is not None and not 0 <= self.max_cost < math.inf:
            raise UsageError(f"the cost limit must be a number of dollars, not {self.max_cost}")
        players = self.players
        if (seconds := players.trial_timeout) is not None and not 0 < seconds < math.inf:
            raise UsageError(f"the trial timeout must be finite and above 0, not {seconds}")
        if (players.agent_options.rate or players.user_options.rate) and not players.uses_a_model:
            raise UsageError("the rate is set, but neither the agent nor the user is a model")
        self.task_ids()

    def task_ids(self) -> tuple[str, ...]:
        known = self.suite.task_ids
        chosen = set() if self.tasks else set(known)
        for glob in self.tasks:
            # A task's own name may hold `[` or `*`.
            found = [glob] if glob in known else [i for i in known if fnmatchcase(i, glob)]
            if not found:
                hint = did_you_mean(glob, known) or f"; the first task is `{known[0]}`"
                raise UsageError(f"no task matches `{glob}`{hint}")
            chosen.update(found)
        named = tuple(task_id for task_id in known if task_id in chosen)
        if self.labels is None:
            return named
        from taurec_dsl.core.selection import labelled

        return tuple(labelled(self.suite, self.labels, named if self.tasks else None))

    def info(self, is_played_here: bool = True, code: str | None = None) -> RunInfo:
        players = self.players
        settings = Settings(self.trials, self.task_ids(), no_tools=players.no_tools)
        if players.uses_a_model:
            from taurec_dsl.runs.models.provenance import with_models

            settings = with_models(settings, players, is_played_here)
        if players.agent_is_own_code and is_played_here:
            from taurec_dsl.runs.agents.python import module_digest

            if digest := code or module_digest(players.agent_name):
                settings.origins["agent"] = digest
        return RunInfo(
            name=self.name,
            agent=players.agent_name,
            user=players.user,
            seed=self.seed,
            bundle_digest=bundle_digest(self.suite),
            settings=settings,
        )

    def new_folder(self) -> Path:
        """A name under `runs/` that sorts by time, and that no other process will choose."""
        words = re.sub(r"[^\w.]+", "-", self.name or self.players.agent_name).strip("-")[:60]
        return Path("runs", f"{time.strftime('%Y%m%d-%H%M%S')}-{words}-{os.urandom(2).hex()}")

    def redact(self, error: str, most: int = 2000) -> str:
        from taurec_dsl.runs.redaction import redact, secrets_of

        options = (self.players.agent_options, self.players.user_options)
        return redact(error, set().union(*map(secrets_of, options)), most)
