"""What has been released keeps working. Add to these fixtures, but never change or remake them."""

import dataclasses
import inspect
import json
import re
import shutil

import pytest
from typer.main import get_command

import taurec_dsl
from taurec_dsl.cli import make_app
from taurec_dsl.core.bundle import bundle_format
from taurec_dsl.language.lint.manual import CODES
from tests.support import ROOT, taurec

DATA = ROOT / "tests" / "data"
FORMAT_1 = DATA / "format-1"
FORMAT_2 = DATA / "format-2"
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


NEW_WORDS = [
    "lowest",
    "highest",
    "item",
    "cue",
    "else",
    "after",
    "set",
    "drop",
    "offer",
    "messages",
]
# With `W` for such a word. The items a, b and c have -3, -1 and 2, and only b's flag is true.
OLD_MEANINGS = {
    "number": {
        "volunteer W in -5..-1": "ab",
        "volunteer W not in-2 ..-1": "ac",
        "volunteer W >-1": "c",
        "volunteer -1<=W and W in[-1,-3]": "b",
        "volunteer W is not empty\nhidden W<user.W": "a",
        "$W W == -1": "b",
    },
    "flag": {
        "volunteer W": "b",
        'volunteer W says "so"\nhint "no"': "b",
        "on_ask W hint \u200b$text": "b",
        "volunteer W and(W)or not(W)": "abc",
        "volunteer W # the rest\nvolunteer W == W": "b",
        "$W W": "b",
        "$W not W": "ac",
    },
    "define": {'volunteer W\nsays "so"': "b", "$W W or x == 2": "bc", "volunteer (W)": "b"},
}


@pytest.mark.parametrize("word", NEW_WORDS)
@pytest.mark.parametrize("kind", OLD_MEANINGS)
def test_the_words_of_later_additions_are_still_names(tmp_path, kind, word):
    number, flag = (
        word if kind == each else name for each, name in zip(OLD_MEANINGS, "xy", strict=False)
    )
    rows = f"id,{number},{flag}\na,-3,false\nb,-1,true\nc,2,false\n"
    (tmp_path / "c.csv").write_text(rows)
    source = f"""domain W {{ catalog "c.csv" }}
        tool W({flag}) {{ says "Tells."\ntells {flag} }}
        policy W {{ says "Check."\nmust call W({flag}: {flag}) }}
        persona W {{ fact W = -2 }}
        {"define W = y" * (kind == "define")}
    """
    for n, lines in enumerate(OLD_MEANINGS[kind]):
        source += f'task W for $n in [{n}], $W in [on_ask], $text in ["so"] {{\n'
        source += f"persona W\npolicies W\n{lines} }}\n"
    (tmp_path / "s.tau").write_text(source.replace("W", word))
    suite = taurec_dsl.load_suite(tmp_path)
    answers = ["".join(suite.answers(task_id)) for task_id in suite.task_ids]
    assert answers == list(OLD_MEANINGS[kind].values())
    assert bundle_format(suite) == 1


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


FIRST_EXAMPLES = (FORMAT_1 / "python-api.md").read_text(encoding="utf-8").split("```")[1::2]


@pytest.mark.parametrize("number", range(4))
def test_the_examples_of_the_first_release_still_run(number, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    code = FIRST_EXAMPLES[number].removeprefix("python")
    exec(code, {"__name__": "example"})
    promised = re.findall(r"^ *print\(.*\)  # (.*)$", code, re.M)
    assert promised and set(promised) <= set(capsys.readouterr().out.splitlines())


def test_sources_of_format_2_compile_to_the_same_bytes():
    assert (
        taurec("compile", FORMAT_2 / "sources", "-o", FORMAT_2 / "bundle", "--check").returncode
        == 0
    )


def test_a_bundle_of_format_2_opens_whole_and_runs(tmp_path):
    suite = taurec_dsl.load_suite(FORMAT_2 / "bundle")
    assert {task_id: suite.answers(task_id) for task_id in suite.task_ids} == {
        "two_tins": ["007"],
        "giving_way": ["b"],
        "change_of_mind": ["d"],
    }
    assert (bundle_format(suite), suite.world.conversation.questions) == (2, 3)
    assert suite.task("two_tins").constraints[1].cue == "Money is tight."
    assert suite.task("giving_way").constraints[1].fallback.text == "price <= 5"
    [event] = suite.task("change_of_mind").events
    assert (event.drops, event.sets[0].value) == (("strength",), 30)
    run = taurec_dsl.run_suite(suite, "oracle", output=tmp_path / "run", trials=1)
    assert [trial.score.reward for trial in run.trials()] == [1, 1, 1]


def test_a_run_of_format_2_opens_whole_and_scores_the_same(tmp_path):
    run = taurec_dsl.read_run(shutil.copytree(FORMAT_2 / "run", tmp_path / "run"))
    trials = list(run.trials())
    assert (run.info.format_version, len(trials)) == (2, 6)
    for trial in trials:
        assert taurec_dsl.score_trace(run.suite, trial.task_id, trial.trace) == trial.score
    said = [event for trial in trials for event in trial.trace.events if event.type == "user"]
    for key in ("asked", "hinted", "followed_up", "relaxed", "withdrawn", "stage"):
        assert any(getattr(message, key) for message in said), key
    [report] = taurec_dsl.report_runs(run)["runs"]
    assert (report["complete"], report["pass"]["1"]["value"]) == (True, 1)
