"""τ-Rec's results: a run's `task_results.json`, or an entry of its leaderboard."""

import json
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Any

from taurec_dsl.model.errors import TaurecError, UsageError
from taurec_dsl.model.text import counted, quote
from taurec_dsl.report.results import Conditions, Results, Tally, load_results
from taurec_dsl.runner.store import INFO_FILE, is_run
from taurec_dsl.semantics.suite import Suite

TASK_RESULTS = "task_results.json"
MAX_TRIALS = 100_000
_COUNTS = '{"n": trials, "c": wins}'


def read_results(path: str | PathLike[str], suite: Suite | None = None) -> Results:
    """A run of ours, or τ-Rec's results, whose tasks `suite` describes. A run has its own."""
    path = Path(path)
    if is_run(path):
        return load_results(path)
    if not path.exists():
        raise UsageError(f"{path}: there is no such file or folder")
    if path.is_dir():
        if not (path / TASK_RESULTS).is_file():
            raise UsageError(f"{path} holds no results: it has no {INFO_FILE} or {TASK_RESULTS}")
        path /= TASK_RESULTS
    elif path.name != TASK_RESULTS and path.stem in ("run", "trials") and is_run(path.parent):
        raise UsageError(f"{path} is only a part of a run; give its folder, {path.parent}")
    return _read_counts(path, suite)


def _read_counts(file: Path, suite: Suite | None) -> Results:
    document = _read_object(file)
    entry = document if "per_task" in document else {"per_task": document}
    tallies = _tallies(file, entry["per_task"])
    if suite and (strangers := sorted(set(tallies) - set(suite.task_ids))):
        raise TaurecError(
            f"{file} does not fit the suite, which lacks {len(strangers):,} of its "
            f"{counted(len(tallies), 'task')}, such as {quote(strangers[0])}"
        )

    def text(key: str) -> str | None:
        value = entry.get(key)
        if not isinstance(value, str | None):
            raise TaurecError(f"{file}: `{key}` must be text")
        return value or None

    unnamed = file.absolute().parent.name if file.name == TASK_RESULTS else file.stem
    return Results(
        name=text("submission_id") or text("display_name") or unnamed,
        path=file,
        agent=text("model_id"),
        conditions=Conditions("τ-Rec", None, text("simulator_model"), text("harness_generation")),
        trials_per_task=max(tally.scored for tally in tallies.values()),
        tallies=tallies,
        suite=suite,
    )


def _read_object(file: Path) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, uses in Counter(key for key, _ in pairs).items():
            if uses > 1:
                raise TaurecError(f"{file}: the key {quote(key)} occurs more than once")
        return dict(pairs)

    try:
        document = json.loads(file.read_bytes(), object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise TaurecError(f"{file} is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise TaurecError(f"{file}: expected an object that maps each task's id to {_COUNTS}")
    return document


def _tallies(file: Path, per_task: object) -> dict[str, Tally]:
    if not isinstance(per_task, dict):
        raise TaurecError(f"{file}: `per_task` must map each task's id to {_COUNTS}")
    tallies = {id: _tally(f"{file}: task {quote(id)}", counts) for id, counts in per_task.items()}
    if not any(tally.scored for tally in tallies.values()):
        raise TaurecError(f"{file} has no trials")
    return tallies


def _tally(place: str, counts: object) -> Tally:
    if not isinstance(counts, dict) or not {"n", "c"} <= counts.keys():
        raise TaurecError(f"{place}: expected {_COUNTS}, as in τ-Rec's {TASK_RESULTS}")
    for key in ("n", "c"):
        value = counts[key]
        if type(value) not in (int, float) or not 0 <= value <= MAX_TRIALS or value % 1:
            raise TaurecError(
                f"{place}: `{key}` must be a whole number from 0 to {MAX_TRIALS:,}, "
                f"not {json.dumps(value):.40}"
            )
    scored, wins = int(counts["n"]), int(counts["c"])
    if wins > scored:
        raise TaurecError(f"{place} has more wins than trials (c = {wins}, n = {scored})")
    return Tally(scored, wins)
