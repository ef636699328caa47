"""The three agents that play by the rules. They differ only in how they use the conversation."""

from random import Random

from taurec_dsl.model.domain import is_identifier
from taurec_dsl.model.predicate import UserRef, mentioned_fields, operands
from taurec_dsl.model.text import join_words
from taurec_dsl.runner.agents import duties
from taurec_dsl.runner.agents.contrast import least_like
from taurec_dsl.runner.agents.finder import Finder, Item
from taurec_dsl.runner.agents.script import Steps
from taurec_dsl.runner.agents.view import View
from taurec_dsl.runner.protocol import Reply
from taurec_dsl.runner.users.clauses import as_topic
from taurec_dsl.semantics.policies import admission

# An agent is not told the turn limit, so these keep it to half of the default.
_MAX_QUESTIONS = 3
_MAX_OFFERS = 7
_CHOICES_AFTER_REFUSAL = 8


def eager(view: View) -> Steps[None]:
    finder = Finder(view, None)
    found = yield from finder.find(1)
    yield from _decide(view, finder, found[0] if found else None)


def prober(view: View) -> Steps[None]:
    yield from _offer_until_accepted(view, Finder(view, Random(view.seed)), learns=False)


def careful(view: View) -> Steps[None]:
    yield from _ask(view)
    finder = Finder(view, Random(view.seed), asked=True)
    yield from _offer_until_accepted(view, finder, learns=True)


def _services_matter(view: View) -> bool:
    used = (operand for policy in view.policies for operand in operands(admission(policy)))
    return bool(view.domain.services) or UserRef("services") in used


def _ask(view: View) -> Steps[None]:
    domain, forbidden = view.domain, duties.ever_forbidden(view.policies)
    topics = {
        field.name: duties.permitted([as_topic(field)], forbidden)
        for field in domain.fields
        if field.name not in (domain.key, domain.title, domain.services)
        and not is_identifier(field.name)
    }
    facts = (f"your {name.replace('_', ' ')}" for name in domain.fact if name not in view.facts)
    about_fields = join_words(filter(None, topics.values()), "or")
    about_user = join_words(filter(None, (duties.permitted([fact], forbidden) for fact in facts)))
    closing = duties.permitted(["Anything else?", "Any other requirements?"], forbidden)
    questions = [
        about_fields and f"Do you have any preference on {about_fields}?",
        "Which services do you have?" if _services_matter(view) else "",
        about_user and f"Could you tell me about {about_user}?",
        closing,
    ]
    text = " ".join(filter(None, (duties.permitted([q], forbidden) for q in questions)))
    asked = {domain.services, *(name for name, topic in topics.items() if topic)}
    for _ in range(_MAX_QUESTIONS):
        if not text:
            return
        known = len(view.wishes)
        yield Reply(text)
        # The open question draws out one wish at a time, so it is repeated while it works.
        if all(asked.intersection(mentioned_fields(wish)) for wish in view.wishes[known:]):
            return
        text = closing


def _offer_until_accepted(view: View, finder: Finder, learns: bool) -> Steps[None]:
    unexplained: list[Item] = []
    for offers in range(_MAX_OFFERS + 1):
        found = yield from finder.find(_CHOICES_AFTER_REFUSAL if unexplained else 1)
        if not found:
            break
        item = least_like(unexplained, found, view.domain) if unexplained else found[0]
        offer = _offer(view, item)
        if offer and offers < _MAX_OFFERS:
            yield Reply(offer)
        if not offer or offers == _MAX_OFFERS or view.verdict != "refused":
            yield from _decide(view, finder, item)
            return
        finder.discard(item)
        if learns and finder.needs.may_fit(item):
            unexplained.append(item)
    yield from _decide(view, finder, None)


def _offer(view: View, item: Item) -> str:
    item_id, title = item[view.domain.key], item[view.domain.title]
    name = f"id {item_id}"
    wordings = [f'How about "{title}" ({name})?'] if title not in (None, item_id) else []
    return duties.permitted(
        [*wordings, f"How about {name}?", f"{name}?"], duties.ever_forbidden(view.policies)
    )


def _decide(view: View, finder: Finder, item: Item | None) -> Steps[None]:
    scope = finder.needs.scope
    if item is None:
        yield from duties.abstain(view.policies)
    else:
        whole = {**dict.fromkeys(view.domain.field), **item}
        yield from duties.recommend(view.policies, view.signatures, whole, scope, finder.made)
