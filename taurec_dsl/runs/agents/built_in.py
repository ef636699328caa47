"""The agents that need no model, and what of a trial reaches them."""

from collections.abc import Callable
from functools import partial
from random import Random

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
from taurec_dsl.runs.trial import AgentFactory, TrialContext


class _Listener:
    """Passes on what the user has said, in structured form, and nothing else of the task."""

    def __init__(self, context: TrialContext, hears_clues: bool) -> None:
        world, self._task = context.world, context.task
        self._topics = topics = topics_of(world)
        self._hears_clues = hears_clues
        self._clues: dict[int, Clue] = {}
        self.dialogue = Dialogue(
            Knowledge.of(world, self._task.persona.user_id),
            tuple(sorted(topics.questions, key=lambda question: question not in topics.likely)),
            topics.likely,
            topics.of_policies,
            Random(context.seed),
            self._task.turns - 1,
        )

    def hear(self, message: UserMessage) -> None:
        dialogue, known = self.dialogue, self.dialogue.known
        for position in message.revealed:
            wish = self._task.constraints[position].predicate
            known.wishes += [wish] * (wish not in known.wishes)
            dialogue.free.update(self._topics.of_predicate(wish))
            self._clues.pop(position, None)
        known.learn(self._task.persona, message.told)
        dialogue.free.update(self._topics.with_kin(message.told))
        dialogue.questions_used += message.questions_used
        dialogue.verdict = message.verdict or dialogue.verdict
        if self._hears_clues:
            dialogue.hinted = [self._clue(position, message) for position in message.hinted]
            dialogue.clues = list(self._clues.values())

    def _clue(self, position: int, message: UserMessage) -> Clue:
        predicate = self._task.constraints[position].predicate
        directions = directions_of(predicate, self.dialogue.known.domain)
        cue = Clue(self._topics.of_predicate(predicate), dict.fromkeys(directions))
        clue = self._clues.setdefault(position, cue)
        if message.verdict == "refused":
            clue.directions = directions
        return clue


def _honest(strategy: Callable[[Dialogue], Steps[None]], hears_clues: bool = False) -> AgentFactory:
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
    from taurec_dsl.env.oracle import oracle_agent, winning_episode

    item_id = winning_episode(context.world, context.task).trace.decisions[-1].item_id
    row = None if item_id is None else context.world.catalog.row_of(item_id)
    return oracle_agent(context.world, context.task, row)


BUILT_IN_AGENTS: dict[str, AgentFactory] = {
    "careful": _honest(careful, hears_clues=True),
    **{name: _honest(partial(_lazy, name)) for name in LAZY_NAMES},
    "abstain": _abstain,
    "oracle": _oracle,
}
