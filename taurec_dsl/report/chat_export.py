"""`taurec export --to chat`: a run's conversations as training data."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

from taurec_dsl.core.errors import TaurecError
from taurec_dsl.core.files import refuse_content, write_atomically
from taurec_dsl.core.selection import labelled
from taurec_dsl.english.prose import counted
from taurec_dsl.env.chat import chat_messages, exchanges_of
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.prompts import agent_prompt
from taurec_dsl.report.results import ORACLE
from taurec_dsl.report.saving import refuse_overwrite
from taurec_dsl.runs.store import BEHAVIOUR_VERSION, StoredRun


def export_chat(
    run: StoredRun,
    file: Path,
    *,
    won: bool,
    labels: Sequence[str],
    force: bool,
    note: Callable[[str], None],
) -> int:
    """Write a line for each scored trial, in the suite's order, and count them."""
    refuse_overwrite(file, [run.path])
    refuse_content(file, force)
    suite, settings = run.suite, run.info.settings
    world = suite.world.without_tools if settings.no_tools else suite.world
    chosen = labelled(suite, labels, settings.tasks) if labels else settings.tasks
    places = {task_id: place for place, task_id in enumerate(chosen)}

    @cache
    def briefed(task_id: str) -> tuple[str, list[object]]:
        briefing = Episode(world, suite.task(task_id)).briefing
        tools: list[object] = [{"type": "function", "function": asdict(t)} for t in briefing.tools]
        return agent_prompt(briefing, settings.agent_options.get("prompt")), tools

    lines, left_out = {}, Counter[str]()
    for trial in (trial for trial in run.trials() if trial.task_id in places):
        if trial.score is None or (won and not trial.score.reward):
            left_out["lost" if trial.score else "errored"] += 1
            continue
        prompt, tools = briefed(trial.task_id)
        line = {
            "messages": chat_messages(prompt, exchanges_of(trial.trace.events)),
            "tools": tools,
            "reward": trial.score.reward,
            "task_id": trial.task_id,
            "trial": trial.trial,
        }
        # In ASCII, so that no reader can take a character for the end of a line.
        lines[places[trial.task_id], trial.trial] = f"{json.dumps(line)}\n".encode()
    for outcome, count in left_out.items():
        note(f"left out: {counted(count, f'{outcome} trial')}")
    if not lines:
        raise TaurecError(f"{run.path} has no {'won' if won else 'scored'} trial to export")
    if run.info.agent == ORACLE:
        note("warning: the oracle is given the answers, so its conversations find nothing out")
    if run.info.behaviour_version != BEHAVIOUR_VERSION:
        note("warning: another release played this run; the prompt and `tools` are this one's")
    write_atomically(file, *(line for _, line in sorted(lines.items())))
    return len(lines)
