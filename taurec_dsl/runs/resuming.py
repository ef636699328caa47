"""Whether a stored run may be continued, and as what."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from io import FileIO

from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.suite import Suite
from taurec_dsl.english.prose import counted, some
from taurec_dsl.runs.recorder import Start, Tally
from taurec_dsl.runs.store import BUNDLE_FOLDER, TRIALS_FILE, RunInfo, StoredRun, add_usage, is_torn
from taurec_dsl.runs.trial import UNFINISHED
from taurec_dsl.runs.watch import CRASHES_OF_A_FALSE_START

_BLOCK = 1 << 16


def resume(run: StoredRun, asked: RunInfo, suite: Suite) -> Start:
    """Ready a run's files for more trials. A run that is damaged or refused is left as it is."""
    start, is_cleared = _planned(run, asked, suite)
    if is_cleared:
        (run.path / TRIALS_FILE).unlink(missing_ok=True)
    elif (run.path / TRIALS_FILE).exists():
        with FileIO(run.path / TRIALS_FILE, "r+") as file:
            _mend_last_line(file)
    return start


def _planned(run: StoredRun, asked: RunInfo, suite: Suite) -> tuple[Start, bool]:
    """How a run would go on, and whether it must be cleared first. Nothing is written."""
    tally, has_ended_any = Tally(), run.trial_in_play() is not None
    for trial in run.trials():
        tally.add(trial)
        has_ended_any |= trial.score is not None or trial.error != UNFINISHED
    add_usage(tally.usage, run.superseded_usage())
    origins = asked.settings.origins
    moved = [
        role for role, was in run.info.settings.origins.items() if origins.get(role, was) != was
    ]
    code = origins["agent"] if "agent" in moved and origins["agent"].startswith("sha256:") else None
    if tally.scored == tally.crashes >= (1 if code else CRASHES_OF_A_FALSE_START):
        why = f"the agent raised in all of its {counted(tally.scored, 'trial')}"
        return Start(asked, Tally(), (f"Starting {run.path} afresh: {why}.",)), True
    try:
        info = _continued(run, asked, suite)
    except UsageError:
        if has_ended_any:
            raise
        return Start(asked, Tally()), True  # As after a mistyped model: nothing can be mixed up.
    if not tally.scored:
        return Start(replace(info, settings=replace(info.settings, origins=origins)), tally), False
    caveats = (
        f"warning: the {role}'s {'code' if role == 'agent' and code else 'server'} has changed "
        f"since the run began. Stored trials are not played again: if this is another {role}, "
        "choose another folder"
        for role in moved
    )
    return Start(info, tally, tuple(caveats), code), False


def _continued(run: StoredRun, asked: RunInfo, suite: Suite) -> RunInfo:
    """The run, grown to cover what is asked. Anything that would mix two experiments is refused."""
    changes = list(_setting_changes(run.info, asked))
    advice = "Choose another folder, or undo the change"
    if run.info.bundle_digest != asked.bundle_digest:
        try:
            edits = suite_changes(run.suite, suite)
        except TaurecError:
            edits = []
        changes += edits or ["the suite is not the same"]
        advice += f"; the suite as it was is in {run.path / BUNDLE_FOLDER}"
    if changes:
        listed = (f"  - {change}" for change in changes)
        raise UsageError(f"cannot resume the run in {run.path}:", *listed, f"{advice}.")
    before = run.info.settings
    tasks = {*before.tasks, *asked.settings.tasks}
    settings = replace(
        before,
        trials=max(before.trials, asked.settings.trials),
        tasks=tuple(task_id for task_id in suite.task_ids if task_id in tasks),
    )
    return replace(run.info, name=asked.name or run.info.name, settings=settings)


def _setting_changes(old: RunInfo, new: RunInfo) -> Iterator[str]:
    pairs: dict[str, tuple[object, object]] = {
        "the agent": (old.agent, new.agent),
        "the user": (old.user, new.user),
        "--no-tools": (old.settings.no_tools or None, new.settings.no_tools or None),
        "the seed": (old.seed, new.seed),
        "the name": (old.name or new.name, new.name or old.name),
        "the version of taurec's user and tools": (old.behaviour_version, new.behaviour_version),
    }
    for role, before, after in (
        ("agent", old.settings.agent_options, new.settings.agent_options),
        ("user", old.settings.user_options, new.settings.user_options),
    ):
        if before.get("prompt") != after.get("prompt"):
            yield f"the {role}'s prompt is not the same"
        for option in sorted({*before, *after} - {"prompt"}):
            what = f"the {role}'s {option.replace('_', ' ')}"
            pairs[what] = (before.get(option), after.get(option))
    for what, (was, now) in pairs.items():
        if was != now:
            yield f"{what} was {_shown(was)}, and is now {_shown(now)}"


def _shown(value: object) -> str:
    return "not set" if value is None else "set" if value is True else f"`{value}`"


def suite_changes(old: Suite, new: Suite) -> list[str]:
    """Every difference between two suites that a trial could show."""
    changes = [
        *_edits("task", {t.id: t for t in old.tasks}, {t.id: t for t in new.tasks}),
        *_edits("policy", old.world.policies, new.world.policies),
        *_edits("tool", old.world.tools, new.world.tools),
    ]
    if old.world.domain != new.world.domain:
        changes.append("the domain was edited")
    if old.world.conversation != new.world.conversation:
        changes.append("the conversation's limits were edited")
    if not changes and (*old.world.policies, *old.world.tools) != (
        *new.world.policies,
        *new.world.tools,
    ):
        changes.append("the policies or tools were put in another order")
    before, after = old.world.catalog, new.world.catalog
    if len(before) != len(after) or any(
        before.item(row) != after.item(row) for row in range(len(before))
    ):
        changes.append("the catalog was edited")
    return changes


def _edits(kind: str, old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    for verb, names in (
        ("edited", [name for name in old if name in new and old[name] != new[name]]),
        ("removed", [name for name in old if name not in new]),
        ("added", [name for name in new if name not in old]),
    ):
        if names:
            shown = some([f"{kind} `{name}`" for name in names])
            yield f"{shown} {'was' if len(names) == 1 else 'were'} {verb}"


def _mend_last_line(file: FileIO) -> None:
    """Drop a torn last line, or end a whole one that lacks its newline."""
    start = file.seek(0, os.SEEK_END)
    tail = b""
    while start and b"\n" not in tail:
        size = min(start, _BLOCK)
        start = file.seek(start - size)
        tail = file.read(size) + tail
    last = tail.rpartition(b"\n")[2]
    end = file.seek(0, os.SEEK_END)
    if last and is_torn(last):
        file.truncate(end - len(last))
    elif last:
        file.write(b"\n")
