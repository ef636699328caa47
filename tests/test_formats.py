"""Stored formats can grow. Each test runs a copy of taurec whose types have a new field."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, fields

import pytest

from taurec_dsl import read_run, run_suite
from taurec_dsl.core.bundling import AnswerKey
from taurec_dsl.core.predicate import Condition, FieldRef
from taurec_dsl.core.stored import NEWEST_FORMAT, Encoder, Stored, format_1
from taurec_dsl.runs.store import RunInfo
from tests.support import ROOT

FORMAT_1 = ROOT / "tests" / "data" / "format-1"
ADDITIONS = [
    (
        "task.py",
        "    family: str | None = None\n",
        "    family: str | None = None\n    later: int = 0\n",
    ),
    (
        "trace.py",
        "    seconds: float = 0.0\n",
        "    seconds: float = 0.0\n    later: int = field(default=0, kw_only=True)\n",
    ),
]
PRELUDE = f"""
from dataclasses import replace
from pathlib import Path
from taurec_dsl import *
from taurec_dsl.core.bundle import write_bundle
from taurec_dsl.runs.recorder import open_recorder
suite = load_suite({str(FORMAT_1 / "sources")!r})
"""


@pytest.fixture(scope="module")
def later_release(tmp_path_factory):
    """Runs a program, in a folder, against the copy."""
    copy = tmp_path_factory.mktemp("later")
    for name in ("taurec_dsl", "grammar"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name, old, new in ADDITIONS:
        path = copy / "taurec_dsl" / "core" / name
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    def run(program, folder):
        environment = {**os.environ, "PYTHONPATH": str(copy)}
        subprocess.run(
            [sys.executable, "-c", PRELUDE + program], cwd=folder, env=environment, check=True
        )

    return run


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_new_field_at_its_default_changes_no_bundle_or_run(later_release, tmp_path):
    run_suite(FORMAT_1 / "sources", output=tmp_path / "run", trials=1)
    later_release(
        "assert suite.tasks[0].later == 0\n"
        "write_bundle(suite, Path('bundle'))\n"
        "run_suite(suite, output='run', trials=2)",
        tmp_path,
    )
    assert contents(tmp_path / "bundle") == contents(FORMAT_1 / "bundle")
    resumed = read_run(tmp_path / "run")
    assert len(list(resumed.trials())) == 6
    assert b"later" not in (tmp_path / "run" / "trials.jsonl").read_bytes()


def test_a_task_that_uses_a_new_field_makes_its_bundle_and_runs_format_2(later_release, tmp_path):
    later_release(
        "tasks = (replace(suite.tasks[0], later=7), *suite.tasks[1:])\n"
        "write_bundle(Suite(suite.world, tasks, suite.figures), Path('bundle'))\n"
        "run = run_suite('bundle', output='run', trials=1)\n"
        "assert [task.later for task in run.suite.tasks] == [7, 0, 0]",
        tmp_path,
    )
    assert json.loads((tmp_path / "bundle" / "manifest.json").read_bytes())["format"] == 2
    assert json.loads((tmp_path / "run" / "run.json").read_bytes())["format_version"] == 2


def test_a_trial_that_uses_a_new_field_makes_its_run_format_2_for_good(later_release, tmp_path):
    later_release(
        "played = run_suite(suite, 'abstain', output='played', trials=1)\n"
        "with open_recorder(Path('run'), suite, played.info) as recorder:\n"
        "    assert read_run('run').info.format_version == 1\n"
        "    recorder.append(replace(next(played.trials()), later=7))\n"
        "resumed = run_suite(suite, 'abstain', output='run', trials=1)\n"
        "assert [trial.later for trial in resumed.trials()] == [7, 0, 0]",
        tmp_path,
    )
    assert contents(tmp_path / "run" / "bundle") == contents(FORMAT_1 / "bundle")
    assert read_run(tmp_path / "run").info.format_version == 2


@dataclass
class Unreleased(Stored):
    kind: str = "new"


@pytest.mark.parametrize(
    ("value", "version", "written"),
    [
        (FieldRef("a"), 1, {"field": "a"}),
        (Unreleased(), 2, {"kind": "new"}),
        (
            Condition(FieldRef("a"), "near"),
            2,
            {"left": {"field": "a"}, "op": "near", "right": None},
        ),
    ],
)
def test_a_new_type_or_a_new_choice_needs_format_2(value, version, written):
    encoder = Encoder()
    assert (encoder.plain(value), encoder.format) == (written, version)


def test_what_can_be_written_can_be_read():
    assert {RunInfo, AnswerKey} <= {*Stored.__subclasses__()}
    ours = (kind for kind in Stored.__subclasses__() if kind.__module__.startswith("taurec_dsl"))
    keys = {kind.__name__: [field.name for field in fields(kind)] for kind in ours}
    assert keys == format_1()["keys"] or NEWEST_FORMAT > 1, "add 2 to FormatVersion"
    for name, released in format_1()["keys"].items():
        assert [key for key in keys[name] if key in released] == released
