"""The agent that is given the answers, and so proves that a task can be won."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from taurec_dsl.core.policy import CONFIRM
from taurec_dsl.core.suite import Solution, World
from taurec_dsl.core.task import Task
from taurec_dsl.core.trace import UserMessage
from taurec_dsl.core.values import Value
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.marks import ANYTHING
from taurec_dsl.env.protocol import Agent, Reply
from taurec_dsl.env.scripting import (
    Scripted,
    Steps,
    abstention_steps,
    duties_for,
    ever_forbidden,
    marked,
    offer,
    permitted,
    recommendation_steps,
)
from taurec_dsl.env.user.topics import topics_of

# Answers that the same policies apply to are won or lost together, but for a `must call` whose
# argument is a field, so a few more are tried before a task is given up.
_SPARE_ANSWERS = 20


class _Plan(NamedTuple):
    row: int | None
    """What to recommend in the stage that it aims for; None to abstain."""
    stage: int


class _Oracle:
    def __init__(self, world: World, task: Task, plan: _Plan, episode: Episode) -> None:
        self._world, self._task, self._plan, self._episode = world, task, plan, episode
        self._policies = world.scored_policies(task)

    @property
    def _heard(self) -> list[UserMessage]:
        return [event for event in self._episode.events if isinstance(event, UserMessage)]

    def steps(self) -> Steps[None]:
        world, task, plan, offered = self._world, self._task, self._plan, None
        while True:
            stage, row = self._heard[-1].stage, plan.row
            solution, is_early = world.solve(task, stage), stage < plan.stage
            if is_early and task.events[stage].after == "message":
                yield Reply(permitted(["One moment.", "Hm."], ever_forbidden(self._policies)))
                continue
            if stage != plan.stage and (row is None or row not in solution.answers):
                row = next(iter(solution.answers.first(1)), None)
            if row is None:
                return (yield from abstention_steps(self._policies))
            item, scope = solution.engine.catalog.item(row), solution.scope
            # An event that voids an acceptance also leaves the stage that it was given in.
            since = max((n for n in range(1, stage + 1) if task.changes_wishes(n)), default=0)
            is_settled = offered is not None and offered[0] == row and offered[1] >= since
            if not is_early and (
                is_settled or CONFIRM not in duties_for(self._policies, item, scope)
            ):
                break
            yield from self._draw_out_fallback(solution, item)
            if stage == self._heard[-1].stage:
                offered = row, stage
                yield offer(self._policies, item, world.domain)
        yield from recommendation_steps(self._policies, world.signatures, item, scope, (), False)

    def _draw_out_fallback(self, solution: Solution, item: Mapping[str, Value]) -> Steps[None]:
        if (position := solution.given_up) is None:
            return
        topic = topics_of(self._world).of_predicate(self._task.constraints[position].predicate)
        for reply in (
            marked(self._policies, "Tell me more.", f"ask: {', '.join(topic[:1]) or ANYTHING}"),
            marked(self._policies, "Anything else?", f"ask: {ANYTHING}"),
            offer(self._policies, item, self._world.domain),
        ):
            if not any(position in message.revealed for message in self._heard):
                yield reply
        if not any(position in message.relaxed for message in self._heard):
            yield marked(self._policies, "Nothing fits. Can you bend?", "none")


def _play(world: World, task: Task, plan: _Plan) -> Episode:
    episode = Episode(world, task)
    agent, observation = Scripted(_Oracle(world, task, plan, episode).steps()), episode.start()
    while not observation.done:
        observation = episode.step(agent(observation))
    return episode


def winning_episode(world: World, task: Task, solution: Solution | None = None) -> Episode:
    """The first episode that wins, or else the first that loses. A known `solution` saves work."""
    return _first_win(world, task, solution)[1]


def winning_oracle(world: World, task: Task, episode: Episode) -> Agent:
    """The agent that plays an episode as `winning_episode` does."""
    return Scripted(_Oracle(world, task, _first_win(world, task, None)[0], episode).steps())


def _first_win(world: World, task: Task, last: Solution | None) -> tuple[_Plan, Episode]:
    losses = []
    # It sees every event through, unless there are too few turns for that.
    for stage in reversed(range(len(task.events) + 1)):
        solution = last if last and last.stage == stage else world.solve(task, stage)
        for row in _rows_to_try(world, solution):
            episode = _play(world, task, plan := _Plan(row, stage))
            if episode.score.reward:
                return plan, episode
            losses.append((plan, episode))
    return losses[0]


def _rows_to_try(world: World, solution: Solution) -> Iterator[int | None]:
    if solution.scope.impossible or not solution.answers:
        yield None
        return
    [first] = solution.answers.first(1)
    yield first
    groups = solution.answer_groups(world.scored_policies(solution.task))
    rows = [*(group.first(1)[0] for group in groups), *solution.answers.first(_SPARE_ANSWERS)]
    yield from (row for row in dict.fromkeys(rows) if row != first)
