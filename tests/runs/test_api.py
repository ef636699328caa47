import asyncio
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import taurec_dsl
from taurec_dsl import TaurecError, compile_suite, read_run, run_suite, score_trace
from taurec_dsl.cli import make_app
from taurec_dsl.core.background import Background
from tests.runs.helpers import picks_m01, scored_jobs
from tests.support import CASES, ROOT

PAGES = [ROOT / "docs" / name for name in ("python-api.md", "running.md", "formats.md")]
EXAMPLES = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    )
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_runs_as_it_stands(name, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(compile(EXAMPLES[name], name, "exec"), {"__name__": "example"})
    printed = capsys.readouterr().out.splitlines()
    promised = re.findall(r"^ *print\(.*\)  # (.*)$", EXAMPLES[name], re.M)
    assert [line for line in promised if line not in printed] == []


def test_the_example_agent_plays_without_a_fault(suite, out, tmp_path):
    (tmp_path / "my_agent.py").write_text(EXAMPLES["running.md-0"], encoding="utf-8")
    run = run_suite(suite, "my_agent:FirstResult", output=out, trials=1)
    assert {trial.trace.stop_reason for trial in run.trials()} == {"recommended"}


def test_every_public_name_loads_and_is_documented():
    page = PAGES[0].read_text(encoding="utf-8")
    for name in taurec_dsl.__all__:
        assert getattr(taurec_dsl, name).__name__ == name
        assert f"`{name}" in page
    with pytest.raises(AttributeError):
        _ = taurec_dsl.play_run


def test_importing_the_package_or_an_agents_types_loads_nothing_heavy():
    code = "import sys; from taurec_dsl import Reply, Outage; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "lark", "asyncio", "taurec_dsl.api"} & set(modules)


@pytest.mark.parametrize(
    ("extra", "library", "module", "command"),
    [
        ("cluster", "distributed", "runs.cluster", ["run", "--cluster", "local:1"]),
        ("mcp", "mcp", "runs.mcp_server", ["serve"]),
    ],
)
def test_a_missing_extra_is_named(bundle, out, monkeypatch, extra, library, module, command):
    monkeypatch.delitem(sys.modules, f"taurec_dsl.{module}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    error = CliRunner().invoke(make_app(), [*command, str(bundle), "-o", str(out)]).exception
    assert isinstance(error, TaurecError) and f"needs the extra `{extra}`" in str(error)
    assert not out.exists()


async def test_a_run_works_inside_a_running_loop(suite, out):
    run_suite(suite, picks_m01, output=out, trials=1)
    assert len(scored_jobs(out)) == 3


def test_a_background_coroutine_tidies_up_when_cancelled():
    tidied = []

    async def endless():
        try:
            await asyncio.Event().wait()
        finally:
            tidied.append(True)

    background = Background(endless())
    asyncio.run_coroutine_threadsafe(asyncio.sleep(0), background.loop).result()
    background.cancel()
    with pytest.raises(asyncio.CancelledError):
        background.result()
    assert tidied


@pytest.mark.parametrize("agent", ["careful", "eager", lambda _: lambda _: None])
def test_scoring_a_stored_run_again_gives_its_scores(suite, out, agent):
    run_suite(suite, agent, output=out)
    run = read_run(out)
    scores = [(score_trace(run.suite, t.task_id, t.trace), t.score) for t in run.trials()]
    assert len(scores) == 12 and all(again == stored for again, stored in scores)


def test_compiling_a_suite_with_errors_raises_and_writes_nothing(out):
    with pytest.raises(TaurecError, match="unknown-field"):
        compile_suite(CASES / "mistakes" / "misspelt_field.tau", out)
    assert not out.exists()
