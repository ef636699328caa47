"""A suite's domain, tools and policies in τ-Rec's terms, or what keeps them from it."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

from taurec_dsl.core.conversation import NO_LIMITS
from taurec_dsl.core.domain import BUILT_IN_TOOLS, Domain
from taurec_dsl.core.evaluate import Scope, evaluate
from taurec_dsl.core.policy import MustSay, Policy
from taurec_dsl.core.predicate import Condition, Defined, Predicate, is_about_items, parts
from taurec_dsl.core.suite import World
from taurec_dsl.core.text import fold, quote
from taurec_dsl.english.prose import some
from taurec_dsl.tau_rec.source_text import policy_lines
from taurec_dsl.tau_rec.task_format import Cells
from taurec_dsl.tau_rec.tracks import CONTENT_TOOL, MOVIES, RESTRICTED_RATINGS, Flag

_USUAL_RATINGS = ("G", "PG", "PG-13", "NR", *RESTRICTED_RATINGS)


def foreignness(domain: Domain) -> str | None:
    """Why this is not τ-Rec's domain of movies."""
    lacking = [
        f"`{name}`"
        for name, known in MOVIES.fields.items()
        if name not in domain.field and known.default is None
    ]
    if lacking:
        return f"τ-Rec's format holds only its movies, and `{domain.name}` lacks {some(lacking)}"
    for name, known in MOVIES.fields.items():
        found = domain.field[name].type if name in domain.field else known.type
        if found != known.type and (known.type, found) != ("date", "text"):
            return f"τ-Rec's `{name}` is of the type {known.type}, and here it is {found}"
    settings = {"key": (domain.key, "id"), "title": (domain.title, "title")}
    settings["services"] = (domain.services or MOVIES.services, MOVIES.services)
    for word, (ours, theirs) in settings.items():
        if ours != theirs:
            return f"τ-Rec's `{word}` is always `{theirs}`, and here it is `{ours}`"
    return None


def tool_faults(world: World) -> Iterator[tuple[str, str]]:
    """Each line, as "tools" or "tool NAME", that gives the agent other means than τ-Rec does."""
    domain = world.domain
    if world.conversation != NO_LIMITS:
        yield "conversation", "τ-Rec has no `conversation` block, and would play without its limits"
    for name in BUILT_IN_TOOLS:
        if name == "filter_catalog":
            if name in domain.tools:
                yield "tools", f"τ-Rec has no `{name}`; take it off this line"
        elif name not in domain.tools and (domain.services or name != "check_availability"):
            yield "tools", f"τ-Rec always offers `{name}`; add it to this line"
    for name, tool in world.tools.items():
        if name != CONTENT_TOOL.name:
            yield f"tool {name}", f"τ-Rec has no tool `{name}`, and takes none of one's own"
        elif tool.arguments != CONTENT_TOOL.arguments or not _tells_the_same(tool.tells, domain):
            yield f"tool {name}", f"τ-Rec's `{name}` tells whether a `content_rating` is R or NC-17"


def _tells_the_same(tells: Predicate, domain: Domain) -> bool:
    return is_about_items(tells) and all(
        bool(evaluate(tells, {"content_rating": rating}, Scope(domain)))
        == (rating in RESTRICTED_RATINGS)
        for rating in _USUAL_RATINGS
    )


def policy_fault(
    policy: Policy, flags: Mapping[str, Flag], world: World, columns: Mapping[str, Cells]
) -> str | None:
    """Why τ-Rec would not score a task on this policy as we do."""
    check = _check(policy, world)
    if (flag := flags.get(policy.name)) is None:
        for name, other in flags.items():
            if check == _check(other.policy, world):
                return f"τ-Rec knows the policy `{policy.name}` as `{name}`; rename it"
        own = f"τ-Rec scores only its own seven policies, and `{policy.name}` is not one"
        return own if policy.has_check else None
    if check != _check(flag.policy, world):
        lines = "; ".join(policy_lines(flag.policy, world.domain))
        return f"the policy `{policy.name}` is not τ-Rec's, which is `{lines}`"
    if flag.policy.when == CONTENT_TOOL.tells:
        ratings = {*columns["content_rating"].values} - {None, *RESTRICTED_RATINGS}
        if odd := sorted(r for r in ratings if fold(r) in map(fold, RESTRICTED_RATINGS)):
            return f"τ-Rec would not take the rating {quote(odd[0])} as restricted; respell it"
    return None


def _check(policy: Policy, world: World) -> Hashable:
    """A key that is equal for two policies that check the same, however they are spelt."""
    duties = frozenset(
        replace(duty, say=tuple(sorted({*map(fold, duty.say)})))
        if isinstance(duty, MustSay)
        else duty
        for duty in policy.duties
    )
    require = policy.require and _meaning(policy.require, world)
    return _meaning(policy.when, world), require, duties


def _meaning(predicate: Predicate, world: World) -> Hashable:
    if is_about_items(predicate):
        scope = Scope(world.domain)
        sets = (world.engine.passing(predicate, scope), world.engine.failing(predicate, scope))
        return tuple(items.rows().tobytes() for items in sets)
    if isinstance(predicate, Defined):
        return _meaning(predicate.body, world)
    if isinstance(predicate, Condition):
        return predicate
    return type(predicate).__name__, frozenset(_meaning(part, world) for part in parts(predicate))


def policy_document(world: World, flags: Mapping[str, Flag]) -> str:
    """The text of policy.md, with every policy, as the agent reads them all here too."""
    names = [name for name in flags if name in world.policies]
    names += [name for name in world.policies if name not in flags]
    paragraphs = ["# Policies", "Keep to these policies throughout the conversation."]
    for number, name in enumerate(names, 1):
        heading = flags[name].heading if name in flags else name.replace("_", " ").title()
        paragraphs.append(f"## {number}. {heading}\n{world.policies[name].says}")
    return "\n\n".join(paragraphs if names else paragraphs[:1]) + "\n"
