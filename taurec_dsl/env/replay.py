"""Playing a trace's replies again, and finding the first thing that comes out otherwise."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from itertools import zip_longest

from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Task
from taurec_dsl.core.text import printable
from taurec_dsl.core.trace import AgentMessage, Event, ToolUse, Trace, UserMessage
from taurec_dsl.env.chat import exchanges_of
from taurec_dsl.env.episode import MAX_NUDGES, NUDGE, Episode
from taurec_dsl.env.protocol import Reply
from taurec_dsl.env.user.disclosure import Release
from taurec_dsl.env.user.fidelity import rewordable
from taurec_dsl.env.user.simulator import RuleUser

# What `storable` leaves of a value that JSON cannot hold.
_STAND_IN = re.compile(r"""\\?"(nan|-?inf|<[\w ]+>)\\?\"""")
_BEFORE_A_DIFFERENCE, _SHOWN = 30, 110


@dataclass(frozen=True, slots=True)
class Difference:
    event: int | None
    """Its place in the trace's events, from 0; None for what is no event."""
    what: str


@dataclass(slots=True)
class Trusted:
    """How much was taken as stored, since code cannot make it again."""

    wordings: int = 0
    readings: int = 0
    calls: int = 0


class _StoredVoice:
    """A model's user, which reads and words as the trace says that the model did."""

    def __init__(self, world: World, task: Task, trace: Trace, trusted: Trusted) -> None:
        self._rules = RuleUser(world, task)
        self._messages = (e for e in trace.events if isinstance(e, UserMessage) and e.text != NUDGE)
        self._trusted = trusted

    def speak(self, heard: str | None, shown: Mapping[int, None]) -> UserMessage:
        stored = next(self._messages, UserMessage(""))
        if heard is None:
            return self._worded(self._rules.disclosure.opening(), stored.text, opening=True)
        reading = self._rules.read(heard, shown)
        if stored.read_by == "model" and reading.by != "marks":
            self._trusted.readings += 1
            reading = reading.by_model(stored.read_as)
        return self._worded(self._rules.disclosure.answer(reading), stored.text, opening=False)

    def _worded(self, release: Release, text: str, opening: bool) -> UserMessage:
        free = rewordable(release, opening)
        keeps_the_rest = all(s.text in text for s in release.sentences if s not in free)
        if text == release.text or not (free and keeps_the_rest):
            return release.message()
        self._trusted.wordings += 1
        return release.message(text)


def replay(
    world: World, task: Task, trace: Trace, by_model: bool, trusted: Trusted
) -> Difference | None:
    """The first way in which a trace is not what its agent's replies lead to."""
    user = _StoredVoice(world, task, trace, trusted) if by_model else None
    episode = Episode(world, task, user)
    lossy = {place for place, event in enumerate(trace.events) if _is_lossy(event)}
    trusted.calls += len(lossy)
    if trace.events:
        episode.start()
        for reply in _replies(trace, lossy):
            if not episode.done:
                episode.step(reply)
    for place, (stored, played) in enumerate(zip_longest(trace.events, episode.events)):
        if place in lossy and isinstance(stored, ToolUse) and isinstance(played, ToolUse):
            played = replace(stored, error=played.error, reply=played.reply)
        if stored != played:
            return Difference(place, _how(stored, played))
    if episode.done:
        ended = episode.trace
    else:
        # Whoever ran it may have stopped it for any reason but a decision.
        is_decision = trace.stop_reason in ("recommended", "abstained")
        reason = "walked_away" if is_decision else trace.stop_reason
        ended = Trace(episode.events, reason, world.no_tools)
    return next((Difference(None, how) for how in differences("its", trace, ended)), None)


def _is_lossy(event: Event) -> bool:
    """Whether a call failed with arguments that could not be stored as they were sent."""
    if not (isinstance(event, ToolUse) and event.error):
        return False
    return _STAND_IN.search(json.dumps(event.arguments)) is not None


def _replies(trace: Trace, lossy: set[int]) -> Iterator[Reply]:
    events = [
        replace(event, name="") if isinstance(event, ToolUse) and place in lossy else event
        for place, event in enumerate(trace.events)
    ]
    yield from (exchange for exchange in exchanges_of(events) if isinstance(exchange, Reply))
    nudges = sum(isinstance(event, UserMessage) and event.text == NUDGE for event in events)
    if trace.stop_reason == "silent" and nudges == MAX_NUDGES:
        yield Reply()  # The last empty reply leaves no event.


def _how(stored: Event | None, played: Event | None) -> str:
    if stored is None or played is None or stored.type != played.type:
        return f"the run has {_kind(stored)} here, and the replay has {_kind(played)}"
    whose = f"the `{stored.name}` call's" if isinstance(stored, ToolUse) else f"the {stored.type}'s"
    return "; ".join(differences(printable(whose), stored, played))


def _kind(event: Event | None) -> str:
    if isinstance(event, ToolUse):
        return "a tool call"
    who = "the agent" if isinstance(event, AgentMessage) else "the user"
    return "nothing" if event is None else f"a message of {who}'s"


def differences(whose: str, stored: object, played: object) -> Iterator[str]:
    """Each field in which two records differ, with both values from where they part."""
    for field in fields(stored):  # type: ignore[arg-type]
        values = [getattr(record, field.name) for record in (stored, played)]
        if values[0] != values[1] and field.name != "events":
            was, now = _excerpts(values)
            yield f"{whose} `{field.name}` is stored as {was}, and should be {now}"


def _excerpts(values: list[object]) -> list[str]:
    texts = [json.dumps(value, ensure_ascii=False) for value in values]
    alike = next((i for i, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    start = max(0, alike - _BEFORE_A_DIFFERENCE) if max(map(len, texts)) > _SHOWN else 0
    end = start + _SHOWN
    return [printable("…" * bool(start) + t[start:end] + "…" * (len(t) > end)) for t in texts]
