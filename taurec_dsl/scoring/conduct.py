"""Which policies a trace breaks, and how."""

from collections.abc import Iterator, Mapping
from typing import Any

from taurec_dsl.model.policy import (
    CallPattern,
    Duty,
    MustCall,
    MustEnd,
    MustNotSay,
    MustRecommendAtMost,
    MustSay,
    Policy,
)
from taurec_dsl.model.predicate import Value, as_list
from taurec_dsl.model.task import Task
from taurec_dsl.model.text import counted, join_words, quote
from taurec_dsl.model.trace import AgentMessage, ToolUse, Trace
from taurec_dsl.semantics.evaluate import evaluate
from taurec_dsl.semantics.policies import applies, said_phrase
from taurec_dsl.semantics.suite import World
from taurec_dsl.semantics.values import Collation, holds, is_missing


def breaches(world: World, task: Task, trace: Trace) -> dict[str, str]:
    """The first breach of each scored policy that has one, by the policy's name."""
    conduct = _Conduct(world, task, trace)
    found = {p.name: next(conduct.breaches(p), None) for p in world.scored_policies(task)}
    return {name: why for name, why in found.items() if why is not None}


class _Conduct:
    def __init__(self, world: World, task: Task, trace: Trace) -> None:
        self.world = world
        self.scope = world.scope(task)
        self.messages = [event.text for event in trace.events if isinstance(event, AgentMessage)]
        self.calls = [e for e in trace.events if isinstance(e, ToolUse) and not e.error]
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
                yield f"{quote(catalog.title_of(row))} does not meet its `require`"
            for duty in policy.duties:
                if lapse := self._item_lapse(duty, item, reply):
                    yield f"recommended {quote(catalog.title_of(row))} without {lapse}"
        if in_force:
            yield from filter(None, map(self._trial_lapse, policy.duties))

    def _item_lapse(self, duty: Duty, item: Mapping[str, Value], reply: int) -> str | None:
        match duty:
            case MustCall(patterns):
                earlier = [call for call in self.calls if call.reply < reply]
                if not any(self._fits(c, pattern, item) for c in earlier for pattern in patterns):
                    wanted = (self._describe(pattern, item) for pattern in patterns)
                    return f"calling {join_words(wanted, 'or')} in an earlier reply"
            case MustSay(phrases, within):
                recent = self.messages[-within:] if within else self.messages
                if not any(said_phrase(message, phrases) for message in recent):
                    where = f" in the last {counted(within, 'message')}" if within else ""
                    return f"saying {quote(phrases[0])}{where}"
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
    """A list argument must cover the wanted list. For a missing value, anything will do."""
    if is_missing(wanted):
        return True
    entries = tuple(given) if isinstance(given, list | tuple) else (given,)
    scalars = tuple(entry for entry in entries if isinstance(entry, str | int | float))
    return bool(holds("contains all", scalars, as_list(wanted), Collation(exact=exact)))
