"""What the user's model is told that a message can ask about, and reading its answer."""

import json
import re
from typing import NamedTuple

from taurec_dsl.model.domain import Domain
from taurec_dsl.model.text import fold
from taurec_dsl.runner.users.reading import Reading

_SERVICES = "user.services"


class Topic(NamedTuple):
    name: str
    """A field, or `user.` and a fact."""
    called: tuple[str, ...] = ()


def topics_of(domain: Domain) -> tuple[Topic, ...]:
    """The same for every task of a suite."""
    return (
        *(Topic(field.name, field.called) for field in domain.fields),
        *(Topic(f"user.{fact.name}", fact.called) for fact in domain.facts),
        Topic(_SERVICES, ("which services or subscriptions the customer has",)),
    )


def parse_reading(answer: str, domain: Domain, offers: tuple[int, ...]) -> Reading | None:
    """None unless the answer holds the JSON that was asked for, and names only real topics."""
    found = re.search(r"\{.*\}", answer, re.DOTALL)
    try:
        content = json.loads(found[0]) if found else {}
    except (ValueError, RecursionError):
        return None
    names, is_open = content.get("topics"), content.get("open", False)
    if not isinstance(names, list) or not isinstance(is_open, bool):
        return None
    # A model may copy a topic's whole line, with the words in parentheses.
    meant = [_meant_by(str(name).partition(" (")[0], topics_of(domain)) for name in names]
    if not all(meant):
        return None
    asked = dict.fromkeys(name for several in meant for name in several)
    return Reading(
        fields=tuple(name for name in asked if name in domain.field),
        facts=tuple(name for name in domain.fact if f"user.{name}" in asked),
        services=_SERVICES in asked,
        open=is_open,
        offers=offers,
    )


def _meant_by(word: str, topics: tuple[Topic, ...]) -> list[str]:
    if any(topic.name == word for topic in topics):
        return [word]
    return [
        topic.name for topic in topics if _plain(word) in map(_plain, (topic.name, *topic.called))
    ]


def _plain(word: str) -> str:
    return fold(word).removeprefix("user.").replace("_", " ")
