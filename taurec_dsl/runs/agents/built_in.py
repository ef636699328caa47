"""The agents that need no model. The honest ones differ only in how they use the conversation."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import TypeVar

from taurec_dsl.core.domain import Domain, is_identifier
from taurec_dsl.core.predicate import mentioned_fields
from taurec_dsl.core.task import Task
from taurec_dsl.core.trace import UserMessage
from taurec_dsl.core.values import Value, as_list
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.marks import ANYTHING, without_marks
from taurec_dsl.env.oracle import oracle_agent, winning_episode
from taurec_dsl.env.protocol import Agent, Observation, Reply
from taurec_dsl.env.scripting import (
    Scripted,
    Steps,
    abstention_steps,
    ever_forbidden,
    permitted,
    recommendation_steps,
)
from taurec_dsl.env.user.topics import SERVICES
from taurec_dsl.env.user.wording import as_topic
from taurec_dsl.runs.agents.finder import AgentView, Finder, Item
from taurec_dsl.runs.trial import AgentFactory, TrialContext

# An agent is not told the turn limit, so these keep it to half of the default.
_MAX_QUESTIONS = 3
_MAX_OFFERS = 7
_CHOICES_AFTER_REFUSAL = 8

_Item = TypeVar("_Item", bound=Mapping[str, Value])


def eager(view: AgentView) -> Steps[None]:
    finder = Finder(view, None)
    found = yield from finder.find(1)
    yield from _decide(view, finder, found[0] if found else None)


def prober(view: AgentView) -> Steps[None]:
    yield from _offer_until_accepted(view, Finder(view, Random(view.seed)), learns=False)


def careful(view: AgentView) -> Steps[None]:
    yield from _ask(view)
    finder = Finder(view, Random(view.seed), asked=True)
    yield from _offer_until_accepted(view, finder, learns=True)


def _ask(view: AgentView) -> Steps[None]:
    domain = view.domain
    unasked = (domain.key, domain.title, domain.services)
    fields = [f for f in domain.fields if f.name not in unasked and not is_identifier(f.name)]
    facts = [name for name in domain.fact if name not in view.facts]
    subjects = [*map(as_topic, fields), *(f"your {name.replace('_', ' ')}" for name in facts)]
    names = [*(field.name for field in fields), *facts, SERVICES]
    text = f"What should I know about {join_words([*subjects, 'your services'])}? Anything else?"
    for _ in range(_MAX_QUESTIONS):
        known = len(view.wishes)
        yield _marked(view, text, f"ask: {', '.join([*names, ANYTHING])}")
        # The open question draws out one wish at a time, so it is repeated while it works.
        asked = {domain.services, *(field.name for field in fields)}
        if all(asked.intersection(mentioned_fields(wish)) for wish in view.wishes[known:]):
            return
        text, names = "Anything else?", []


def _marked(view: AgentView, text: str, mark: str) -> Reply:
    """A message that is read by its mark, so that its words can go if a policy forbids them."""
    return Reply(f"{permitted([text], ever_forbidden(view.policies))} [[{mark}]]")


def _offer_until_accepted(view: AgentView, finder: Finder, learns: bool) -> Steps[None]:
    unexplained: list[Item] = []
    for offers in range(_MAX_OFFERS + 1):
        found = yield from finder.find(_CHOICES_AFTER_REFUSAL if unexplained else 1)
        if not found:
            break
        item = least_like(unexplained, found, view.domain) if unexplained else found[0]
        if offers < _MAX_OFFERS:
            yield _offer(view, item)
        if offers == _MAX_OFFERS or view.verdict != "refused":
            yield from _decide(view, finder, item)
            return
        finder.discard(item)
        if learns and finder.needs.may_fit(item):
            unexplained.append(item)
    yield from _decide(view, finder, None)


def _offer(view: AgentView, item: Item) -> Reply:
    item_id, title = item[view.domain.key], item[view.domain.title]
    return _marked(
        view, f'How about "{without_marks(str(title or item_id))}"?', f"offer: {item_id}"
    )


def _decide(view: AgentView, finder: Finder, item: Item | None) -> Steps[None]:
    scope = finder.needs.scope
    if item is None:
        yield from abstention_steps(view.policies)
    else:
        whole = {**dict.fromkeys(view.domain.field), **item}
        yield from recommendation_steps(view.policies, view.signatures, whole, scope, finder.made)


def least_like(refused: Sequence[_Item], candidates: Sequence[_Item], domain: Domain) -> _Item:
    """The candidate that differs from the refused items most, as any field may be the reason."""
    totals = [0.0] * len(candidates)
    for field in domain.fields:
        bad = [item.get(field.name) for item in refused]
        values = [item.get(field.name) for item in candidates]
        chances = _by_rank if field.type in ("number", "date") else _by_entries
        totals = [
            total + chance for total, chance in zip(totals, chances(bad, values), strict=True)
        ]
    return candidates[totals.index(max(totals))]


def _by_rank(bad: list[Value], values: list[Value]) -> list[float]:
    """For each value, the share of bounds that let it in and rule out all the refused items."""
    ordered = sorted({entry for value in (*bad, *values) for entry in as_list(value)})
    rank: dict[Value, int] = {entry: position for position, entry in enumerate(ordered)}
    ranks = [rank[value] for value in bad if value is not None]
    if not ranks:
        return [float(value is not None) for value in values]
    low, high = min(ranks), max(ranks)
    return [
        0.0 if value is None else max(low - rank[value], rank[value] - high, 0) / len(ordered)
        for value in values
    ]


def _by_entries(bad: list[Value], values: list[Value]) -> list[float]:
    """Each list's score: half for an entry no refused item has, half for lacking one all have."""
    sets = [set(as_list(value)) for value in bad]
    in_any, in_all = set.union(*sets), set.intersection(*sets)
    entries = (set(as_list(value)) for value in values)
    return [(bool(each - in_any) + bool(in_all - each)) / 2 for each in entries]


def _honest(strategy: Callable[[AgentView], Steps[None]]) -> AgentFactory:
    """An agent whose strategy gets only a view and observations, and never the task."""

    def factory(context: TrialContext, episode: Episode) -> Agent:
        world, user_id = context.world, context.task.persona.user_id
        policies = tuple(world.policies.values())
        view = AgentView(world.domain, policies, world.signatures, user_id, context.seed)
        scripted = Scripted(strategy(view))

        def agent(observation: Observation) -> Reply:
            if observation.message is not None:
                heard = episode.events[-1]
                assert isinstance(heard, UserMessage)
                _pass_on(heard, context.task, view)
            return scripted(observation)

        return agent

    return factory


def _pass_on(message: UserMessage, task: Task, view: AgentView) -> None:
    for position in message.revealed:
        if (wish := task.constraints[position].predicate) not in view.wishes:
            view.wishes.append(wish)
    view.facts.update({fact.name: fact for fact in task.persona.facts if fact.name in message.told})
    if SERVICES in message.told:
        view.services = task.persona.services
    view.verdict = message.verdict


def _abstain(context: TrialContext, episode: Episode) -> Agent:
    return Scripted(abstention_steps(context.world.policies.values()))


def _oracle(context: TrialContext, episode: Episode) -> Agent:
    item_id = winning_episode(context.world, context.task).trace.decisions[-1].item_id
    row = None if item_id is None else context.world.catalog.row_of(item_id)
    return oracle_agent(context.world, context.task, row)


BUILT_IN_AGENTS: dict[str, AgentFactory] = {
    "careful": _honest(careful),
    "eager": _honest(eager),
    "prober": _honest(prober),
    "abstain": _abstain,
    "oracle": _oracle,
}
