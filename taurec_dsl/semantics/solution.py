"""A task's matches, answers and rates."""

from collections.abc import Collection, Iterable
from functools import cached_property

from taurec_dsl.model.policy import Policy
from taurec_dsl.model.predicate import Predicate
from taurec_dsl.model.task import Figures, Reveal, Task
from taurec_dsl.semantics.engine import Engine
from taurec_dsl.semantics.evaluate import Scope
from taurec_dsl.semantics.itemset import ItemSet
from taurec_dsl.semantics.policies import admission


class Solution:
    """Cheap to make and large to keep, so it is made again whenever it is needed."""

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
