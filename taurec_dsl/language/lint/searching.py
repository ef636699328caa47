"""What the tools can show of a task's answers, and in how many calls."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

from taurec_dsl.core.conversation import NO_LIMITS
from taurec_dsl.core.engine import ItemSet
from taurec_dsl.core.evaluate import settle
from taurec_dsl.core.normal_form import Leaf, leaves, normal_form
from taurec_dsl.core.operators import EMPTINESS
from taurec_dsl.core.policy import admission
from taurec_dsl.core.predicate import AllOf, Predicate, inputs, inputs_of, mentioned_fields
from taurec_dsl.env.protocol import Observation, ToolResult
from taurec_dsl.env.scripting import Steps, can_be_kept, duties_for
from taurec_dsl.env.search.finder import Finder
from taurec_dsl.env.search.needs import Knowledge
from taurec_dsl.env.search.queries import alternatives
from taurec_dsl.env.tools import Toolbox
from taurec_dsl.env.user.topics import topics_of
from taurec_dsl.language.lint.subject import Subject
from taurec_dsl.language.syntax.printing import operand_source

_Result = TypeVar("_Result")


class Search(NamedTuple):
    found: bool
    calls_to_find: int
    calls: int
    """With the policies' calls and `recommend`."""


def unshown(subject: Subject, unknown: Collection[int]) -> Iterator[tuple[str, list[str]]]:
    """Each constraint or policy that turns on what no tool shows, with the names of that."""
    domain, solution = subject.world.domain, subject.solution
    if {"get_metadata", "get_user_history"} <= {*domain.tools}:
        return
    policies = subject.world.scored_policies(subject.task)
    demands = [(f"`{c.text}`", c.predicate) for c in solution.constraints.values()]
    demands += [(f"policy `{policy.name}`", admission(policy)) for policy in policies]
    lacking = [_lacking(subject, settle(predicate, solution.scope)) for _, predicate in demands]
    seen = (
        solution.passing(p) for i, (_, p) in enumerate(demands) if not (lacking[i] or i in unknown)
    )
    seeming = subject.world.engine.intersection(seen)
    for (demand, predicate), names in zip(demands, lacking, strict=True):
        if names and seeming - solution.passing(predicate):
            yield demand, names
    for policy in policies:
        applies = solution.answers - subject.world.engine.failing(policy.when, solution.scope)
        needed = inputs_of(policy.call_arguments).fields
        # Not knowing whether a duty applies, an agent keeps it anyway, unless another forbids that.
        needed += mentioned_fields(policy.when) if policy.duties and subject.may_clash else ()
        if applies and (names := [name for name in needed if not _is_shown(subject, name)]):
            yield f"policy `{policy.name}`", names


def _is_shown(subject: Subject, name: str) -> bool:
    domain = subject.world.domain
    return "get_metadata" in domain.tools or name in (domain.key, domain.title, *domain.summary)


def _lacking(subject: Subject, predicate: Predicate) -> list[str]:
    domain, form = subject.world.domain, normal_form(predicate)
    if (others := inputs(predicate).others) and "get_metadata" not in domain.tools:
        return list(map(operand_source, others))
    has_history = subject.task.persona.history and "history" in inputs(predicate).user
    if has_history and "get_user_history" not in domain.tools:
        return ["user.history"]
    if "filter_catalog" in domain.tools and alternatives(form, subject.solution.scope).are_exact:
        return []

    def can_be_checked(leaf: Leaf) -> bool:
        is_service = leaf.field == domain.services and leaf.test.op not in EMPTINESS
        return is_service and "check_availability" in domain.tools

    read = (mentioned_fields(leaf.test) for leaf in leaves(form) if not can_be_checked(leaf))
    return list(dict.fromkeys(n for names in read for n in names if not _is_shown(subject, n)))


def search_frugally(
    subject: Subject, unknown: Collection[int] = (), untold: Collection[str] = ()
) -> Search | None:
    """The search of an agent that knows all but these things; None if it plainly succeeds."""
    world, task, solution = subject.world, subject.task, subject.solution
    rules = [admission(policy) for policy in subject.unscored if policy.require is not None]
    obedient = world.engine.intersection([solution.answers, *map(solution.passing, rules)])
    for group in solution.answer_groups(world.policies.values()) if subject.may_clash else ():
        sample = world.catalog.item(int(group.rows()[0]))
        if not can_be_kept(duties_for(world.policies.values(), sample, solution.scope)):
            obedient -= group
    is_free = world.conversation.calls is None and not (unknown or untold)
    if not obedient or (is_free and _is_plain(subject, rules, obedient)):
        return None
    known = replace(Knowledge.of(world, task.persona.user_id), limits=NO_LIMITS)
    heard = [c for i, c in solution.constraints.items() if i not in unknown]
    known.wishes = [constraint.predicate for constraint in heard]
    known.best = next(filter(None, (constraint.best for constraint in heard)), None)
    stated = {name for constraint in heard for name in inputs(constraint.subject).user}
    known.learn(task.persona, [n for n in topics_of(world).names if n in stated or n not in untold])
    finder, toolbox = Finder(known, frugal=True), Toolbox(world, task.persona)
    item, calls = _follow(finder.first(), toolbox)
    # An answer that was shown and can be looked up is within reach, even if this search gave up.
    found = item is not None or any(
        row in obedient and "get_metadata" in known.signatures for row in toolbox.shown
    )
    if known.best and not (unknown or untold):
        row = item and world.catalog.row_of(str(item[world.domain.key]))
        found = isinstance(row, int) and row in obedient
    deciding = _follow(finder.decide(item, may_offer=False), toolbox)[1]
    # A first choice is searched for in vain, and so is a pick that a change then overturns.
    searches = 1 + (solution.given_up is not None) + subject.stage
    return Search(found, calls, calls * searches + deciding)


def _is_plain(subject: Subject, rules: list[Predicate], answers: ItemSet) -> bool:
    """Whether one listing and the lookups of its page are sure to find one of these answers."""
    tools, scope = subject.world.domain.tools, subject.solution.scope
    if subject.solution.wish is not None:
        return False
    if "filter_catalog" not in tools:
        return "get_metadata" in tools and any(row in answers for row in subject.first_page)
    demands = [constraint.predicate for constraint in subject.solution.constraints.values()]
    demands += [*rules, *map(admission, subject.world.scored_policies(subject.task))]
    return alternatives(normal_form(settle(AllOf(tuple(demands)), scope)), scope).are_exact


def _follow(steps: Steps[_Result], toolbox: Toolbox) -> tuple[_Result, int]:
    """What some steps that only call tools come to, and how many calls they make."""
    count = 0
    try:
        reply = next(steps)
        while True:
            uses = [(call, toolbox.use(call, 0)) for call in reply.calls]
            count += len(uses)
            results = tuple(ToolResult(call, use.result, use.error) for call, use in uses)
            reply = steps.send(Observation(results=results))
    except StopIteration as end:
        return end.value, count
