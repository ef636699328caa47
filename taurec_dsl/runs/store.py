"""A stored run: its format, and reading it."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.stored import NEWEST_FORMAT, Encoder, FormatVersion, Stored
from taurec_dsl.core.suite import Suite
from taurec_dsl.core.trace import Trial, Usage

BEHAVIOUR_VERSION = 2
"""The version of what the user and the tools say. It rises when that changes, as scores do too."""

INFO_FILE = "run.json"
TRIALS_FILE = "trials.jsonl"
BUNDLE_FOLDER = "bundle"
IN_PLAY_FILE = "in_play.json"
"""The record that an MCP client's current trial gets if the server is killed."""


@dataclass(frozen=True, slots=True)
class Settings(Stored):
    trials: int
    """The number of trials of each task."""
    tasks: tuple[str, ...]
    """The ids of the selected tasks, in the suite's order."""
    agent_options: dict[str, Any] = field(default_factory=dict)
    """What was set for the agent's model, such as `temperature`."""
    user_options: dict[str, Any] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    """By role: a base URL's scheme, host and port, or a digest of a Python agent's module."""
    no_tools: bool = False

    @property
    def planned(self) -> int:
        return self.trials * len(self.tasks)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunInfo(Stored):
    """A run's `run.json`."""

    format_version: FormatVersion = 1
    name: str | None = None
    """What reports call the run, if not by its agent."""
    agent: str
    user: str
    seed: int
    behaviour_version: int = BEHAVIOUR_VERSION
    bundle_digest: str
    settings: Settings


@cache
def info_format() -> TypeAdapter[RunInfo]:
    return TypeAdapter(RunInfo)


@cache
def trial_format() -> TypeAdapter[Trial]:
    return TypeAdapter(Trial)


class TrialSet:
    """A set of (task id, trial number), at one bit for each."""

    def __init__(self) -> None:
        self._bits: defaultdict[str, int] = defaultdict(int)

    def add(self, task_id: str, trial: int) -> None:
        self._bits[task_id] |= 1 << trial

    def has(self, task_id: str, trial: int) -> bool:
        return bool(self._bits[task_id] >> trial & 1)


def add_usage(total: dict[str, Usage], more: dict[str, Usage]) -> None:
    for role, usage in more.items():
        total[role] = total.get(role, Usage()) + usage


class StoredRun:
    """A run's folder. Trials are streamed from the disk, so a run of any size can be read."""

    def __init__(self, path: Path, info: RunInfo) -> None:
        self.path = path
        self.info = info
        self._superseded: dict[str, Usage] | None = None

    def __repr__(self) -> str:
        return f"<StoredRun of {self.info.agent} in {self.path}>"

    @cached_property
    def suite(self) -> Suite:
        from taurec_dsl.core.bundle import bundle_digest, read_bundle

        folder = self.path / BUNDLE_FOLDER
        if not folder.exists():
            raise TaurecError(f"{folder} is missing; resume the run to write it again")
        suite = read_bundle(folder, share=True)
        if bundle_digest(suite) != self.info.bundle_digest:
            raise TaurecError(f"{folder} is not the bundle that this run was played on")
        if unknown := set(self.info.settings.tasks) - set(suite.task_ids):
            raise TaurecError(f"{self.path / INFO_FILE}: the bundle has no task `{min(unknown)}`")
        return suite

    def trial_in_play(self) -> Trial | None:
        file = self.path / IN_PLAY_FILE
        try:
            return decode_trial(file.read_bytes()) if file.exists() else None
        except ValidationError as error:
            raise TaurecError(f"{file} is damaged: {first_problem(error)}") from None

    def trials(self) -> Iterator[Trial]:
        """One record for each trial that has any: the scored one, else the latest errored one.

        The scored ones come first, in the order in which they ended.
        """
        scored = TrialSet()
        errored: dict[tuple[str, int], tuple[int, dict[str, Usage]]] = {}
        superseded: dict[str, Usage] = {}
        for number, offset, trial in read_records(self):
            key = (trial.task_id, trial.trial)
            if scored.has(*key):
                raise _damage(self, number, f"trial {key[1]} of `{key[0]}` was already scored")
            if trial.score is not None and not trial.score.is_coherent:
                what = f"the score of trial {key[1]} of `{key[0]}`"
                raise _damage(self, number, f"{what} contradicts its own parts")
            if key in errored:
                add_usage(superseded, errored.pop(key)[1])
            if trial.score is None:
                errored[key] = (offset, trial.usage)
            else:
                scored.add(*key)
                yield trial
        self._superseded = superseded
        if errored:
            with (self.path / TRIALS_FILE).open("rb") as file:
                for offset, _ in errored.values():
                    file.seek(offset)
                    yield decode_trial(file.readline())

    def superseded_usage(self) -> dict[str, Usage]:
        """By role, what was spent on errored records that `trials` leaves out.

        It costs nothing after `trials` has been read to its end.
        """
        if self._superseded is None:
            for _ in self.trials():
                pass
        return dict(self._superseded or {})


def read_records(run: StoredRun) -> Iterator[tuple[int, int, Trial]]:
    """Each record, with the number and the offset of its line."""
    if not (run.path / TRIALS_FILE).exists():
        return
    tasks, end = set(run.info.settings.tasks), 0
    with (run.path / TRIALS_FILE).open("rb", buffering=1 << 20) as file:
        for number, line in enumerate(file, 1):
            offset, end = end, end + len(line)
            if line.isspace():
                continue
            try:
                trial = decode_trial(line)
            except ValidationError as error:
                if is_torn(line):
                    return
                raise _damage(run, number, first_problem(error)) from None
            if trial.task_id not in tasks or not 0 <= trial.trial < run.info.settings.trials:
                what = f"trial {trial.trial} of `{trial.task_id}`"
                raise _damage(run, number, f"{what} is not among those of {INFO_FILE}")
            used = (value or 0 for usage in trial.usage.values() for value in astuple(usage))
            if not all(0 <= n < math.inf for n in (trial.seconds, *trial.reply_seconds, *used)):
                raise _damage(run, number, "a time, count or cost is negative or no number")
            yield number, offset, trial


def _damage(run: StoredRun, line: int, problem: str) -> TaurecError:
    return TaurecError(
        f"{run.path / TRIALS_FILE}:{line}: this line is damaged ({problem}); "
        "restore it, or delete it and resume the run"
    )


def is_run(path: str | PathLike[str]) -> bool:
    return (Path(path) / INFO_FILE).is_file()


def read_run(path: str | PathLike[str]) -> StoredRun:
    folder = Path(path)
    if not is_run(folder):
        why = f"it has no {INFO_FILE}" if folder.exists() else "there is no such folder"
        raise UsageError(f"{folder} is not a run: {why}")
    return StoredRun(folder, _read_info(folder / INFO_FILE))


def encode_record(record: RunInfo | Trial, indent: int | None = None) -> tuple[bytes, int]:
    """A record's JSON, and the oldest format that can hold it."""
    encoder = Encoder()
    return to_json(encoder.plain(record), indent=indent, inf_nan_mode="null"), encoder.format


def decode_trial(line: bytes) -> Trial:
    return trial_format().validate_json(line, strict=True)


def is_torn(line: bytes) -> bool:
    """Whether a line is the start of a record whose writer was stopped."""
    if line.endswith(b"\n") or b"\r" in line.rstrip():  # A writer puts no \r into a record.
        return False
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return True
    return False


def _read_info(file: Path) -> RunInfo:
    content = file.read_bytes()
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise TaurecError(f"{file} is damaged: it is not JSON ({error})") from None
    version = document.get("format_version") if isinstance(document, dict) else None
    if not isinstance(version, int):
        raise UsageError(f"{file.parent} is not a run: its {INFO_FILE} has no `format_version`")
    if version > NEWEST_FORMAT:
        raise TaurecError(
            f"{file}: the run has format version {version}, and this taurec reads up to "
            f"{NEWEST_FORMAT}; upgrade taurec"
        )
    try:
        info = info_format().validate_json(content, strict=True)
    except ValidationError as error:
        raise TaurecError(f"{file} is damaged: {first_problem(error)}") from None
    tasks = info.settings.tasks
    if info.settings.trials < 1 or not tasks or len(set(tasks)) < len(tasks):
        raise TaurecError(f"{file} is damaged: it needs at least one trial of distinct tasks")
    return info


def first_problem(error: ValidationError) -> str:
    problems = error.errors()
    # An event is tried as each type, and only the problems of its own type say anything.
    others = {p["loc"][:-1] for p in problems if p["loc"][-1:] == ("type",)}
    problem = next((p for p in problems if p["loc"][:-1] not in others), problems[0])
    place = ".".join(map(str, problem["loc"]))
    return f"`{place}`: {problem['msg']}" if place else problem["msg"]
