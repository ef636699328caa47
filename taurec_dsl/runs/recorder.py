"""Writing a run and its running totals, so that a kill or a full disk loses nothing."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from io import FileIO
from pathlib import Path
from typing import NamedTuple, cast

from filelock import FileLock, Timeout

from taurec_dsl.core.bundle import bundle_format, write_bundle
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.files import write_atomically
from taurec_dsl.core.stored import FormatVersion
from taurec_dsl.core.suite import Suite
from taurec_dsl.core.trace import Trial, Usage
from taurec_dsl.runs.store import (
    BUNDLE_FOLDER,
    IN_PLAY_FILE,
    INFO_FILE,
    TRIALS_FILE,
    RunInfo,
    StoredRun,
    TrialSet,
    add_usage,
    encode_record,
    is_run,
    read_run,
)
from taurec_dsl.runs.trial import Job

LOCK_FILE = ".run.lock"
_SECONDS_BETWEEN_SYNCS = 1.0


class RunIsLocked(UsageError):
    pass


@dataclass(slots=True)
class Tally:
    planned: int = 0
    scored: int = 0
    wins: int = 0
    crashes: int = 0
    errored: set[Job] = field(default_factory=set)
    """The trials whose latest record is errored."""
    done: TrialSet = field(default_factory=TrialSet)
    """The scored trials."""
    usage: dict[str, Usage] = field(default_factory=dict)
    """By role, over every record, since errored trials were paid for too."""

    def add(self, trial: Trial) -> None:
        job = (trial.task_id, trial.trial)
        add_usage(self.usage, trial.usage)
        if trial.score is None:
            self.errored.add(job)
        else:
            self.errored.discard(job)
            self.done.add(*job)
            self.scored += 1
            self.wins += trial.score.reward
            self.crashes += trial.trace.stop_reason == "agent_error"

    def unplayed(self, jobs: Iterable[Job]) -> Iterator[Job]:
        return (job for job in jobs if not self.done.has(*job))

    @property
    def cost(self) -> float | None:
        return sum(self.usage.values(), Usage()).cost

    def affords_another(self, limit: float | None, in_play: int) -> bool:
        """Whether a trial fits the cost limit, reckoning those in play at the mean cost."""
        if limit is None:
            return True
        if (spent := self.cost) is None or spent >= limit:
            return False
        return not in_play or (self.scored > 0 and spent * (1 + in_play / self.scored) < limit)


class Start(NamedTuple):
    """What a writer begins with, in a new run or an old one."""

    info: RunInfo
    tally: Tally
    caveats: tuple[str, ...] = ()
    other_code: str | None = None


class Recorder:
    """The one writer of a run."""

    def __init__(self, run: StoredRun, start: Start, file: FileIO) -> None:
        self.path = run.path
        self._info = run.info
        _, self.tally, self.caveats, self._other_code = start
        self._file = file
        self._size = file.seek(0, os.SEEK_END)
        self._synced = time.monotonic()
        if (held := run.trial_in_play()) and not self.tally.done.has(held.task_id, held.trial):
            self.append(held)
        self.let_go()

    def hold(self, trial: Trial) -> None:
        """Leave a record that the next writer appends, unless `settle` or `let_go` comes first."""
        write_atomically(self.path / IN_PLAY_FILE, self._encoded(trial))

    def settle(self, trial: Trial) -> None:
        if trial.score is None:
            self.let_go()  # First, or a kill between the two would turn an outage into a loss.
        self.append(trial)
        self.let_go()

    def let_go(self) -> None:
        (self.path / IN_PLAY_FILE).unlink(missing_ok=True)

    def append(self, trial: Trial) -> None:
        if self._other_code:
            trial = replace(trial, other_code=self._other_code)
        line = self._encoded(trial) + b"\n"
        try:
            self._file.seek(self._size)
            rest = memoryview(line)
            while rest:
                rest = rest[self._file.write(rest) :]
            # The system has the line now, which is enough for a kill; this is for a power cut.
            if time.monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
            self._size += len(line)
        except BaseException as error:
            with suppress(OSError):
                self._file.truncate(self._size)
            if not isinstance(error, OSError):
                raise
            raise UsageError(
                f"cannot write {self.path / TRIALS_FILE}: {error.strerror}. The trials stored so "
                "far are kept; make room, then resume the run"
            ) from error
        self.tally.add(trial)

    def _encoded(self, trial: Trial) -> bytes:
        """A trial's JSON. If it needs a newer format, `run.json` says so first."""
        content, version = encode_record(trial)
        if version > self._info.format_version:
            self._info = _in_format(self._info, version)
            _write_info(self.path, self._info)
        return content


def _in_format(info: RunInfo, *needed: int) -> RunInfo:
    version = max(info.format_version, encode_record(info)[1], *needed)
    return replace(info, format_version=cast(FormatVersion, version))


def _write_info(path: Path, info: RunInfo) -> None:
    write_atomically(path / INFO_FILE, encode_record(info, indent=2)[0] + b"\n")


@contextmanager
def open_recorder(path: Path, suite: Suite, info: RunInfo, wait: float = 0) -> Iterator[Recorder]:
    """Start a run at `path`, or continue the one that is there."""
    _refuse_other_content(path)
    path.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(path / LOCK_FILE).acquire(timeout=wait)
    except Timeout:
        raise RunIsLocked(
            f"another process is writing the run in {path}; wait for it, or choose another folder"
        ) from None
    with held:
        old = read_run(path) if is_run(path) else None
        start = Start(info, Tally())
        if old:
            from taurec_dsl.runs.resuming import resume

            start = resume(old, info, suite)
        run = StoredRun(path, _in_format(start.info, bundle_format(suite)))
        start.tally.planned = run.info.settings.planned
        if old is None or run.info != old.info:
            _write_info(path, run.info)
        _ensure_bundle(run, suite)
        (path / TRIALS_FILE).touch()
        with FileIO(path / TRIALS_FILE, "r+") as file:
            yield Recorder(run, start, file)
            os.fsync(file.fileno())


def _refuse_other_content(path: Path) -> None:
    if is_run(path):
        read_run(path)
    elif path.exists() and not (path.is_dir() and all(map(_is_left_over, path.iterdir()))):
        raise UsageError(f"{path} has content and is not a run; choose another path")


def _is_left_over(entry: Path) -> bool:
    """Whether a kill could have left this file before `run.json`, which is written first."""
    return entry.name == LOCK_FILE or entry.match(f".{INFO_FILE}.*.tmp")


def _ensure_bundle(run: StoredRun, suite: Suite) -> None:
    def share(source: bytes | Path, digest: str, target: Path) -> bool:
        from taurec_dsl.runs.linking import link_or_copy

        return link_or_copy(run.path, source, digest, target)

    try:
        _ = run.suite
    except TaurecError:
        write_bundle(suite, run.path / BUNDLE_FOLDER, share)
