"""The agent that is given the answers, and so proves that a task can be won."""

from collections.abc import Iterator

from taurec_dsl.core.suite import Solution, World
from taurec_dsl.core.task import Task
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.scripting import Scripted, abstention_steps, recommendation_steps

# Answers that the same policies apply to are won or lost together, but for a `must call` whose
# argument is a field, so a few more are tried before a task is given up.
_SPARE_ANSWERS = 20


def oracle_agent(world: World, task: Task, row: int | None) -> Scripted:
    policies, scope = world.scored_policies(task), world.scope(task)
    if row is None:
        return Scripted(abstention_steps(policies))
    return Scripted(
        recommendation_steps(policies, world.signatures, world.catalog.item(row), scope)
    )


def play_oracle(world: World, task: Task, row: int | None) -> Episode:
    """An episode that recommends this row, or abstains, and keeps every duty that it can."""
    episode, agent = Episode(world, task), oracle_agent(world, task, row)
    observation = episode.start()
    while not observation.done:
        observation = episode.step(agent(observation))
    return episode


def winning_episode(world: World, task: Task, solution: Solution | None = None) -> Episode:
    """The first episode that wins, or else the first that loses. A known `solution` saves work."""
    losses = []
    for row in _rows_to_try(world, solution or world.solve(task)):
        episode = play_oracle(world, task, row)
        if episode.score.reward:
            return episode
        losses.append(episode)
    return losses[0]


def _rows_to_try(world: World, solution: Solution) -> Iterator[int | None]:
    task = solution.task
    if task.impossible or not solution.answers:
        yield None
        return
    [first] = solution.answers.first(1)
    yield first
    groups = solution.answer_groups(world.scored_policies(task))
    rows = [*(group.first(1)[0] for group in groups), *solution.answers.first(_SPARE_ANSWERS)]
    yield from (row for row in dict.fromkeys(rows) if row != first)
