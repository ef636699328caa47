"""What the runner hands to the factory of an agent or a user, once for each trial."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from taurec_dsl.model.task import Task
from taurec_dsl.model.trace import Usage
from taurec_dsl.runner.episode import Episode
from taurec_dsl.runner.protocol import Agent, User
from taurec_dsl.semantics.suite import World


@dataclass(frozen=True, slots=True)
class Seat:
    """A factory passes on only what its player may know; a user's own agent never sees this."""

    world: World
    task: Task
    seed: int
    """Derived from the run's seed, the task and the trial."""
    usage: dict[str, Usage] = field(default_factory=dict)

    def spend(self, role: str, usage: Usage) -> None:
        self.usage[role] = self.usage.get(role, Usage()) + usage


AgentFactory: TypeAlias = Callable[[Seat, Episode], Agent]
UserFactory: TypeAlias = Callable[[Seat], User]
