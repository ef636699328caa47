import os
import signal
import subprocess
import sys

import pytest

from taurec_dsl.runs.play import Console
from taurec_dsl.runs.play.game import Game
from taurec_dsl.runs.players import Players
from tests.env.support import BASE, EVERY_TOOL, compiled, movies_domain
from tests.support import TAUREC, taurec

TASK = """task evening {
  about "You are tired."
  services "Netflix"
  volunteer genres contains "Comedy"
  on_ask runtime <= 100
  hidden rating >= 7
}"""
SUITE = compiled(movies_domain(f"services streaming_services\ntools {EVERY_TOOL}") + TASK)


def played(*lines, as_user=False, agent="careful", suite=SUITE):
    pending, shown = list(lines), []

    def read(prompt):
        if not pending:
            raise EOFError
        return pending.pop(0)

    Game(suite, "evening", Console(read, shown.append), as_user).play(Players(agent), 0)
    return "\n".join(shown)


@pytest.mark.parametrize(
    ("line", "shows"),
    [
        ("How long?", "a runtime of 100 or less"),
        ("/search goose patrol", "m03 | Goose Patrol"),
        ('/search_catalog {"query": "goose"}', "m03 | Goose Patrol"),
        ("/meta m01", "director: Odile Farrant"),
        ('/availability m03 Hulu, "Peacock"', "Hulu: true\n  Peacock: false"),
        ("/history", "history: (none)"),
        ("/filter runtime<=92; genres contains any Horror, Crime", "total: 1\n  m08"),
        ("/filter rating is not empty; offset 10", "total: 11\n  m12"),
        ("/filter short ones", "is not FIELD OPERATOR VALUE"),
        ("/meta m99", "error: no movie has the id"),
        ("/get", "could be /get_metadata or /get_user_history"),
        ("/fly", "there is no /fly"),
        ("/recommend", "/abstain recommends nothing"),
        ("/help", "/check_availability ITEM_ID SERVICES, …"),
    ],
)
def test_the_agents_commands(line, shows):
    output = played(line, "/recommend m01")
    assert shows in output and "Won: reward 1" in output


def test_nothing_withheld_is_shown_before_the_verdict():
    before, verdict = played("/recommend m03").split("Lost: reward 0")
    assert "rating" not in before and "tired" not in before
    assert '"Goose Patrol" breaks `rating >= 7` (hidden)' in verdict
    assert "runtime <= 100 (never stated)" in verdict
    assert 'Answers: "Paper Lanterns" (m01)' in verdict


@pytest.mark.parametrize(
    ("lines", "why"), [((), "away"), (["/quit"], "away"), (["/abstain"], "abst")]
)
def test_giving_up_loses(lines, why):
    assert why in played(*lines).split("Lost: reward 0")[1]


def test_as_the_user_enter_says_what_the_simulated_user_would():
    output = played(*[""] * 6, as_user=True)
    assert "You are tired." in output and "3. hidden" in output and "Won: reward 1" in output


def test_a_built_in_agent_understands_a_persons_own_words():
    output = played("a comedy, please", "100 minutes at most", "hm", *["no"] * 4, as_user=True)
    assert "(taken as: line 1)" in output and "(taken as: line 2)" in output
    assert "start your answer with yes or no" in output
    assert output.count("agent: How about") == 3 and "abstained" in output


def test_say_states_a_line_of_the_card():
    output = played("/say 9", "/say 1 2 3", as_user=True, agent="eager")
    assert 'agent: I recommend "Paper Lanterns".' in output


@pytest.fixture
def suite_path(tmp_path):
    (tmp_path / "suite.tau").write_text(BASE + TASK, encoding="utf-8")
    return tmp_path


def test_the_command_reads_piped_input(suite_path):
    lines = "How long? \x1b[2J\n/history\n/recommend m01\n"
    result = taurec("play", suite_path, "evening", input=lines, fresh=True)
    assert result.returncode == 0 and "\x1b" not in result.stdout
    assert "agent> /history" in result.stdout and "Won: reward 1" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["evenin"], "did you mean `evening`"), (["evening", "--agent", "eager"], "--as user")],
)
def test_wrong_usage(suite_path, arguments, message):
    result = taurec("play", suite_path, *arguments, input="")
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_with_the_verdict(suite_path):
    with subprocess.Popen(
        [*TAUREC, "play", str(suite_path), "evening"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env={**os.environ, "PYTHONUNBUFFERED": "1"},
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(line.startswith("user:") for line in process.stdout)
        process.send_signal(signal.SIGINT)
        rest = process.stdout.read()
    assert process.returncode == 0
    assert "walked away" in rest and "Traceback" not in rest


def test_a_person_is_shown_the_limits_or_the_cues():
    task = 'task evening {\non_ask runtime <= 100 cue "It is late."\n}'
    suite = compiled(f"{BASE}conversation {{ questions 2 }}\n{task}")
    assert "Rules:\n  - The user answers 2 questions" in played(suite=suite)
    assert "cue       It is late." in played(suite=suite, as_user=True)
