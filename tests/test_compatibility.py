"""What has been released keeps working. Add to these fixtures, but never change or remake them."""

import dataclasses
import inspect
import json
import shutil

import pytest
from typer.main import get_command

import taurec_dsl
from taurec_dsl.cli import make_app
from taurec_dsl.language.lint.manual import CODES
from tests.support import ROOT

DATA = ROOT / "tests" / "data"
FORMAT_1 = DATA / "format-1"
SHIPPED = ROOT / "tasks_src"


def public_surface():
    for name in taurec_dsl.__all__:
        thing = getattr(taurec_dsl, name)
        if inspect.isfunction(thing):
            parameters = inspect.signature(thing).parameters.values()
            bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
            yield f"api {name}{inspect.Signature(bare)}"
        elif dataclasses.is_dataclass(thing) and name not in ("Suite", "Diagnostic"):
            yield f"api {name}({', '.join(field.name for field in dataclasses.fields(thing))})"
        else:
            yield f"api {name}"
    for name, command in get_command(make_app()).commands.items():
        flags = [flag for parameter in command.params for flag in parameter.opts]
        yield f"command {name} {' '.join(flags)}".rstrip()
    yield from (f"code {code}" for code in CODES)


def test_the_public_names_and_flags_are_pinned():
    assert list(public_surface()) == (DATA / "public-surface.txt").read_text().splitlines()


DIGESTS = {
    FORMAT_1 / "sources": "719cd51323b500f0b6ca9b16ba45d03561210f24b3e4012d2d5b39c160280383",
    SHIPPED / "movies": "c9b17dfba41413edd41dbbc757b4c1281be7c04514d04f44d162a4c479b5c2bd",
    SHIPPED / "restaurants": "a2329979537f684db1434e71cb9c48136489f549654af96290ea644180c30653",
}


@pytest.mark.parametrize("sources", DIGESTS, ids=lambda path: path.name)
def test_sources_of_the_first_release_compile_to_the_same_bytes(sources, tmp_path):
    """Another digest would fail users' `compile --check`, and refuse their resumes."""
    taurec_dsl.compile_suite(sources, tmp_path / "bundle")
    manifest = json.loads((tmp_path / "bundle" / "manifest.json").read_bytes())
    assert (manifest["format"], manifest["digest"]) == (1, DIGESTS[sources])


def test_sources_of_the_first_release_mean_the_same():
    compiled, stored = (taurec_dsl.load_suite(FORMAT_1 / name) for name in ("sources", "bundle"))
    assert compiled.task_ids == stored.task_ids
    assert [compiled.answers(t) for t in compiled.task_ids] == [
        stored.answers(t) for t in stored.task_ids
    ]


def test_a_bundle_of_format_1_opens_whole_and_runs(tmp_path):
    suite = taurec_dsl.load_suite(FORMAT_1 / "bundle")
    assert {task_id: suite.answers(task_id) for task_id in suite.task_ids} == {
        "tea_on_ask": ["007"],
        "tea_hidden": ["007"],
        "no such tea": [],
    }
    task = suite.task("tea_hidden")
    assert (task.turns, task.patience, task.labels["area"]) == (9, 2, "tea")
    assert task.constraints[1].hint == "Too dear for me."
    assert [(seen.id, seen.rating) for seen in task.persona.history] == [("b", 7.5)]
    run = taurec_dsl.run_suite(suite, "oracle", output=tmp_path / "run", trials=1)
    assert [trial.score.reward for trial in run.trials()] == [1, 1, 1]


def test_a_run_of_format_1_opens_whole_and_scores_the_same(tmp_path):
    run = taurec_dsl.read_run(shutil.copytree(FORMAT_1 / "run", tmp_path / "run"))
    trials = list(run.trials())
    scored = [trial for trial in trials if trial.score]
    assert (len(trials), len(scored)) == (6, 5)
    for trial in scored:
        again = taurec_dsl.score_trace(run.suite, trial.task_id, trial.trace)
        assert (again.reward, again.violations) == (trial.score.reward, trial.score.violations)
    [report] = taurec_dsl.report_runs(run)["runs"]
    assert (report["complete"], report["trials"], report["errored"]) == (False, 5, 1)
    assert report["pass"]["1"]["value"] == pytest.approx((1 + 0.5 + 1) / 3)
    assert report["behaviour"]["usage"]["agent"]["requests"] > 0
    assert "incomplete" in taurec_dsl.render_report(run, format="html")
