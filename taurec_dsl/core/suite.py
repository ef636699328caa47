"""A compiled suite: its tasks, the world that they share, and each task's answers."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.conversation import NO_LIMITS, Conversation
from taurec_dsl.core.domain import NO_TOOLS, DeclaredTool, Domain, ToolParameter, signatures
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
    """The matches and answers of a task's stage. Cheap to make and large to keep, so not stored."""

    def __init__(
        self, engine: Engine, task: Task, scored: Iterable[Policy], stage: int | None = None
    ) -> None:
        """Solve a stage, by default the last, with the engine of that stage's catalog."""
        self.engine = engine
        self.task = task
        self.stage = len(task.events) if stage is None else stage
        impossible = task.impossible and self.stage == len(task.events)
        self.scope = Scope(engine.domain, task.persona, impossible, engine.catalog)
        self.constraints = {i: c for i, c in enumerate(task.constraints) if c.holds_in(self.stage)}
        """Those in force by position, with a fallback in place of a first choice that fails."""
        self.fitting = [
            self.passing(c.predicate) if i in self.constraints else engine.everything
            for i, c in enumerate(task.constraints)
        ]
        """For each constraint, the items that satisfy it."""
        self._scored = list(scored)
        self.wish = next((i for i, c in self.constraints.items() if c.best), None)
        """The position of the best-of wish."""
        self.given_up: int | None = None
        """The position of the constraint whose fallback is in force."""
        self._without: dict[frozenset[int], ItemSet] = {}
        for position, constraint in self.constraints.items():
            if constraint.fallback and not self.best_of(self.fits_without(())):
                self.given_up, self.constraints[position] = position, constraint.fallback
                self.fitting[position] = self.passing(constraint.fallback.predicate)

    def passing(self, predicate: Predicate) -> ItemSet:
        return self.engine.passing(predicate, self.scope)

    @cached_property
    def admitted(self) -> dict[str, ItemSet]:
        """For each scored policy that has a `require`, the items that it lets through."""
        return {p.name: self.passing(admission(p)) for p in self._scored if p.require is not None}

    @cached_property
    def allowed(self) -> ItemSet:
        """The items that pass every scored policy."""
        return self.engine.intersection(self.admitted.values())

    @cached_property
    def matches(self) -> ItemSet:
        return self.engine.intersection(self.fitting)

    @cached_property
    def answers(self) -> ItemSet:
        return self.best_of(self.matches & self.allowed)

    def best_of(self, items: ItemSet) -> ItemSet:
        """The best of these items by the best-of wish; all of them if there is none."""
        return items if self.wish is None else items & self.as_good_as(items)

    def as_good_as(self, items: ItemSet) -> ItemSet:
        """The items that the best-of wish ranks no lower than the best of these."""
        if self.wish is None or (best := self.constraints[self.wish].best) is None:
            return self.engine.everything
        from taurec_dsl.core.ranking import as_good_as_best, shortfalls

        return as_good_as_best(items, shortfalls(self.engine, best, self.scope))

    def fits_without(self, dropped: Collection[int]) -> ItemSet:
        """The items that pass the policies and all other constraints, be they the best or not."""
        kept = [items for position, items in enumerate(self.fitting) if position not in dropped]
        return self.engine.intersection([self.allowed, *kept])

    def answers_without(self, dropped: Collection[int]) -> ItemSet:
        """The answers if the constraints at these positions were gone."""
        key = frozenset(dropped)
        if key not in self._without:
            found = self.fits_without(key) if key else self.answers
            self._without[key] = found if self.wish in key else self.best_of(found)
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
        seeming = self.candidates("volunteer"), self.candidates("volunteer", "on_ask")
        guess_rate, ask_rate = (len(items & self.answers) / len(items) for items in seeming)
        return Figures(len(self.matches), answers, guess_rate, ask_rate)


@dataclass(eq=False, repr=False)
class World:
    """What all of a suite's tasks share. It holds nothing about any one of them."""

    domain: Domain
    catalog: Catalog
    policies: Mapping[str, Policy]
    tools: Mapping[str, DeclaredTool]
    conversation: Conversation = NO_LIMITS
    no_tools: bool = False
    """The agent has only `recommend`. That is a run's choice, so no bundle holds it."""

    def __getstate__(self) -> dict[str, object]:
        """What is pickled: not the caches, which are built again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def without_tools(self) -> "World":
        return replace(self, no_tools=True)

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.domain, self.catalog)

    @cached_property
    def search_index(self) -> "SearchIndex":
        from taurec_dsl.core.search import SearchIndex

        return SearchIndex(self.catalog, self.domain.search)

    @cached_property
    def signatures(self) -> dict[str, tuple[ToolParameter, ...]]:
        return NO_TOOLS if self.no_tools else signatures(self.domain, self.tools.values())

    def scope(self, task: Task) -> Scope:
        return Scope(self.domain, task.persona, task.impossible, self.catalog)

    def at(self, task: Task, stage: int) -> "World":
        """The world in one of a task's stages, in which events may have changed the catalog."""
        if not (stage and any(event.sets for event in task.events[:stage])):
            return self
        from taurec_dsl.core.changes import changed_world

        return changed_world(self, task, stage)

    def scored_policies(self, task: Task) -> list[Policy]:
        return [self.policies[name] for name in task.policies]

    def solve(self, task: Task, stage: int | None = None) -> Solution:
        """Solve one of a task's stages, by default the last."""
        stage = len(task.events) if stage is None else stage
        return Solution(self.at(task, stage).engine, task, self.scored_policies(task), stage)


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

    def labels(self, task_id: str) -> dict[str, str]:
        """A copy of a task's labels, the derived ones among them."""
        return dict(self.task(task_id).labels)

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
