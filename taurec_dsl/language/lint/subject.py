"""One task under examination, with what its rules need for their messages."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from taurec_dsl.core.domain import PAGE_SIZE
from taurec_dsl.core.engine import ItemSet
from taurec_dsl.core.evaluate import Scope, lacking_facts, settle
from taurec_dsl.core.policy import Duty, Policy
from taurec_dsl.core.predicate import NEVER, Predicate, inputs_of
from taurec_dsl.core.suite import Solution, World
from taurec_dsl.core.task import Expect, Task
from taurec_dsl.core.text import quote
from taurec_dsl.english.prose import counted, join_words
from taurec_dsl.env.scripting import can_be_kept
from taurec_dsl.env.search.queries import query_for
from taurec_dsl.language.compiler.tasks import CheckedTask
from taurec_dsl.language.diagnostic import Diagnostic, Fix, Label
from taurec_dsl.language.source import Span
from taurec_dsl.language.syntax.printing import predicate_source

MOST_TITLES = 5


def name_items(world: World, items: ItemSet) -> str:
    titles = [quote(world.catalog.title_of(row)) for row in items.first(MOST_TITLES)]
    rest = len(items) - len(titles)
    return join_words([*titles, f"{rest:,} more"] if rest else titles)


def _moment(stage: int, events: int) -> str:
    if events == 1:
        return " after its event" if stage else " before its event"
    return f" after event {stage}" if stage else " before its events"


def _as_task(checked: CheckedTask, stage: int, positions: list[int]) -> CheckedTask:
    whole = checked.task
    task = replace(
        whole,
        constraints=tuple(replace(whole.constraints[i], since=0, until=None) for i in positions),
        expect=whole.expect if stage == len(whole.events) else Expect(),
        events=(),
    )
    return replace(checked, task=task, constraints=tuple(checked.constraints[i] for i in positions))


class Subject:
    """A task with no events, or one stage of a task as if it were a task by itself."""

    def __init__(self, world: World, checked: CheckedTask, stage: int | None = None) -> None:
        """Take a stage of a task, by default the last."""
        self.whole_task, self._whole_world = checked.task, world
        self.stage = len(checked.task.events) if stage is None else stage
        self.positions = [
            i for i, c in enumerate(checked.task.constraints) if c.holds_in(self.stage)
        ]
        """The places of its constraints among the whole task's."""
        self.name = f"task `{checked.task.id}`"
        if checked.task.events:
            world = world.at(checked.task, self.stage)
            self.name += _moment(self.stage, len(checked.task.events))
            checked = _as_task(checked, self.stage, self.positions)
        self.world = world
        self.checked = checked
        self.task = checked.task
        self.noun = world.domain.noun

    @cached_property
    def solution(self) -> Solution:
        """The task's solution; without the policies, if the task is not whole."""
        scored = self.world.scored_policies(self.task) if self.checked.whole else ()
        return Solution(self.world.engine, self.task, scored)

    @property
    def is_last(self) -> bool:
        return self.stage == len(self.whole_task.events)

    @property
    def if_meant_impossible(self) -> str:
        if not self.is_last:
            return "only a task's last stage may have no answer"
        verb = "write" if "expect" in self.checked.lines else "add"
        return f"if there is meant to be no answer, {verb} `expect none`"

    def place(self, position: int) -> Span:
        """Where a constraint's predicate is written, or its fallback if that is in force."""
        source = self.checked.constraints[position]
        is_given_up = position == self.solution.given_up
        return (source.fallback if source.fallback and is_given_up else source).predicate

    def spoils_another_stage(self, position: int, predicate: Predicate) -> bool:
        """Whether a constraint, rewritten to suit this stage, would fail a proof in another."""
        task, place = self.whole_task, self.positions[position]
        constraints = list(task.constraints)
        if (fallback := constraints[place].fallback) and position == self.solution.given_up:
            fallback = replace(fallback, predicate=predicate)
            constraints[place] = replace(constraints[place], fallback=fallback)
        else:
            constraints[place] = replace(constraints[place], predicate=predicate)
        edited, last = replace(task, constraints=tuple(constraints)), len(task.events)

        def holds(version: Task, stage: int) -> bool:
            expect = task.expect if stage == last else Expect()
            return expect.admits(len(self._whole_world.solve(version, stage).answers))

        others = (stage for stage in range(last + 1) if stage != self.stage)
        return any(holds(task, stage) and not holds(edited, stage) for stage in others)

    def rivals(self, dropped: Collection[int]) -> ItemSet:
        """The items that fit but for these constraints, and rank no lower than the answers."""
        solution = self.solution
        if solution.wish is None or solution.wish in dropped or not solution.answers:
            return solution.answers_without(dropped)
        return solution.fits_without(dropped) & solution.as_good_as(solution.answers)

    @cached_property
    def withheld(self) -> list[int]:
        """The positions of the `on_ask` and `hidden` constraints."""
        return [i for i, c in enumerate(self.task.constraints) if c.reveal != "volunteer"]

    @cached_property
    def unscored(self) -> list[Policy]:
        """The policies that the agent is shown and can keep, but that this task does not score."""
        shown = (p for p in self.world.policies.values() if p.name not in self.task.policies)
        return [policy for policy in shown if not facts_lacking_for(policy, self.solution.scope)]

    @cached_property
    def duties(self) -> list[Duty]:
        """The duties of all the policies that can apply to this user, scored or not."""
        policies = (policy for policy in self.world.policies.values() if policy.duties)
        return [
            d for p in policies if settle(p.when, self.solution.scope) != NEVER for d in p.duties
        ]

    @cached_property
    def may_clash(self) -> bool:
        """Whether the duties could not all be kept, if they all applied to one item."""
        return not can_be_kept(self.duties)

    @cached_property
    def query(self) -> str:
        """The search for all the text values that the user can be got to ask for."""
        stated = (c.predicate for c in self.solution.constraints.values() if c.reveal != "hidden")
        return query_for(stated, self.solution.scope)

    @cached_property
    def first_page(self) -> list[int]:
        """The rows that a search for `query` shows."""
        is_possible = self.query and "search_catalog" in self.world.domain.tools
        return self.world.search_index.search(self.query, PAGE_SIZE) if is_possible else []

    def count(self, items: ItemSet) -> str:
        return counted(len(items), self.noun)

    def titles(self, items: ItemSet) -> str:
        return name_items(self.world, items)

    def source(self, predicate: Predicate) -> str:
        return predicate_source(predicate, self.world.domain)

    def constraints(self, positions: list[int]) -> str:
        return join_words(f"`{self.solution.constraints[position].text}`" for position in positions)

    def rewrite(self, position: int, predicate: Predicate) -> tuple[Fix, ...]:
        """A quick fix, but not in a family, where one line serves several tasks."""
        text, span = self.source(predicate), self.place(position)
        return () if self.task.family else (Fix(f"Write {text}", span, text),)

    def report(
        self,
        code: str,
        message: str,
        *advice: str,
        at: Span | None = None,
        labels: tuple[Label, ...] = (),
        fixes: tuple[Fix, ...] = (),
    ) -> Diagnostic:
        """A diagnostic about the task, which points at its name unless told otherwise."""
        return Diagnostic(
            code, message, at or self.checked.name, advice, labels, self.task.id, fixes
        )


def facts_lacking_for(policy: Policy, scope: Scope) -> list[str]:
    if not scope.domain.facts or settle(policy.when, scope) == NEVER:
        return []
    lacking = lacking_facts(policy.when, scope)
    if policy.require is not None:
        lacking += lacking_facts(policy.require, scope)
    lacking += scope.lacking(inputs_of(policy.call_arguments).user)
    return list(dict.fromkeys(lacking))
