"""A compiled suite: everything that playing and scoring need."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from taurec_dsl.catalog.table import Catalog
from taurec_dsl.model.domain import DeclaredTool, Domain
from taurec_dsl.model.errors import UsageError
from taurec_dsl.model.names import did_you_mean
from taurec_dsl.model.policy import Policy
from taurec_dsl.model.signatures import Parameter, signatures
from taurec_dsl.model.task import Figures, Task
from taurec_dsl.semantics.engine import Engine
from taurec_dsl.semantics.evaluate import Scope
from taurec_dsl.semantics.solution import Solution

if TYPE_CHECKING:
    from taurec_dsl.catalog.search import SearchIndex


@dataclass(eq=False, repr=False)
class World:
    """What all of a suite's tasks share. It holds nothing about any one of them."""

    domain: Domain
    catalog: Catalog
    policies: Mapping[str, Policy]
    tools: Mapping[str, DeclaredTool]

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.domain, self.catalog)

    @cached_property
    def search_index(self) -> "SearchIndex":
        from taurec_dsl.catalog.search import SearchIndex

        return SearchIndex(self.catalog, self.domain.search)

    @cached_property
    def signatures(self) -> dict[str, tuple[Parameter, ...]]:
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
