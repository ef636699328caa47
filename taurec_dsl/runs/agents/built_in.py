"""The agents that need no model, and what of a trial reaches them."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import TypeAlias

from taurec_dsl.core.trace import UserMessage
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.protocol import Agent, Observation, Reply
from taurec_dsl.env.scripting import Scripted, Steps, abstention_steps
from taurec_dsl.env.search.needs import Knowledge
from taurec_dsl.env.user.topics import topics_of
from taurec_dsl.runs.agents import LAZY_NAMES
from taurec_dsl.runs.agents.careful import careful
from taurec_dsl.runs.agents.clues import Clue, directions_of
from taurec_dsl.runs.agents.dialogue import Dialogue
from taurec_dsl.runs.trial import TrialContext

_Factory: TypeAlias = Callable[[TrialContext, Episode], Agent]


class _Listener:
    """Passes on what the user has said, in structured form, and nothing else of the task."""

    def __init__(self, context: TrialContext, hears_clues: bool) -> None:
        world, self._task = context.world, context.task
        self._topics = topics = topics_of(world)
        self._hears_clues = hears_clues
        self._clues: dict[int, Clue] = {}
        self._stage = 0
        self.dialogue = Dialogue(
            Knowledge.of(world, self._task.persona.user_id),
            tuple(dict.fromkeys([*topics.likely, *topics.questions])),
            topics.likely,
            topics.of_policies,
            Random(context.seed),
            self._task.turns - 1,
        )

    def hear(self, message: UserMessage) -> None:
        dialogue, known = self.dialogue, self.dialogue.known
        constraints = self._task.constraints
        for position in message.withdrawn:
            for kept in (dialogue.stated, dialogue.fallbacks, self._clues):
                kept.pop(position, None)
            known.withdrawals += 1
        if self._is_change(message):
            dialogue.start_over()
        for position in (i for i in message.revealed if i not in message.withdrawn):
            about = self._topics.of_predicate(constraints[position].subject)
            if position not in dialogue.stated:
                dialogue.news += 1
                dialogue.unprompted += set(about).isdisjoint(self._topics.with_kin(message.asked))
            dialogue.stated[position] = constraints[position].predicate
            dialogue.free.update(about)
            self._clues.pop(position, None)
        for position in message.relaxed:
            if position in dialogue.stated and (fallback := constraints[position].fallback):
                dialogue.news += position not in dialogue.fallbacks
                dialogue.fallbacks[position] = fallback.predicate
        known.best = next(filter(None, (constraints[i].best for i in dialogue.stated)), None)
        known.learn(self._task.persona, message.told)
        dialogue.free.update(self._topics.with_kin(message.told))
        dialogue.questions_used += message.questions_used
        dialogue.is_reminded = bool(message.revealed)
        dialogue.verdict = message.verdict or dialogue.verdict
        if self._hears_clues:
            heard = (i for i in message.hinted if i not in message.withdrawn)
            dialogue.hinted = [clue for i in heard if (clue := self._clue(i, message))]
            dialogue.clues = list(self._clues.values())
        self._stage = message.stage
        dialogue.take_stock()

    def _is_change(self, message: UserMessage) -> bool:
        """Whether the user can be heard to change its plans."""
        task, stages = self._task, range(self._stage + 1, message.stage + 1)
        spoken = {task.constraints[i].since for i in (*message.revealed, *message.hinted)}
        audible = (n for n in stages if n in spoken or message.withdrawn or task.events[n - 1].says)
        return any(map(task.changes_wishes, audible))

    def _clue(self, position: int, message: UserMessage) -> Clue | None:
        """Note a cue or a hint. A refusal's hint is also returned, as it is about the offer."""
        constraint = self._task.constraints[position]
        directions = directions_of(constraint.predicate, self.dialogue.known.domain)
        cue = Clue(self._topics.of_predicate(constraint.subject), dict.fromkeys(directions))
        clue = self._clues.setdefault(position, cue)
        if message.verdict != "refused" or constraint.since > self._stage:
            return None
        clue.directions = directions
        return clue


def _honest(strategy: Callable[[Dialogue], Steps[None]], hears_clues: bool = False) -> _Factory:
    def factory(context: TrialContext, episode: Episode) -> Agent:
        listener = _Listener(context, hears_clues)
        scripted = Scripted(strategy(listener.dialogue))

        def agent(observation: Observation) -> Reply:
            if observation.message is not None:
                heard = episode.events[-1]
                assert isinstance(heard, UserMessage)
                listener.hear(heard)
            return scripted(observation)

        return agent

    return factory


def _lazy(name: str, dialogue: Dialogue) -> Steps[None]:
    from taurec_dsl.runs.agents import lazy

    steps: Steps[None] = getattr(lazy, name)(dialogue)
    return steps


def _abstain(context: TrialContext, episode: Episode) -> Agent:
    return Scripted(abstention_steps(context.world.policies.values()))


def _oracle(context: TrialContext, episode: Episode) -> Agent:
    from taurec_dsl.env.oracle import winning_oracle

    return winning_oracle(context.world, context.task, episode)


BUILT_IN_AGENTS: dict[str, _Factory] = {
    "careful": _honest(careful, hears_clues=True),
    **{name: _honest(partial(_lazy, name)) for name in LAZY_NAMES},
    "abstain": _abstain,
    "oracle": _oracle,
}
