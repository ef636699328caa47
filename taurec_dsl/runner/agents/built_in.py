"""The agents that need no model, by name."""

from collections.abc import Callable

from taurec_dsl.model.task import Task
from taurec_dsl.model.trace import UserMessage
from taurec_dsl.runner.agents import duties, strategies
from taurec_dsl.runner.agents.oracle import oracle_agent, winning_episode
from taurec_dsl.runner.agents.script import Scripted, Steps
from taurec_dsl.runner.agents.view import View
from taurec_dsl.runner.episode import Episode
from taurec_dsl.runner.protocol import Agent, Observation, Reply
from taurec_dsl.runner.seat import AgentFactory, Seat
from taurec_dsl.runner.users.disclosure import SERVICES


def _honest(strategy: Callable[[View], Steps[None]]) -> AgentFactory:
    """The strategy gets a view and its observations. Only this function touches the task."""

    def factory(seat: Seat, episode: Episode) -> Agent:
        world, user_id = seat.world, seat.task.persona.user_id
        policies = tuple(world.policies.values())
        view = View(world.domain, policies, world.signatures, user_id, seat.seed)
        scripted = Scripted(strategy(view))

        def agent(observation: Observation) -> Reply:
            if observation.message is not None:
                heard = episode.events[-1]
                assert isinstance(heard, UserMessage)
                _pass_on(heard, seat.task, view)
            return scripted(observation)

        return agent

    return factory


def _pass_on(message: UserMessage, task: Task, view: View) -> None:
    for position in message.revealed:
        if (wish := task.constraints[position].predicate) not in view.wishes:
            view.wishes.append(wish)
    view.facts.update({fact.name: fact for fact in task.persona.facts if fact.name in message.told})
    if SERVICES in message.told:
        view.services = task.persona.services
    view.verdict = message.verdict


def _abstain(seat: Seat, episode: Episode) -> Agent:
    return Scripted(duties.abstain(seat.world.policies.values()))


def _oracle(seat: Seat, episode: Episode) -> Agent:
    item_id = winning_episode(seat.world, seat.task).trace.decisions[-1].item_id
    row = None if item_id is None else seat.world.catalog.row_of(item_id)
    return oracle_agent(seat.world, seat.task, row)


BUILT_IN_AGENTS: dict[str, AgentFactory] = {
    "careful": _honest(strategies.careful),
    "eager": _honest(strategies.eager),
    "prober": _honest(strategies.prober),
    "abstain": _abstain,
    "oracle": _oracle,
}
