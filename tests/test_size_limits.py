"""Every refusal that guards size, under caps on memory and time; and the table of the limits."""

import io
import json
import re
from contextlib import nullcontext

import pytest
from openpyxl import Workbook

from taurec_dsl.authoring.hub import splits
from taurec_dsl.core import bundling, cache, conversation, spelling
from taurec_dsl.env import tool_arguments
from taurec_dsl.language import source
from taurec_dsl.language.catalog import cells
from taurec_dsl.language.catalog.formats import read_table
from taurec_dsl.runs import cluster, plan
from taurec_dsl.runs.agents import session
from taurec_dsl.runs.models import http, user
from taurec_dsl.tau_rec import files
from tests.capped import needs_caps, run_capped
from tests.support import CASES, ROOT

ROWS = {
    "a `.tau` file": [source.MAX_FILE_BYTES],
    "syntax errors": [source.MAX_SYNTAX_ERRORS],
    "nested brackets": [source.MAX_NESTING],
    "nested includes": [source.MAX_INCLUDE_DEPTH],
    "a predicate": [source.MAX_PREDICATE_TESTS, source.MAX_PREDICATE_DEPTH],
    "a task |": [source.MAX_CONSTRAINTS, source.MAX_EVENTS, source.MAX_SETS],
    "a family": [source.MAX_FAMILY_TASKS],
    "a suite": [source.MAX_SUITE_TASKS],
    "all tasks": [source.MAX_SUITE_TEXT],
    "a tool's name": [source.MAX_TOOL_NAME],
    "a wish": [],
    "unknown values": [spelling.MOST_GUESSES],
    "columns or keys": [cells.MAX_COLUMNS],
    "JSON, Parquet": [cells.MAX_SPARSE_CELLS, 1, cells.SPARSE_ONE_IN],
    "a whole number": [2, 53],
    "`--trials`": [plan.MAX_TRIALS],
    "`--concurrency`": [plan.MAX_CONCURRENCY],
    "`--cluster": [cluster._MOST_LOCAL_WORKERS],
    "tool calls": [conversation.MAX_TOOL_CALLS],
    "a call of": [tool_arguments.MAX_FILTERS, tool_arguments.MAX_VALUES],
    "a session's calls and messages that": [session._MOST_WAITING],
    "a session's calls and messages after": [session._MOST_AFTER_THE_END],
    "a model's HTTP reply": [http.MAX_REPLY_BYTES],
    "a message that": [user.LONGEST_READ],
    "a task's answers": [bundling.MOST_ANSWERS],
    "a split's name": [splits._MOST_BYTES],
    "a count of trials": [files.MAX_TRIALS],
    "the cache": [cache.MAX_BYTES, cache.MAX_ENTRIES],
}
UNITS = {"": 1, " MB": 10**6, " GB": 10**9}


def test_the_table_has_the_figures_of_the_code():
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (?!\*\*|What)(.*)", page, re.M)
    for row, (start, limits) in zip(rows, ROWS.items(), strict=True):
        figures = re.findall(r"(\d[\d,]*)( [MG]B)?", row.split(" | ")[1])
        assert row.startswith(start)
        assert [int(n.replace(",", "")) * UNITS[unit] for n, unit in figures] == limits, row


def task(*lines, header="t"):
    return f"task {header} {{\n  volunteer runtime <= 100\n" + "\n".join(lines) + "\n}\n"


def family(*lines, name="f", size=100):
    values = list(range(size))
    return task(*lines, header=f"{name} for $a in {values}, $b in {values}")


def doubling(count, first="runtime > 1"):
    chain = (f"define d{n + 1} = d{n} and d{n}\n" for n in range(count))
    return f"define d0 = {first}\n{''.join(chain)}{task(f'volunteer d{count}')}"


LONG = "word " * 40_000
TOO_MUCH_TEXT = "written out, the tasks have more than 200,000,000 characters"
SOURCES = {
    "file": (lambda: "#" * source.MAX_FILE_BYTES, "larger than 20 MB"),
    "syntax": (lambda: "task {\n}\n" * 50_000, "after 100 syntax errors"),
    "brackets": (lambda: task("volunteer " + "(" * 100_000), "more than 32 levels"),
    "not": (lambda: task("volunteer " + "not " * 100_000 + "sponsored"), "more than 32 levels"),
    "includes": (lambda: 'include "chain/0.tau"\n', "nested more than 32 deep"),
    "tests": (lambda: doubling(60), "more than 2,000 tests"),
    "levels": (lambda: task("volunteer runtime" + " + 1" * 1_500 + " > 2"), "64 levels"),
    "constraints": (lambda: task(*["volunteer runtime > 1"] * 300), "at most 200 constraints"),
    "events": (lambda: task(*['after 1 message { says "Hm." }'] * 50), "at most 20 events"),
    "sets": (
        lambda: task("after 1 offer {", *["set runtime = 1 where sponsored"] * 150, "}"),
        "at most 100 `set` lines",
    ),
    "family": (
        lambda: task(header="f for " + ", ".join(f"$p{n} in [1, 2]" for n in range(60))),
        "family `f` makes more than 10,000 tasks",
    ),
    "suite": (
        lambda: "".join(family(name=f"f{n}") for n in range(21)),
        "more than 200,000 tasks",
    ),
    "text in a family": (lambda: family(f'about "{LONG} ${{a}}"'), TOO_MUCH_TEXT),
    "text in a parameter": (
        lambda: task('about "' + "${a}" * 50_000 + '"', header=f'f for $a in ["{LONG}"]'),
        TOO_MUCH_TEXT,
    ),
    "text in a persona": (
        lambda: f'persona p {{ about "{LONG}" }}\n' + family("persona p"),
        TOO_MUCH_TEXT,
    ),
    "text in a define": (lambda: doubling(10, f'title != "{LONG * 5}"'), TOO_MUCH_TEXT),
    "tool": (
        lambda: f'tool {"t" * 65}(runtime) {{\n says "Hm."\n tells runtime > 1\n}}\n{task()}',
        "up to 64 ASCII",
    ),
    "wish": (
        lambda: f"wish w: runtime > $a and runtime < $b {{}}\n{task()}",
        "at most one parameter",
    ),
}


def json_lines(items):
    return "".join(json.dumps(item) + "\n" for item in items)


def sparse(count):
    return ({"id": f"a{n}", f"k{n % 1_900}": n} for n in range(count))


TOO_SPARSE = "more than 20,000,000 cells, and fewer than 1 in 20 has a value"
CATALOGS = {
    "columns.csv": (
        lambda: ("id," + ",".join(f"c{n}" for n in range(5_000)) + "\n") * 2,
        "more than 2,000 columns",
    ),
    "keys.jsonl": (
        lambda: json_lines({"id": n, f"k{n}": 1} for n in range(5_000)),
        "more than 2,000 different keys",
    ),
    "sparse.jsonl": (lambda: json_lines(sparse(60_000)), TOO_SPARSE),
    "sparse at the end.jsonl": (
        lambda: '{"id": 1}\n' * 150_000 + json_lines([dict.fromkeys(map(str, range(1_900)), 1)]),
        TOO_SPARSE,
    ),
    "nested.json": (lambda: '[{"id": ' + "[" * 100_000, "nested too deeply"),
    "digits.json": (lambda: '[{"id": ' + "9" * 100_000 + "}]", "too long a number"),
    "inexact.csv": (lambda: f"id,runtime\na,{2**53 + 1}\n", str(2**53 + 1)),
}

AGENTS = """
from taurec_dsl import Reply, ToolCall, session_agent

def calling(*calls):
    return lambda briefing: lambda observation: Reply(calls=calls)

def filtering(filters):
    return calling(ToolCall("filter_catalog", {"filters": filters}), ToolCall("recommend"))

calls = calling(*[ToolCall("get_metadata", {"item_id": "m01"})] * 20_000)
filters = filtering([{"field": "runtime", "operator": ">", "value": 1}] * 5_000)
values = filtering([{"field": "runtime", "operator": "in", "value": [*range(5_000)]}])

@session_agent
async def endless(session):
    while True:
        await session.call("recommend")
"""
IN_A_TRIAL = {
    "calls": '"stop_reason":"tool_limit"',
    "filters": "give at most 50 filters",
    "values": "give at most 100 values",
}
FLAGS = {
    "trials": (["run", "plain.tau", "--trials", 10**12], "from 1 to 1,000,000"),
    "concurrency": (["run", "plain.tau", "--concurrency", 10**12], "from 1 to 10,000"),
    "workers": (["run", "plain.tau", "--cluster", "local:257"], "from 1 to 256 workers"),
    "count": (["generate", "plain.tau", "--count", 10**12, "-o", "g.tau"], "from 1 to 200,000"),
    "results": (["report", "results.json"], "from 0 to 100,000"),
    "split": (["export", "split.tau", "--to", "hub", "-o", "hub"], "more than 64 bytes"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("limits")


@pytest.fixture(scope="module")
def outcomes(folder):
    catalog = (CASES / "movies.json").as_posix()
    base = f'domain movies {{\n  catalog "{catalog}"\n  tools get_metadata, filter_catalog\n}}\n'
    texts = {
        "plain.tau": base + task(),
        "split.tau": base + task(f'label split = "{"s" * 65}"'),
        "results.json": json.dumps({"t": {"n": 10**12, "c": 1}}),
        "agents.py": AGENTS,
        **{f"chain/{n}.tau": f'include "{n + 1}.tau"\n' for n in range(40)},
        **{f"{name}.tau": base + make() for name, (make, _) in SOURCES.items()},
        **{name: make() for name, (make, _) in CATALOGS.items()},
        **{f"{name}.tau": f'domain d {{ catalog "{name}" }}\n{task()}' for name in CATALOGS},
    }
    (folder / "chain").mkdir()
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    commands = {name: ["check", f"{name}.tau"] for name in (*SOURCES, *CATALOGS)}
    for name in (*IN_A_TRIAL, "endless"):
        agent = f"agents:{name}"
        commands[name] = ["run", "plain.tau", "--trials", 1, "--agent", agent, "-o", f"run-{name}"]
    return run_capped(commands | {name: words for name, (words, _) in FLAGS.items()}, folder)


@needs_caps
@pytest.mark.parametrize("name", [*SOURCES, *CATALOGS])
def test_too_large_a_source_or_catalog_is_refused_at_its_place(outcomes, name):
    code, (_, cause) = ("limit", SOURCES[name]) if name in SOURCES else ("catalog", CATALOGS[name])
    status, output = outcomes[name]
    assert status == 1
    assert re.search(rf"error\[{code}\]: .*{re.escape(cause)}.*\n +--> .*\.tau:\d+:\d+", output)


@needs_caps
@pytest.mark.parametrize("name", FLAGS)
def test_too_large_a_figure_or_name_is_refused(outcomes, name):
    assert outcomes[name].status
    assert FLAGS[name][1] in outcomes[name].output


@needs_caps
@pytest.mark.parametrize("name", IN_A_TRIAL)
def test_too_much_in_a_reply_is_refused_within_the_trial(outcomes, folder, name):
    assert outcomes[name].status == 0
    assert IN_A_TRIAL[name] in (folder / f"run-{name}" / "trials.jsonl").read_text("utf-8")


@needs_caps
def test_a_session_that_goes_on_after_the_end_is_stopped(outcomes, folder):
    assert outcomes["endless"].status == 0
    assert '"abstained"' in (folder / "run-endless" / "trials.jsonl").read_text("utf-8")


@pytest.mark.parametrize("filled", [1, 2])
def test_a_sparse_workbook_is_refused_and_a_fuller_one_is_read(filled, monkeypatch):
    monkeypatch.setattr(cells, "MAX_SPARSE_CELLS", 1_000)
    book, content = Workbook(), io.BytesIO()
    book.active.append(["id", *(f"c{n}" for n in range(30))])
    for row in range(50):
        book.active.append([f"a{row}", row][:filled])
    book.save(content)
    with (
        pytest.raises(cells.UnreadableCatalog, match="by row 51") if filled == 1 else nullcontext()
    ):
        assert len(read_table(content.getvalue(), ".xlsx", None, None).rows) == 50
