"""`taurec audit`: what a suite covers, and what can be scored on it without skill."""

from collections import Counter
from collections.abc import Iterable
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.core.domain import RECOMMEND
from taurec_dsl.core.suite import Suite, World
from taurec_dsl.core.task import COMPLEXITIES, REVEAL_DIFFICULTIES, Task
from taurec_dsl.core.text import quote
from taurec_dsl.english.prose import counted
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.protocol import Reply, ToolCall
from taurec_dsl.language.lint.rules.untested_policy import sets_trap
from taurec_dsl.report.tables import table
from taurec_dsl.runs.agents.built_in import BUILT_IN_AGENTS
from taurec_dsl.runs.trial import TrialContext, trial_seed

TRIALS = 4
"""The trials of each task. With seed 0, a figure is the pass^1 of a plain `taurec run`."""


def audit_suite(suite: Suite) -> dict[str, Any]:
    tasks, figures = suite.tasks, suite.figures
    cells = Counter((t.labels["complexity"], t.labels["reveal_difficulty"]) for t in tasks)
    withholding = [
        figures[task.id]
        for task in tasks
        if not task.impossible and any(c.reveal != "volunteer" for c in task.constraints)
    ]
    rows = dict.fromkeys([*COMPLEXITIES, *(row for row, _ in cells)])
    columns = dict.fromkeys([*REVEAL_DIFFICULTIES, *(column for _, column in cells)])
    warnings = Counter(finding.code for proved in figures.values() for finding in proved.warnings)
    return {
        "tasks": len(tasks),
        "items": len(suite.world.catalog),
        "impossible": sum(task.impossible for task in tasks),
        "unique": sum(proved.answers == 1 for proved in figures.values()),
        "grid": {row: {column: cells[row, column] for column in columns} for row in rows},
        "withholding": {
            "tasks": len(withholding),
            "guess_rate": _mean(proved.guess_rate for proved in withholding),
            "ask_rate": _mean(proved.ask_rate for proved in withholding),
        },
        **_coverage(suite),
        "agents": {name: _play(suite, name) for name in BUILT_IN_AGENTS},
        "warnings": dict(warnings.most_common()),
    }


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _coverage(suite: Suite) -> dict[str, Any]:
    world = suite.world
    answers, wins = np.zeros((2, len(world.catalog)), dtype=np.int32)
    traps: dict[str, list[bool | None]] = {name: [] for name in world.policies}
    for task in suite.tasks:
        solution, scored = world.solve(task), world.scored_policies(task)
        for group in solution.answer_groups(scored):
            rows = group.rows()
            answers[rows] += 1
            wins[rows] += _reward_for_only_recommending(world, task, int(rows[0]))
        for policy in scored:
            traps[policy.name].append(sets_trap(solution, policy))
    return {
        "policies": {
            name: {"scored": len(found), "traps": None if None in found else found.count(True)}
            for name, found in traps.items()
        },
        "best_item": _leader(suite, wins),
        "commonest_answer": _leader(suite, answers),
    }


def _reward_for_only_recommending(world: World, task: Task, row: int) -> int:
    episode = Episode(world, task)
    episode.start()
    episode.step(Reply("", [ToolCall(RECOMMEND, {"item_id": world.catalog.id_of(row)})]))
    return episode.score.reward


def _leader(suite: Suite, tasks_by_row: NDArray[np.int32]) -> dict[str, Any] | None:
    row, catalog = int(tasks_by_row.argmax()), suite.world.catalog
    if not (tasks := int(tasks_by_row[row])):
        return None
    share = tasks / len(suite.tasks)
    return {
        "id": catalog.id_of(row),
        "title": catalog.title_of(row),
        "tasks": tasks,
        "share": share,
    }


def _play(suite: Suite, agent: str) -> dict[str, Any]:
    rewards: dict[str, list[int]] = {}
    for task, trial in product(suite.tasks, range(TRIALS)):
        rewards.setdefault(task.labels["reveal_difficulty"], []).append(
            _reward(suite, agent, task, trial)
        )
    overall = _mean(reward for group in rewards.values() for reward in group)
    return {"pass": overall, "by_reveal_difficulty": {k: _mean(v) for k, v in rewards.items()}}


def _reward(suite: Suite, name: str, task: Task, trial: int) -> int:
    episode = Episode(suite.world, task)
    agent = BUILT_IN_AGENTS[name](
        TrialContext(suite.world, task, trial_seed(0, (task.id, trial))), episode
    )
    observation = episode.start()
    while not observation.done:
        reply = agent(observation)
        assert isinstance(reply, Reply | str)
        observation = episode.step(reply)
    return episode.score.reward


def render_audit(audit: dict[str, Any], noun: str) -> str:
    columns = list(next(iter(audit["grid"].values())))
    grid = [(row, *counts.values()) for row, counts in audit["grid"].items()]
    policies = [(name, use["scored"], use["traps"]) for name, use in audit["policies"].items()]
    agents = [
        (name, played["pass"], *map(played["by_reveal_difficulty"].get, columns))
        for name, played in audit["agents"].items()
    ]
    sections = [
        f"{counted(audit['tasks'], 'task')} over {counted(audit['items'], noun)}:"
        f" {audit['unique']:,} with one answer, {audit['impossible']:,} impossible",
        table(("tasks", *columns), grid),
        table(("policy", "scored in", "a trap in"), policies) if policies else "",
        table(("agent", "pass^1", *columns), agents),
        "\n".join(_remarks(audit)),
    ]
    return "\n\n".join(filter(None, sections))


def _remarks(audit: dict[str, Any]) -> Iterable[str]:
    yield f"Each agent played {TRIALS} trials a task. The oracle is given the answers."
    if (withholding := audit["withholding"])["tasks"]:
        rates = "mean guess_rate {guess_rate:.2f} and ask_rate {ask_rate:.2f}".format(**withholding)
        yield f"Solvable tasks that withhold something: {withholding['tasks']:,}, with {rates}."
    for key, remark in (
        ("best_item", "The best single item, {}, wins {} if an agent only ever recommends it."),
        ("commonest_answer", "The commonest answer, {}, fits {}."),
    ):
        if best := audit[key]:
            tasks = f"{counted(best['tasks'], 'task')} ({best['share']:.0%})"
            yield remark.format(quote(best["title"]), tasks)
    if audit["warnings"]:
        yield (
            "Warnings: " + ", ".join(f"{n:,} {code}" for code, n in audit["warnings"].items()) + "."
        )
