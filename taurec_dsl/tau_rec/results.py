"""τ-Rec's results: a run's `task_results.json`, or an entry of its leaderboard."""

import hashlib
from pathlib import Path
from typing import Any

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.suite import Suite
from taurec_dsl.core.text import quote
from taurec_dsl.english.prose import counted
from taurec_dsl.report.results import Conditions, Results, TaskTally
from taurec_dsl.runs.store import INFO_FILE, is_run
from taurec_dsl.tau_rec.files import JsonObject, TrialCount, Unfit, parse_json, read_text, required

TASK_RESULTS = "task_results.json"
_COUNTS = '{"n": trials, "c": wins}'


class _CountsEntry(JsonObject):
    n: TrialCount
    c: TrialCount


class _ResultsEntry(JsonObject):
    per_task: dict[str, Any]
    trials_per_task: TrialCount = 0
    submission_id: str = ""
    model_id: str = ""
    simulator_model: str = ""
    harness_generation: str = ""
    tasks_sha256: str = ""
    catalog_sha256: str = ""
    policy_sha256: str = ""


class _UnsubmittedEntry(JsonObject):
    display_name: str = ""


def read_tau_rec_results(path: Path, suite: Suite | None) -> Results:
    """The results in τ-Rec's file or folder, whose tasks `suite` describes."""
    if not path.exists():
        raise UsageError(f"{path}: there is no such file or folder")
    if path.is_dir():
        if not (path / TASK_RESULTS).is_file():
            raise UsageError(f"{path} holds no results: it has no {INFO_FILE} or {TASK_RESULTS}")
        path /= TASK_RESULTS
    elif path.name != TASK_RESULTS and path.stem in ("run", "trials") and is_run(path.parent):
        raise UsageError(f"{path} is only a part of a run; give its folder, {path.parent}")
    with required(path):
        return _read_counts(path, suite)


def _read_counts(file: Path, suite: Suite | None) -> Results:
    document = parse_json(read_text(file))
    is_bare = isinstance(document, dict) and "per_task" not in document
    document = {"per_task": document} if is_bare else document
    entry = _ResultsEntry.checked(document)
    tallies = {id: _tally(id, counts) for id, counts in entry.per_task.items()}
    if not (most := max((tally.scored for tally in tallies.values()), default=0)):
        raise Unfit("it has no trials")
    if suite and (strangers := sorted(set(tallies) - set(suite.task_ids))):
        raise Unfit(
            f"it does not fit the suite, which lacks {len(strangers):,} of its "
            f"{counted(len(tallies), 'task')}, such as {quote(strangers[0])}"
        )

    digests = [d or None for d in (entry.tasks_sha256, entry.catalog_sha256, entry.policy_sha256)]
    files = hashlib.sha256(ascii(digests).encode()).hexdigest() if any(digests) else None
    unnamed = file.absolute().parent.name if file.name == TASK_RESULTS else file.stem
    return Results(
        name=entry.submission_id or _UnsubmittedEntry.checked(document).display_name or unnamed,
        path=file,
        agent=entry.model_id or None,
        conditions=Conditions(
            "τ-Rec", files, entry.simulator_model or None, entry.harness_generation or None
        ),
        trials_per_task=max(most, entry.trials_per_task),
        tallies=tallies,
        suite=suite,
    )


def _tally(task_id: str, counts: object) -> TaskTally:
    if not isinstance(counts, dict) or not {"n", "c"} <= counts.keys():
        raise Unfit(f"task {quote(task_id)}: expected {_COUNTS}, as in τ-Rec's {TASK_RESULTS}")
    entry = _CountsEntry.checked(counts, task_id)
    scored, wins = entry.n, entry.c
    if wins > scored:
        raise Unfit(f"task {quote(task_id)} has more wins than trials (c = {wins}, n = {scored})")
    return TaskTally(scored, wins)
