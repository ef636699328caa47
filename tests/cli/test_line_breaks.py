"""Users' text starts no line of its own in any command's output, since CI logs obey some lines."""

import json
import re
import shutil

import pytest

from taurec_dsl.core.text import terminal_text
from tests.capped import needs_caps, run_capped
from tests.support import CASES, ROOT, taurec

pytestmark = needs_caps

BREAKS = "§\nown\rown\u2028own\x85own\x1b[2J"
"""If a break is obeyed, `§` ends a line or a table's cell."""
FILE = "f§\nown\x1b[2J"
TASK = f"::error t{BREAKS}"


def literal(text):
    return json.dumps(text + BREAKS)


def suite(bound=100):
    return f"""
domain movies {{
  catalog "movies.json"
  noun {literal("movie")}
  version {literal("1")}
  services streaming_services
  field runtime: number unit {literal("minutes")} called {literal("length")}
}}
policy candid {{
  says {literal("Be candid.")}
  must say {literal("candid")}
}}
task {json.dumps(TASK)} {{
  about {literal("You are tired.")}
  user_id {literal("u")}
  label mood = {literal("tired")}
  volunteer runtime <= {bound} says {literal("short")}
  on_ask director != \"\"\"Anselm§\nown\"\"\" cue {literal("Hm.")}
  hidden rating >= 6.5 hint {literal("Poor.")}
  volunteer highest vote_count
  after 1 message {{ says {literal("Hurry.")} }}
}}
"""


AGENT = """
def talker(briefing):
    return lambda observation: "Hello.\\n::error"

def crasher(briefing):
    raise ValueError("no\\n::error")
"""
S, OTHER, BAD, RUN, LOST = (f"{name}{FILE}" for name in ("suite", "other", "bad", "run", "lost"))
COMMANDS = {
    "init": (0, ["init", f"new{FILE}", "--catalog", f"few{FILE}.json"]),
    "init, no catalog": (2, ["init", "new", "--catalog", f"{FILE}.csv"]),
    "check": (0, ["check", S]),
    "check, errors": (1, ["check", BAD]),
    "explain": (0, ["explain", S, TASK]),
    "explain, no task": (2, ["explain", S, f"{TASK}x"]),
    "rule": (2, ["rule", FILE]),
    "audit": (0, ["audit", S]),
    "diff": (1, ["diff", S, OTHER]),
    "fmt": (1, ["fmt", "--check", S]),
    "generate": (0, ["generate", S, "--count", 1, "-o", f"more{FILE}.tau"]),
    "compile": (0, ["compile", S, "-o", f"bundle{FILE}"]),
    "compile, errors": (1, ["compile", BAD, "-o", "bundle"]),
    "run": (0, ["run", S, "--trials", 1, "--agent", "oracle", "-o", RUN]),
    "run, lost": (0, ["run", S, "--trials", 1, "--agent", "abstain", "-o", LOST]),
    "run, crashes": (1, ["run", S, "--trials", 12, "--agent", "agents:crasher", "-o", "crashed"]),
    "run, estimate": (0, ["run", S, "--estimate", "-o", f"sample{FILE}"]),
    "resume": (2, ["run", OTHER, "--trials", 1, "--agent", "oracle", "-o", RUN]),
    "play": (0, ["play", S, TASK]),
    "play as user": (0, ["play", S, TASK, "--as", "user", "--agent", "agents:talker"]),
    "score": (0, ["score", OTHER, RUN]),
    "report": (0, ["report", RUN, LOST]),
    "report, gate": (1, ["report", LOST, "--fail-under", 1]),
    "report, file": (0, ["report", RUN, "-o", f"{FILE}.md"]),
    "report, markdown": (0, ["report", RUN, LOST, "--format", "markdown"]),
    "report, csv": (0, ["report", RUN, "--format", "csv"]),
    "report, junit": (0, ["report", LOST, "--format", "junit"]),
    "verify": (1, ["verify", RUN, "--suite", OTHER]),
    "export": (1, ["export", S, "-o", "theirs"]),
    "export, hub": (0, ["export", S, "--to", "hub", "--no-audit", "-o", f"hub{FILE}"]),
    "export, chat": (0, ["export", RUN, "--to", "chat", "-o", f"{FILE}.jsonl"]),
    "import": (1, ["import", f"theirs{FILE}", "-o", "ours"]),
    "missing file": (2, ["check", FILE]),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("breaks")
    items = json.loads((CASES / "movies.json").read_text(encoding="utf-8"))
    for item in items:
        item.update({key: item[key] + BREAKS for key in ("id", "title", "overview")})
    for name, text in {S: suite(), OTHER: suite(200), BAD: suite(1)}.items():
        (folder / name).mkdir()
        (folder / name / "movies.json").write_text(json.dumps(items))
        (folder / name / f"{FILE}.tau").write_text(text)
    few = [{"name": item["title"], f"heading{BREAKS}": 1} for item in items]
    (folder / f"few{FILE}.json").write_text(json.dumps(few))
    (folder / f"theirs{FILE}" / "tasks").mkdir(parents=True)
    shutil.copy(folder / S / "movies.json", folder / f"theirs{FILE}" / "catalog.json")
    (folder / f"theirs{FILE}" / "tasks" / f"{FILE}.json").write_text("{")
    (folder / "agents.py").write_text(AGENT)
    typed = "/help\n/search lanterns\nHow long?\n/abstain\n"
    return run_capped({name: words for name, (_, words) in COMMANDS.items()}, folder, typed=typed)


@pytest.mark.parametrize("name", COMMANDS)
def test_users_text_stays_on_its_line(outcomes, name):
    status, output = outcomes[name]
    assert status == COMMANDS[name][0], output
    assert "§" in output
    assert not re.search("[\r\u2028\x85\x1b]", output)
    output = re.sub(r"(?m)^ *\d+ \| .*", "", output)  # A diagnostic shows the source's own lines.
    assert not re.search(r"§ *$|§  |^\s*::\w", output, re.M), output


def test_a_line_cannot_start_as_a_command_to_a_ci_log():
    lines = ["::error a", "  ::warning", "b\n::error", " ::: file", "c::d"]
    shown = ["\\u003a:error a", "  \\u003a:warning", "b\\n::error", " ::: file", "c::d"]
    assert terminal_text(lines).split("\n") == shown


def test_an_agents_import_error_keeps_its_own_lines(tmp_path):
    (tmp_path / "bad.py").write_text('raise ImportError("Missing.\\n  pip install x\\n::error")')
    result = taurec("run", ROOT / "compiled" / "movies", "--agent", "bad:x", cwd=tmp_path)
    assert "Missing.\n  pip install x\n\\u003a:error" in result.stderr
