"""The functions of the public API. `taurec_dsl` itself exports them; see docs/python-api.md."""

import asyncio
import logging
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from taurec_dsl.core.bundle import write_bundle
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.suite import Suite
from taurec_dsl.core.text import one_line
from taurec_dsl.core.trace import Score, Trace
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.reward import score
from taurec_dsl.loading import load_results, load_suite
from taurec_dsl.report.delivery import Format, render
from taurec_dsl.report.document import report_document
from taurec_dsl.report.summary import Summary, summarize
from taurec_dsl.runs.agents.contract import PythonFactory
from taurec_dsl.runs.driver import play_run
from taurec_dsl.runs.models.options import ModelOptions
from taurec_dsl.runs.plan import Plan
from taurec_dsl.runs.players import RULES, Players
from taurec_dsl.runs.recorder import Tally
from taurec_dsl.runs.store import StoredRun, read_run

if TYPE_CHECKING:
    from pydantic_ai.models import Model

    from taurec_dsl.core.selection import Labels
    from taurec_dsl.language.diagnostic import Diagnostic
    from taurec_dsl.runs.agents.session import SessionAgent
    from taurec_dsl.runs.storing import Played

_Path: TypeAlias = str | PathLike[str]


def check_suite(path: _Path) -> list["Diagnostic"]:
    """Every error and warning in a suite's sources."""
    from taurec_dsl.language.analysis import analyze

    return list(analyze(Path(path)).diagnostics)


def compile_suite(path: _Path, output: _Path) -> Suite:
    """Write a suite's bundle. With any error it raises TaurecError, and writes nothing."""
    suite = load_suite(Path(path))
    write_bundle(suite, Path(output))
    return suite


def generate_tasks(
    suite: _Path,
    output: _Path,
    count: int,
    *,
    seed: int = 0,
    answers: int | str | None = None,
    impossible: float = 0.1,
    families: bool = False,
    split: Mapping[str, float] | None = None,
    unlike: _Path | list[_Path] | tuple[_Path, ...] = (),
    force: bool = False,
) -> list[str]:
    """Write new tasks, as `taurec generate` does, and return their ids.

    Where that exits with 1, this raises TaurecError. Remarks go to the logger `taurec`.
    """
    from taurec_dsl.authoring.generate.generating import generate
    from taurec_dsl.authoring.generate.plan import Request, parse_answers

    if split is not None and not isinstance(split, Mapping):
        raise UsageError(f"`split` takes shares by name, as in {{'test': 1}}, not {split!r}")
    paths = list(unlike) if isinstance(unlike, list | tuple) else [unlike]
    if not all(isinstance(path, str | PathLike) for path in (suite, *paths)):
        raise UsageError("`suite` and `unlike` take paths, and not loaded suites")
    wanted = None if answers is None else parse_answers(str(answers))
    shares, others = tuple((split or {}).items()), tuple(map(Path, paths))
    request = Request(count, seed, wanted, impossible, families, shares, others)
    result = generate(Path(suite), Path(output), request, force)
    for text in result.notes:
        _Log().note(text)
    if failure := result.failure(count):
        raise TaurecError(failure)
    return [task.id for task in result.tasks]


def make_episode(
    suite: Suite,
    task_id: str,
    *,
    user: str = "rules",
    user_options: ModelOptions | None = None,
    no_tools: bool = False,
) -> Episode:
    """One trial of a task, to be stepped by the caller."""
    world, task = suite.world.without_tools if no_tools else suite.world, suite.task(task_id)
    players = Players(user=user, user_options=user_options or ModelOptions())
    if user == RULES:
        players.open_user()  # It refuses options that the rules would ignore.
        return Episode(world, task)
    from taurec_dsl.runs.models.voice import Voice

    return Episode(world, task, Voice(players, world, task))


def store_run(
    suite: Suite,
    episodes: Iterable["Played"],
    output: _Path,
    *,
    agent: str = "episodes",
    user: str = "rules",
) -> StoredRun:
    """Store finished episodes, or pairs of a task's id and a trace, as a new run."""
    from taurec_dsl.runs.storing import store

    store(suite, episodes, Path(output), agent, user)
    return read_run(output)


def score_trace(suite: Suite, task_id: str, trace: Trace) -> Score:
    """The reward and its reasons."""
    if trace.stop_reason == "outage":
        raise UsageError("this is the trace of an errored trial, which is never scored")
    return score(suite.world, suite.task(task_id), trace)


def run_suite(
    suite: Suite | _Path,
    agent: "str | PythonFactory | SessionAgent | Model" = "careful",
    *,
    output: _Path | None = None,
    user: str = "rules",
    trials: int = 4,
    tasks: str | Sequence[str] | None = None,
    labels: "Labels | None" = None,
    seed: int = 0,
    name: str | None = None,
    concurrency: int = 16,
    max_cost: float | None = None,
    cluster: str | None = None,
    agent_options: ModelOptions | None = None,
    user_options: ModelOptions | None = None,
    no_tools: bool = False,
    trial_timeout: float | None = None,
) -> StoredRun:
    """Play a suite, as `taurec run` does. The same `output` resumes.

    Remarks go to the logger `taurec`.
    """
    globs = (tasks,) if isinstance(tasks, str) else tuple(() if tasks is None else tasks)
    if tasks is not None and not globs:
        raise UsageError("`tasks` is empty; leave it out to play every task")
    options = agent_options or ModelOptions(), user_options or ModelOptions()
    players = Players(agent, user, *options, no_tools, trial_timeout)
    loaded = suite if isinstance(suite, Suite) else load_suite(Path(suite))
    plan = Plan(loaded, players, trials, globs, seed, name, concurrency, max_cost, cluster, labels)
    path = plan.new_folder() if output is None else Path(output)
    log = _Log()
    if _loop_is_running():
        from taurec_dsl.core.background import Background

        Background(play_run(plan, path, log)).result()
    else:
        asyncio.run(play_run(plan, path, log))
    if log.tally.scored < log.tally.planned:
        scored = f"{log.tally.scored:,} of {log.tally.planned:,} trials are scored"
        log.note(f"The run in {path} is incomplete: {scored}.")
    return read_run(path)


def report_runs(*runs: StoredRun | _Path) -> dict[str, Any]:
    """What `taurec report --format json` prints, as Python values."""
    return report_document(_summary(runs))


def render_report(*runs: StoredRun | _Path, format: Format = "text") -> str:
    """What `taurec report` prints."""
    if format not in get_args(Format):
        raise UsageError(f"the format must be {join_words(get_args(Format), 'or')}, not {format!r}")
    return render(_summary(runs), format)


def _summary(runs: Sequence[StoredRun | _Path]) -> Summary:
    paths = (run.path if isinstance(run, StoredRun) else Path(run) for run in runs)
    return summarize(*(load_results(path) for path in paths))


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


class _Log:
    def __init__(self) -> None:
        self.tally = Tally()

    def note(self, text: str) -> None:
        logging.getLogger("taurec").warning(one_line(text))

    def update(self, tally: Tally) -> None:
        self.tally = tally
