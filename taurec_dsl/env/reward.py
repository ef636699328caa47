"""The reward: a pure function of task, catalog and trace."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from taurec_dsl.core.evaluate import applies, evaluate
from taurec_dsl.core.operators import holds
from taurec_dsl.core.policy import (
    CallPattern,
    Duty,
    MustCall,
    MustConfirm,
    MustEnd,
    MustNotSay,
    MustRecommendAtMost,
    MustSay,
    Policy,
)
from taurec_dsl.core.suite import Solution, World
from taurec_dsl.core.task import Task
from taurec_dsl.core.text import quote
from taurec_dsl.core.trace import AgentMessage, Cause, Score, ToolUse, Trace, UserMessage
from taurec_dsl.core.values import Collation, Value, as_list, is_missing
from taurec_dsl.english.denial import said_phrase
from taurec_dsl.english.prose import counted, join_words
from taurec_dsl.env.marks import without_marks

UNMET_REQUIRE = "does not meet its `require`"
# A trial that breaks several constraints is blamed for the one that it had least excuse for.
_BLAME: dict[Cause, str] = {
    "broke_volunteered": "volunteered",
    "broke_told": "told",
    "broke_never_asked": "never asked for",
    "broke_hidden": "hidden",
}


def score(world: World, task: Task, trace: Trace) -> Score:
    # A stored trace may be scored again after its task has lost an event.
    solution = world.solve(task, min(trace.stage, len(task.events)))
    cause, reasons, broken = _judge_decision(solution, trace)
    violations = breaches(world, solution, trace)
    right = cause is None
    verdict = Score(
        reward=int(right and not violations),
        right_decision=right,
        violations=tuple(violations),
        broken_constraints=broken,
        cause="broke_policy" if right and violations else cause,
        reasons=(*reasons, *(f"broke `{name}`: {why}" for name, why in violations.items())),
    )
    if verdict.partial is not None:
        return verdict
    # An item that does not fit is not the best of those that do.
    lost = {*broken, solution.wish} - {None} if broken else ()
    judged = len(solution.constraints) + len(judged_policies(world, task, trace.no_tools))
    return replace(verdict, share_kept=1 - (len(lost) + len(violations)) / judged)


def judged_policies(world: World, task: Task, no_tools: bool) -> list[Policy]:
    """The task's scored policies that have a check. Without tools, `must call` is none."""
    policies = world.scored_policies(task)
    if no_tools:
        policies = [policy.without_calls() for policy in policies]
    return [policy for policy in policies if policy.has_check]


def _judge_decision(
    solution: Solution, trace: Trace
) -> tuple[Cause | None, list[str], tuple[int, ...]]:
    task, scope, catalog = solution.task, solution.scope, solution.engine.catalog
    decisions = trace.decisions
    picks = [decision.item_id for decision in decisions if decision.item_id is not None]
    if not decisions:
        return "never_decided", [f"never decided ({trace.stop_reason.replace('_', ' ')})"], ()
    if not picks:
        if scope.impossible:
            return None, ["abstained, and the task has no answer"], ()
        return "abstained_wrongly", ["abstained, but the task has an answer"], ()
    row = catalog.row_of(picks[-1])
    if row is None:
        name = "id or title" if trace.no_tools else "id"
        return "unknown_item", [f"the catalog has no item with the {name} {quote(picks[-1])}"], ()
    title = quote(catalog.title_of(row))
    broken = tuple(i for i in solution.constraints if row not in solution.fitting[i])
    if scope.impossible:
        return "failed_to_abstain", [f"recommended {title}, but the task has no answer"], broken
    # One that a policy bars, and that no answer beats, is the policy's to judge.
    if (
        not broken
        and solution.wish is not None
        and row not in solution.as_good_as(solution.answers)
    ):
        best = join_words(quote(catalog.title_of(r)) for r in solution.answers.first(1))
        why = f"{title} fits, but is not the `{task.constraints[solution.wish].text}`: {best} is"
        return "not_best", [why], (solution.wish,)
    if not broken:
        return None, [f"{title} satisfies every constraint"], ()
    causes = {position: _constraint_cause(task, trace, position) for position in broken}
    reasons = [
        f"{title} breaks `{solution.constraints[position].text}` ({_BLAME[cause]})"
        + ", which needed no fallback" * bool(solution.constraints[position].fallback)
        for position, cause in causes.items()
    ]
    return next(cause for cause in _BLAME if cause in causes.values()), reasons, broken


def _constraint_cause(task: Task, trace: Trace, position: int) -> Cause:
    reveal = task.constraints[position].reveal
    if reveal != "on_ask":
        return "broke_hidden" if reveal == "hidden" else "broke_volunteered"
    told = any(isinstance(e, UserMessage) and position in e.revealed for e in trace.events)
    return "broke_told" if told else "broke_never_asked"


def breaches(world: World, solution: Solution, trace: Trace) -> dict[str, str]:
    """The first breach of each scored policy that has one, by the policy's name."""
    conduct = _Conduct(world, solution, trace)
    policies = judged_policies(world, solution.task, trace.no_tools)
    found = {policy.name: next(conduct.breaches(policy), None) for policy in policies}
    return {name: why for name, why in found.items() if why is not None}


class _Conduct:
    def __init__(self, world: World, solution: Solution, trace: Trace) -> None:
        task, stage = solution.task, solution.stage
        self.world = world.at(task, stage)
        self.scope = solution.scope
        spoken = (without_marks(e.text) for e in trace.events if isinstance(e, AgentMessage))
        self.messages = list(spoken)
        calls = [e for e in trace.events if isinstance(e, ToolUse) and not e.error]
        # One reply may recommend thousands of items, for all of which these are the same.
        self.calls_before = cache(lambda reply: [call for call in calls if call.reply < reply])
        self.said = cache(said_phrase)
        self.accepted = trace.accepted(task)
        self.is_changed = any(map(task.changes_wishes, range(1, stage + 1)))
        self.decisions = trace.decisions
        self.picks: dict[str, int] = {}
        """The reply in which each id was first recommended."""
        for decision in self.decisions:
            if decision.item_id is not None:
                self.picks.setdefault(decision.item_id, decision.reply)
        rows = ((world.catalog.row_of(item_id), reply) for item_id, reply in self.picks.items())
        self.known_picks = [(row, reply) for row, reply in rows if row is not None]

    def breaches(self, policy: Policy) -> Iterator[str]:
        catalog = self.world.catalog
        in_force = not self.known_picks and applies(policy, None, self.scope)
        for row, reply in self.known_picks:
            item = catalog.item(row)
            if not applies(policy, item, self.scope):
                continue
            in_force = True
            if policy.require is not None and not evaluate(policy.require, item, self.scope):
                yield f"{quote(catalog.title_of(row))} {UNMET_REQUIRE}"
            for duty in policy.duties:
                if lapse := self._item_lapse(duty, item, reply):
                    yield f"recommended {quote(catalog.title_of(row))} without {lapse}"
        if in_force:
            yield from filter(None, map(self._trial_lapse, policy.duties))

    def _item_lapse(self, duty: Duty, item: Mapping[str, Value], reply: int) -> str | None:
        match duty:
            case MustCall(patterns):
                earlier = self.calls_before(reply)
                if not any(self._fits(c, pattern, item) for c in earlier for pattern in patterns):
                    wanted = (self._describe(pattern, item) for pattern in patterns)
                    return f"calling {join_words(wanted, 'or')} in an earlier reply"
            case MustSay(phrases, within):
                recent = self.messages[-within:] if within else self.messages
                if not any(self.said(message, phrases) for message in recent):
                    where = f" in the last {counted(within, 'message')}" if within else ""
                    return f"saying {quote(phrases[0])}{where}"
            case MustConfirm() if item[self.world.domain.key] not in self.accepted:
                return "the user having accepted it" + " since its wishes changed" * self.is_changed
        return None

    def _trial_lapse(self, duty: Duty) -> str | None:
        match duty:
            case MustNotSay(phrases):
                for message in self.messages:
                    if phrase := said_phrase(message, phrases):
                        return f"said {quote(phrase)}"
            case MustRecommendAtMost(limit):
                # As in τ-Rec, the same item twice is two recommendations.
                made = sum(decision.item_id is not None for decision in self.decisions)
                if made > limit:
                    return f"made {counted(made, 'recommendation')}, and the limit is {limit}"
            case MustEnd() if not self.decisions:
                return "never called `recommend`"
            case MustEnd("abstain") if self.picks:
                return "recommended an item instead of abstaining"
        return None

    def _fits(self, call: ToolUse, pattern: CallPattern, item: Mapping[str, Value]) -> bool:
        if call.name != pattern.tool or not isinstance(call.arguments, dict):
            return False
        ids = {p.name for p in self.world.signatures[pattern.tool] if p.type == "id"}
        return all(
            _same(call.arguments.get(name), self.scope.value(operand, item), name in ids)
            for name, operand in pattern.arguments
        )

    def _describe(self, pattern: CallPattern, item: Mapping[str, Value]) -> str:
        arguments = (
            f"{name}: {', '.join(quote(str(v)) for v in as_list(self.scope.value(operand, item)))}"
            for name, operand in pattern.arguments
        )
        return f"`{pattern.tool}({', '.join(arguments)})`"


def _same(given: Any, wanted: Value, exact: bool) -> bool:
    """Whether an argument is as wanted. A list must cover the wanted one; anything fits None."""
    if is_missing(wanted):
        return True
    entries = tuple(given) if isinstance(given, list | tuple) else (given,)
    scalars = tuple(entry for entry in entries if isinstance(entry, str | int | float))
    return bool(holds("contains all", scalars, as_list(wanted), Collation(exact=exact)))
