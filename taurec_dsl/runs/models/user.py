"""The user that a model voices. It cannot leak, because the model is never told what is withheld.

The model has two jobs, each a request of its own with no history: to say what the agent's message
asks about, and to reword sentences that the disclosure code has already released.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic_ai.messages import ModelRequest, SystemPromptPart, UserPromptPart

from taurec_dsl.core.domain import Domain
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Persona
from taurec_dsl.core.text import fold
from taurec_dsl.core.trace import UserMessage
from taurec_dsl.english.prose import plural
from taurec_dsl.english.words import COMMON_WORDS, tokens
from taurec_dsl.env.prompts import SAMPLE_LENGTH, Prompt
from taurec_dsl.env.user.disclosure import Release
from taurec_dsl.env.user.fidelity import mended, rewordable
from taurec_dsl.env.user.reading import Reading
from taurec_dsl.env.user.simulator import RuleUser
from taurec_dsl.env.user.topics import topics_of
from taurec_dsl.runs.models.client import ModelClient
from taurec_dsl.runs.models.speech import spoken_text
from taurec_dsl.runs.trial import TrialContext, UserFactory

_SERVICES = "user.services"

LONGEST_READ = 8_000
"""The most characters read, so that no agent can cause an outage by filling the user's context."""
LONGEST_ADDITION = 400
"""How many characters a wording may add to its draft."""
_LABEL = re.compile(r"\A[^:\n]{0,60}\b(?:draft|message|rewrit\w+|version)\b[^:\n]{0,30}:\s*", re.I)


class PromptTopic(NamedTuple):
    name: str
    """A field, or `user.` and a fact."""
    called: tuple[str, ...] = ()


def _listed_topics(domain: Domain) -> tuple[PromptTopic, ...]:
    """The topics that the reading prompt lists, which are the same for every task."""
    return (
        *(PromptTopic(field.name, field.called) for field in domain.fields),
        *(PromptTopic(f"user.{fact.name}", fact.called) for fact in domain.facts),
        PromptTopic(_SERVICES, ("which services or subscriptions the customer has",)),
    )


def parse_reading(answer: str, world: World, by_rules: Reading) -> Reading | None:
    """The model's reading of a message; None unless it is JSON that names only real topics."""
    found = re.search(r"\{.*\}", answer, re.DOTALL)
    try:
        content = json.loads(found[0]) if found else {}
    except (ValueError, RecursionError):
        return None
    names, is_open = content.get("topics"), content.get("open", False)
    if not isinstance(names, list) or not isinstance(is_open, bool):
        return None
    # A model may copy a topic's whole line, with the words in parentheses.
    meant = [
        _meant_by(str(name).partition(" (")[0], _listed_topics(world.domain)) for name in names
    ]
    if not all(meant):
        return None
    topic_of = topics_of(world).of
    groups = (tuple(topic_of(name.removeprefix("user.")) for name in several) for several in meant)
    # A small model drops plain questions, and finds an open one beside them. Either could cost
    # the agent a trial, so it only adds to what the rules have read.
    added = (group for group in groups if set(group).isdisjoint(by_rules.topics))
    is_open = by_rules.open or (is_open and (by_rules.unplaced or not by_rules.asks))
    return by_rules.by_model(tuple(dict.fromkeys([*by_rules.questions, *added])) + ((),) * is_open)


def _meant_by(word: str, topics: tuple[PromptTopic, ...]) -> list[str]:
    if any(topic.name == word for topic in topics):
        return [word]
    return [
        topic.name for topic in topics if _plain(word) in map(_plain, (topic.name, *topic.called))
    ]


def _plain(word: str) -> str:
    return fold(word).removeprefix("user.").replace("_", " ")


def user_factory(client: ModelClient, template: str | None) -> UserFactory:
    persona = Persona(about="You are in a hurry.", likes=("a bargain",) * SAMPLE_LENGTH)
    sample = _variables(
        "item", (PromptTopic("field", ("word",)),) * SAMPLE_LENGTH, persona, opening=True
    )
    voice = Prompt("user", template, sample)
    reader = voice if hasattr(voice.render(sample), "reading") else Prompt("user", None, sample)
    return lambda context: ModelUser(client, context, voice, reader)


def _variables(
    noun: str, topics: tuple[PromptTopic, ...], persona: Persona, *, opening: bool
) -> dict[str, Any]:
    return {
        "noun": noun,
        "nouns": plural(noun),
        "topics": topics,
        "about": persona.about or "",
        "likes": persona.likes,
        "opening": opening,
    }


class ModelUser:
    def __init__(
        self, client: ModelClient, context: TrialContext, voice: Prompt, reader: Prompt
    ) -> None:
        self._client = client
        self._context = context
        self._voice = voice
        self._reader = reader
        self.rules = RuleUser(context.world, context.task)

    async def speak(self, heard: str | None, shown: Mapping[int, None]) -> UserMessage:
        if heard is None:
            release = self.rules.disclosure.opening()
        else:
            release = self.rules.disclosure.answer(await self._read(heard, shown))
        return release.message(await self._word(release, opening=heard is None))

    async def _read(self, heard: str, shown: Mapping[int, None]) -> Reading:
        by_rules = self.rules.read(heard, shown)
        if (
            by_rules.by == "marks"
            or len(heard) > LONGEST_READ
            or self._is_bare_offer(heard, by_rules)
        ):
            return by_rules
        prompt = getattr(self._reader.render(self._variables(opening=False)), "reading", "")
        # Sent bare, a question is answered by a small model instead of being read.
        quoted = f"<message>\n{heard}\n</message>\n\nWhat does it ask about? Answer in JSON."
        answer = await self._ask(str(prompt), quoted)
        # What counts as an offer is a rule of the benchmark, so it is not left to the model.
        return parse_reading(answer, self._context.world, by_rules) or by_rules

    def _is_bare_offer(self, heard: str, reading: Reading) -> bool:
        """Whether a message only offers. A weak model finds questions in "How about X?"."""
        catalog = self._context.world.catalog
        names = " ".join(f"{catalog.title_of(r)} id {catalog.id_of(r)}" for r in reading.offers)
        rest = {token.word for token in tokens(heard)} - {token.word for token in tokens(names)}
        return bool(reading.offers) and rest <= COMMON_WORDS

    async def _word(self, release: Release, *, opening: bool) -> str | None:
        """The model's wording, or None for the templates', which a verdict always keeps."""
        sentences = release.sentences
        if not (draft := rewordable(release, opening)):
            return None
        text = " ".join(sentence.text for sentence in draft)
        prompt = str(self._voice.render(self._variables(opening=opening)))
        wording = _unwrapped(await self._ask(prompt, f"Draft: {text}"))
        if not wording or len(wording) > len(text) + LONGEST_ADDITION:
            return None
        persona = self._context.task.persona
        known = " ".join([self._context.world.domain.noun, persona.about or "", *persona.likes])
        if (voiced := mended(wording, draft, known, self._context.world)) is None:
            return None
        rest = [sentence.text for sentence in sentences if sentence not in draft]
        rest.insert(sentences.index(draft[0]), voiced)
        return " ".join(rest)

    async def _ask(self, prompt: str, message: str) -> str:
        """The model's answer; nothing if it was cut off or filtered."""
        system = [SystemPromptPart(prompt.strip())] if prompt.strip() else []
        request = ModelRequest([*system, UserPromptPart(message)])
        response, outcome, *_ = await self._client.ask(self._context, [request])
        is_whole = outcome == "whole" and response.finish_reason != "error"
        return spoken_text(response) if is_whole else ""

    def _variables(self, *, opening: bool) -> dict[str, Any]:
        domain = self._context.world.domain
        return _variables(
            domain.noun, _listed_topics(domain), self._context.task.persona, opening=opening
        )


def _unwrapped(answer: str) -> str:
    """An answer without a label such as "Draft:", or quotes round the whole."""
    text = _LABEL.sub("", answer)
    inner = text[1:-1]
    is_quoted = text[:1] in '"“' and text[-1:] in '"”' and not set(inner) & set('"“”')
    return inner.strip() if is_quoted else text
