"""A compiled suite: its tasks, the world that they share, and each task's answers."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.conversation import NO_LIMITS, Conversation
from taurec_dsl.core.domain import DeclaredTool, Domain, ToolParameter, signatures
from taurec_dsl.core.engine import Engine, ItemSet
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.policy import Policy, admission
from taurec_dsl.core.predicate import Predicate
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.core.task import Figures, Reveal, Task

if TYPE_CHECKING:
    from taurec_dsl.core.search import SearchIndex


_Built = TypeVar("_Built")


class Solution:
    """A task's matches and answers. Cheap to make and large to keep, so it is never stored."""

    def __init__(self, engine: Engine, task: Task, scored: Iterable[Policy]) -> None:
        self.engine = engine
        self.task = task
        self.scope = Scope(engine.domain, task.persona, task.impossible)
        self.fitting = [self.passing(c.predicate) for c in task.constraints]
        """For each constraint, the items that satisfy it."""
        self.admitted = {
            policy.name: self.passing(admission(policy))
            for policy in scored
            if policy.require is not None
        }
        """For each scored policy that has a `require`, the items that it lets through."""
        self._without: dict[frozenset[int], ItemSet] = {}

    def passing(self, predicate: Predicate) -> ItemSet:
        return self.engine.passing(predicate, self.scope)

    @cached_property
    def allowed(self) -> ItemSet:
        """The items that pass every scored policy."""
        return self.engine.intersection(self.admitted.values())

    @cached_property
    def matches(self) -> ItemSet:
        return self.engine.intersection(self.fitting)

    @cached_property
    def answers(self) -> ItemSet:
        return self.matches & self.allowed

    def answers_without(self, dropped: Collection[int]) -> ItemSet:
        """The answers if the constraints at these positions were gone."""
        key = frozenset(dropped)
        if key not in self._without:
            kept = [items for position, items in enumerate(self.fitting) if position not in key]
            found = self.engine.intersection([self.allowed, *kept]) if key else self.answers
            self._without[key] = found
        return self._without[key]

    def candidates(self, *known: Reveal) -> ItemSet:
        """What looks like an answer to an agent that knows only constraints with these tags."""
        constraints = enumerate(self.task.constraints)
        return self.answers_without([i for i, c in constraints if c.reveal not in known])

    def answer_groups(self, policies: Iterable[Policy]) -> list[ItemSet]:
        """The answers, split so that the same policies' duties apply to all of a group."""
        groups = [self.answers] if self.answers else []
        for policy in policies:
            if policy.duties:
                exempt = self.engine.failing(policy.when, self.scope)
                groups = [part for g in groups for part in (g & exempt, g - exempt) if part]
        return groups

    @cached_property
    def figures(self) -> Figures:
        answers = len(self.answers)
        if not answers:
            return Figures(len(self.matches), 0, None, None)
        guess_rate = answers / len(self.candidates("volunteer"))
        ask_rate = answers / len(self.candidates("volunteer", "on_ask"))
        return Figures(len(self.matches), answers, guess_rate, ask_rate)


@dataclass(eq=False, repr=False)
class World:
    """What all of a suite's tasks share. It holds nothing about any one of them."""

    domain: Domain
    catalog: Catalog
    policies: Mapping[str, Policy]
    tools: Mapping[str, DeclaredTool]
    conversation: Conversation = NO_LIMITS

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.domain, self.catalog)

    @cached_property
    def search_index(self) -> "SearchIndex":
        from taurec_dsl.core.search import SearchIndex

        return SearchIndex(self.catalog, self.domain.search)

    @cached_property
    def signatures(self) -> dict[str, tuple[ToolParameter, ...]]:
        return signatures(self.domain, self.tools.values())

    def scope(self, task: Task) -> Scope:
        return Scope(self.domain, task.persona, task.impossible)

    def scored_policies(self, task: Task) -> list[Policy]:
        return [self.policies[name] for name in task.policies]

    def solve(self, task: Task) -> Solution:
        return Solution(self.engine, task, self.scored_policies(task))


@dataclass(eq=False, repr=False)
class Suite:
    """Tasks that have been proved against their catalog."""

    world: World
    tasks: tuple[Task, ...]
    figures: Mapping[str, Figures]

    def __repr__(self) -> str:
        return f"<Suite {self.world.domain.name}: {len(self.tasks)} tasks>"

    @cached_property
    def _tasks_by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    @property
    def task_ids(self) -> list[str]:
        return list(self._tasks_by_id)

    def task(self, task_id: str) -> Task:
        if task_id not in self._tasks_by_id:
            hint = did_you_mean(task_id, self._tasks_by_id)
            raise UsageError(f"the suite has no task `{task_id}`{hint}")
        return self._tasks_by_id[task_id]

    def answers(self, task_id: str) -> list[str]:
        """The ids of a task's answers, in catalog order."""
        rows = self.world.solve(self.task(task_id)).answers.rows()
        return [self.world.catalog.id_of(row) for row in rows.tolist()]


def per_world(build: Callable[[World], _Built]) -> Callable[[World], _Built]:
    """Cache what is built from a `World`, like `cached_property` for the layers above it."""
    key = f"{build.__module__}.{build.__qualname__}"

    def built(world: World) -> _Built:
        kept: dict[str, _Built] = vars(world)
        if key not in kept:
            kept[key] = build(world)
        return kept[key]

    return built
