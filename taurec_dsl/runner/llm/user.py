"""The user that a model voices. It cannot leak, because the model is never told what is withheld.

The model has two jobs, each a request of its own with no history: to say what the agent's message
asks about, and to reword sentences that the disclosure code has already released.
"""

import re
from collections.abc import Mapping
from typing import Any

from pydantic_ai.messages import ModelRequest, SystemPromptPart, UserPromptPart

from taurec_dsl.model.task import Persona
from taurec_dsl.model.text import plural
from taurec_dsl.model.trace import UserMessage
from taurec_dsl.runner.llm.client import ModelClient, spoken_text
from taurec_dsl.runner.llm.fidelity import can_be_checked, mended
from taurec_dsl.runner.llm.prompts import SAMPLE_LENGTH, Prompt
from taurec_dsl.runner.llm.topics import Topic, parse_reading, topics_of
from taurec_dsl.runner.seat import Seat, UserFactory
from taurec_dsl.runner.users.disclosure import Disclosure, Release
from taurec_dsl.runner.users.english import COMMON_WORDS, tokens
from taurec_dsl.runner.users.reader import RuleReader
from taurec_dsl.runner.users.reading import Reading

LONGEST_READ = 8_000
"""In characters. An agent must not be able to cause an outage by filling the user's context."""
LONGEST_ADDITION = 400
"""How many characters a wording may add to its draft."""
_LABEL = re.compile(r"\A[^:\n]{0,60}\b(?:draft|message|rewrit\w+|version)\b[^:\n]{0,30}:\s*", re.I)


def user_factory(client: ModelClient, template: str | None) -> UserFactory:
    persona = Persona(about="You are in a hurry.", likes=("a bargain",) * SAMPLE_LENGTH)
    sample = _variables("item", (Topic("price", ("cost",)),) * SAMPLE_LENGTH, persona, opening=True)
    voice = Prompt("user", template, sample)
    reader = voice if hasattr(voice.render(sample), "reading") else Prompt("user", None, sample)
    return lambda seat: ModelUser(client, seat, voice, reader)


def _variables(
    noun: str, topics: tuple[Topic, ...], persona: Persona, *, opening: bool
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
    def __init__(self, client: ModelClient, seat: Seat, voice: Prompt, reader: Prompt) -> None:
        self._client = client
        self._seat = seat
        self._voice = voice
        self._reader = reader
        self._rules = RuleReader(seat.world, seat.task)
        self._disclosure = Disclosure(seat.world, seat.task)

    async def speak(self, heard: str | None, shown: Mapping[int, None]) -> UserMessage:
        if heard is None:
            release = self._disclosure.opening()
        else:
            release = self._disclosure.answer(await self._read(heard, shown))
        return release.message(await self._word(release, opening=heard is None))

    async def _read(self, heard: str, shown: Mapping[int, None]) -> Reading:
        by_rules = self._rules.read(heard, shown)
        if len(heard) > LONGEST_READ or self._is_bare_offer(heard, by_rules):
            return by_rules
        prompt = getattr(self._reader.render(self._variables(opening=False)), "reading", "")
        # Sent bare, a question is answered by a small model instead of being read.
        quoted = f"<message>\n{heard}\n</message>\n\nWhat does it ask about? Answer in JSON."
        answer = await self._ask(str(prompt), quoted)
        # What counts as an offer is a rule of the benchmark, so it is not left to the model.
        return parse_reading(answer, self._seat.world.domain, by_rules.offers) or by_rules

    def _is_bare_offer(self, heard: str, reading: Reading) -> bool:
        """A weak model finds questions in "How about X?", and would give their answers away."""
        catalog = self._seat.world.catalog
        names = " ".join(f"{catalog.title_of(r)} id {catalog.id_of(r)}" for r in reading.offers)
        rest = {token.word for token in tokens(heard)} - {token.word for token in tokens(names)}
        return bool(reading.offers) and rest <= COMMON_WORDS

    async def _word(self, release: Release, *, opening: bool) -> str | None:
        """None keeps the templates' words. A verdict always does, so no model can reverse it."""
        sentences = release.sentences
        draft = [s for i, s in enumerate(sentences) if can_be_checked(s) or (opening and i == 0)]
        if release.verdict or not draft:
            return None
        text = " ".join(sentence.text for sentence in draft)
        prompt = str(self._voice.render(self._variables(opening=opening)))
        wording = _unwrapped(await self._ask(prompt, f"Draft: {text}"))
        if not wording or len(wording) > len(text) + LONGEST_ADDITION:
            return None
        persona = self._seat.task.persona
        known = " ".join([self._seat.world.domain.noun, persona.about or "", *persona.likes])
        if (voiced := mended(wording, draft, known, self._seat.world)) is None:
            return None
        rest = [sentence.text for sentence in sentences if sentence not in draft]
        rest.insert(sentences.index(draft[0]), voiced)
        return " ".join(rest)

    async def _ask(self, prompt: str, message: str) -> str:
        """The model's answer; nothing if it was cut off or filtered."""
        system = [SystemPromptPart(prompt.strip())] if prompt.strip() else []
        request = ModelRequest([*system, UserPromptPart(message)])
        response = await self._client.ask(self._seat, [request])
        is_whole = response.finish_reason not in ("length", "content_filter", "error")
        return spoken_text(response) if is_whole else ""

    def _variables(self, *, opening: bool) -> dict[str, Any]:
        domain = self._seat.world.domain
        return _variables(domain.noun, topics_of(domain), self._seat.task.persona, opening=opening)


def _unwrapped(answer: str) -> str:
    """Without a label such as "Draft:" or "Here is my message:", or quotes round the whole."""
    text = _LABEL.sub("", answer)
    inner = text[1:-1]
    is_quoted = text[:1] in '"“' and text[-1:] in '"”' and not set(inner) & set('"“”')
    return inner.strip() if is_quoted else text
