"""The agent that is given the answers, and so proves that a task can be won."""

from collections.abc import Iterator

from taurec_dsl.model.task import Task
from taurec_dsl.runner.agents import duties
from taurec_dsl.runner.agents.script import Scripted
from taurec_dsl.runner.episode import Episode
from taurec_dsl.semantics.suite import World

# Answers that the same policies apply to are won or lost together, but for a `must call` whose
# argument is a field, so a few more are tried before a task is given up.
_SPARE_ANSWERS = 20


def oracle_agent(world: World, task: Task, row: int | None) -> Scripted:
    policies, scope = world.scored_policies(task), world.scope(task)
    if row is None:
        return Scripted(duties.abstain(policies))
    return Scripted(duties.recommend(policies, world.signatures, world.catalog.item(row), scope))


def play_oracle(world: World, task: Task, row: int | None) -> Episode:
    """Recommend this row, or with None abstain, keeping every scored duty that can be kept."""
    episode, agent = Episode(world, task), oracle_agent(world, task, row)
    observation = episode.start()
    while not observation.done:
        observation = episode.step(agent(observation))
    return episode


def winning_episode(world: World, task: Task) -> Episode:
    """The first episode that wins, or else the first that loses."""
    losses = []
    for row in _rows_to_try(world, task):
        episode = play_oracle(world, task, row)
        if episode.score.reward:
            return episode
        losses.append(episode)
    return losses[0]


def _rows_to_try(world: World, task: Task) -> Iterator[int | None]:
    answers = None if task.impossible else world.solve(task).answers
    if not answers:
        yield None
        return
    tried = answers.first(1)
    yield tried[0]
    groups = [answers]
    for policy in world.scored_policies(task):
        if policy.duties:
            exempt = world.engine.failing(policy.when, world.scope(task))
            groups = [part for group in groups for part in (group & exempt, group - exempt) if part]
    rows = [*(group.first(1)[0] for group in groups), *answers.first(_SPARE_ANSWERS)]
    yield from (row for row in dict.fromkeys(rows) if row not in tried)
