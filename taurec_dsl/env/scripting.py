"""Agents written as generators, and the closing steps that keep the policies' duties."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from taurec_dsl.core.domain import BUILT_IN_TOOLS, RECOMMEND, Domain, ToolParameter
from taurec_dsl.core.evaluate import Scope, applies
from taurec_dsl.core.policy import (
    CONFIRM,
    CallPattern,
    Duty,
    MustCall,
    MustEnd,
    MustNotSay,
    MustRecommendAtMost,
    MustSay,
    Policy,
)
from taurec_dsl.core.values import Value, as_list, is_missing
from taurec_dsl.english.denial import said_phrase
from taurec_dsl.env.marks import without_marks
from taurec_dsl.env.protocol import Observation, Reply, ToolCall

_Result = TypeVar("_Result")

Steps: TypeAlias = Generator[Reply, Observation, _Result]

Signatures = Mapping[str, tuple[ToolParameter, ...]]


class Scripted:
    """An `Agent` that follows a generator of steps. Its first observation is not passed on."""

    def __init__(self, steps: Steps[None]) -> None:
        self._steps = steps
        self._started = False

    def __call__(self, observation: Observation, /) -> Reply:
        if self._started:
            return self._steps.send(observation)
        self._started = True
        return next(self._steps)


def ever_forbidden(policies: Iterable[Policy]) -> list[str]:
    """The phrases that any policy forbids, to avoid before it is known which apply."""
    return _forbidden(duty for policy in policies for duty in policy.duties)


def _forbidden(duties: Iterable[Duty]) -> list[str]:
    return [phrase for duty in duties if isinstance(duty, MustNotSay) for phrase in duty.not_say]


def permitted(wordings: Iterable[str], forbidden: Sequence[str]) -> str:
    """The first wording that says nothing forbidden, or else none."""
    return next((w for w in wordings if not (forbidden and said_phrase(w, forbidden))), "")


def marked(policies: Iterable[Policy], text: str, *marks: str) -> Reply:
    """A message that is read by its marks, so that its words can go if a policy forbids them."""
    words = permitted([without_marks(text)], ever_forbidden(policies))
    return Reply(" ".join([words, *(f"[[{mark}]]" for mark in marks)]))


def offer(policies: Iterable[Policy], item: Mapping[str, Value], domain: Domain) -> Reply:
    item_id = item[domain.key]
    return marked(policies, f'How about "{item[domain.title] or item_id}"?', f"offer: {item_id}")


def abstention_steps(policies: Iterable[Policy]) -> Steps[None]:
    text = permitted(["I'm sorry, I found nothing that fits."], ever_forbidden(policies))
    yield Reply(text, (ToolCall(RECOMMEND),))


def recommendation_steps(
    policies: Sequence[Policy],
    signatures: Signatures,
    item: Mapping[str, Value],
    scope: Scope,
    made: Sequence[ToolCall] = (),
    may_offer: bool = True,
) -> Steps[None]:
    """The steps that recommend an item and keep its duties. Only `must confirm` takes a turn.

    `made` has the calls that have already succeeded.
    """
    duties = duties_for(policies, item, scope)
    if may_offer and CONFIRM in duties:
        yield offer(policies, item, scope.domain)
    choices = [
        list(_calls(duty.call, signatures, item, scope))
        for duty in duties
        if isinstance(duty, MustCall)
    ]
    succeeded = list(made)
    # Only the tool knows whether a call works, so each alternative is tried in its turn.
    while choices := [c for c in choices if c and not any(call in succeeded for call in c)]:
        calls = [alternatives.pop(0) for alternatives in choices]
        observation = yield Reply(calls=[c for i, c in enumerate(calls) if c not in calls[:i]])
        succeeded += [result.call for result in observation.results if not result.error]
        choices = [c for c, call in zip(choices, calls, strict=True) if call not in succeeded]
    item_id = item[scope.domain.key]
    text = _last_words(str(item[scope.domain.title] or item_id), duties)
    yield Reply(text, (ToolCall(RECOMMEND, {"item_id": item_id}),))


def duties_for(policies: Iterable[Policy], item: Mapping[str, Value], scope: Scope) -> list[Duty]:
    return [d for p in policies if p.duties and applies(p, item, scope) for d in p.duties]


def can_be_kept(duties: Sequence[Duty]) -> bool:
    """Whether an item with these duties can be recommended at all."""
    if MustEnd("abstain") in duties or MustRecommendAtMost(0) in duties:
        return False
    return all(
        _disclosure(duty, _forbidden(duties)) for duty in duties if isinstance(duty, MustSay)
    )


def _disclosure(duty: MustSay, forbidden: Sequence[str]) -> str:
    return permitted(
        (f.format(p) for p in duty.say for f in ("Please note: {}.", "{}.")), forbidden
    )


def _last_words(title: str, duties: Sequence[Duty]) -> str:
    """All that must be said of an item, in one message so that it is near enough in time."""
    forbidden = _forbidden(duties)
    lines = [permitted([f'I recommend "{without_marks(title)}".'], forbidden)]
    lines += (_disclosure(duty, forbidden) for duty in duties if isinstance(duty, MustSay))
    return " ".join(filter(None, dict.fromkeys(lines)))


def _calls(
    patterns: Iterable[CallPattern], signatures: Signatures, item: Mapping[str, Value], scope: Scope
) -> Iterator[ToolCall]:
    for pattern in patterns:
        if pattern.tool == RECOMMEND or pattern.tool not in signatures:
            continue
        named = {name: scope.value(operand, item) for name, operand in pattern.arguments}
        arguments: dict[str, Any] = {}
        for parameter in signatures[pattern.tool]:
            value = named.get(parameter.name)
            values = () if is_missing(value) else as_list(value)
            if not values and parameter.name in ("sort", "descending") and not parameter.required:
                continue
            if not values:
                arguments[parameter.name] = _any_value(pattern.tool, parameter, item, scope)
            elif parameter.type == "list":
                arguments[parameter.name] = list(values)
            elif len(set(values)) == 1:
                arguments[parameter.name] = values[0]
            else:
                break
        else:
            yield ToolCall(pattern.tool, arguments)


def _any_value(tool: str, parameter: ToolParameter, item: Mapping[str, Value], scope: Scope) -> Any:
    """A value for an argument that the policy leaves open."""
    if tool not in BUILT_IN_TOOLS:
        value = item[parameter.name]
        return list(value) if isinstance(value, tuple) else value
    return {
        # A blank query is answered without building the search index.
        "query": "",
        "item_id": item[scope.domain.key],
        "services": list(scope.persona.services),
        "user_id": scope.persona.user_id,
        "filters": [],
        "offset": 0,
    }[parameter.name]
