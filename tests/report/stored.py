"""Results with known contents: counts in memory, and runs written to disk trial by trial."""

import json
from dataclasses import replace
from pathlib import Path

from taurec_dsl.core.bundle import bundle_digest, write_bundle
from taurec_dsl.core.trace import ToolUse, Trace, Trial, UserMessage
from taurec_dsl.env.reward import score
from taurec_dsl.report.document import report_document
from taurec_dsl.report.results import Conditions, Results, TaskTally, run_results
from taurec_dsl.report.summary import summarize
from taurec_dsl.runs import store

TASKS = """
task plain {
  volunteer genres contains "Comedy"
  policies none
}
task asked {
  volunteer genres contains "Comedy"
  on_ask runtime <= 100
  policies none
}
task secret {
  volunteer genres contains "Comedy"
  on_ask runtime <= 100
  hidden content_rating == "PG"
  services "Netflix"
  policies availability, sponsored
  label mood = "wary"
}
"""
RIGHT, WRONG = "m01", "m08"
"""An item that answers each of those tasks, and one that answers none."""


def counts(name, wins, trials=4, user="sim", version="g1"):
    """`wins` has a number or a pair (scored, wins) for each task."""
    pairs = (entry if isinstance(entry, tuple) else (trials, entry) for entry in wins)
    tallies = {f"t{number}": TaskTally(*pair) for number, pair in enumerate(pairs)}
    conditions = Conditions("τ-Rec", None, user, version)
    return Results(name, Path(f"{name}.json"), None, conditions, trials, tallies)


def write_counts(file, wins, trials=4):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({id: {"n": trials, "c": c} for id, c in wins.items()}))
    return file


def call(name, reply=0, result="{}", error=False, **arguments):
    return ToolUse(name, arguments, result, error, reply)


def played(suite, task_id, number, pick, *events, **details):
    """A trial that goes through `events` and recommends `pick`, scored by the real scorer."""
    decision = call("recommend", 9, **({"item_id": pick} if pick else {}))
    stop = "recommended" if pick else "abstained"
    trace = Trace((UserMessage("Hello.", revealed=(0,)), *events, decision), stop)
    trial = Trial(task_id, number, trace, score(suite.world, suite.task(task_id), trace))
    return replace(trial, **details)


def errored(task_id, number, **details):
    return Trial(task_id, number, Trace((), "outage"), None, "the server is down", **details)


def winning(suite, wins, trials=4):
    """Every trial of a run that wins each task as often as `wins` says."""
    return [
        played(suite, task_id, number, RIGHT if number < count else WRONG)
        for task_id, count in wins.items()
        for number in range(trials)
    ]


def write_run(path, suite, records, trials=4, tasks=None, user_options=None, **info):
    write_bundle(suite, path / store.BUNDLE_FOLDER)
    settings = store.Settings(trials, tuple(tasks or suite.task_ids), {}, user_options or {})
    info = {"agent": "careful", "user": "rules", "seed": 0, **info}
    described = store.RunInfo(bundle_digest=bundle_digest(suite), settings=settings, **info)
    (path / store.INFO_FILE).write_bytes(store.info_format().dump_json(described))
    with (path / store.TRIALS_FILE).open("wb") as file:
        file.writelines(store.trial_format().dump_json(record) + b"\n" for record in records)
    return path


def summary_of(*sources):
    return summarize(*(run_results(s) if isinstance(s, Path) else s for s in sources))


def document_of(*sources):
    return report_document(summary_of(*sources))
