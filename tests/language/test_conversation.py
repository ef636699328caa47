"""The `conversation` block, `cue` and `must confirm` in sources and bundles."""

import json

import pytest

from taurec_dsl import compile_suite, load_suite
from taurec_dsl.core.conversation import Conversation
from taurec_dsl.language.analysis import analyze
from taurec_dsl.language.syntax.formatter import format_source
from tests.env.support import task_of
from tests.support import taurec

SOURCE = """conversation {
  questions 4  # Enough for two cues.
  open 0
  refusals vague
  patience 2
  turns 12
  calls 40
  marks
}

policy sure {
  says "Get a yes."
  must confirm
}

task night {
  on_ask runtime <= 100 cue "It's a school night."
  hidden rating >= 6.8
    hint "I've heard that it isn't very good, and I have sat through enough bad ones this year."
    cue "No duds."
}
"""
TASK = "\ntask t { volunteer runtime <= 100 }"


def test_it_goes_through_the_formatter_and_a_bundle(write_suite, tmp_path):
    assert (
        format_source(SOURCE.replace("\n  ", "\n").replace("conversation {", "conversation{"))
        == SOURCE
    )
    compiled = compile_suite(write_suite(SOURCE), tmp_path / "bundle")
    stored = load_suite(tmp_path / "bundle")
    assert stored.world.conversation == Conversation(4, 0, "vague", 2, 12, 40, True)
    assert (stored.tasks, stored.world.policies) == (compiled.tasks, compiled.world.policies)
    [task] = stored.tasks
    assert (task.patience, task.turns, task.constraints[1].cue) == (2, 12, "No duds.")
    assert json.loads((tmp_path / "bundle" / "manifest.json").read_bytes())["format"] == 2


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("conversation { marks }\nconversation { open 1 }" + TASK, "duplicate-name", "a second"),
        ("conversation {\nopen 1\nopen 2\n}" + TASK, "duplicate-name", "twice"),
        ("conversation { questions -1 }" + TASK, "type-mismatch", "from 0 up"),
        ("conversation { calls 0 }" + TASK, "type-mismatch", "from 1 up"),
        ('conversation { turns "many" }' + TASK, "type-mismatch", "number"),
        ("conversation { questions three }" + TASK, "syntax", "in digits"),
        ("conversation { refusals rude }" + TASK, "syntax", "vague"),
        ("conversation { question 4 }" + TASK, "syntax", "questions"),
        ("conversation { turns 9 }\ntask t { turns 5 }", "duplicate-name", "every task"),
        ("task t { questions 4 }", "syntax", "conversation"),
        ('task t { volunteer runtime < 99 cue "Hm." }', "type-mismatch", "volunteered"),
    ],
)
def test_a_mistake_is_named(source, code, words, write_suite):
    [error] = analyze(write_suite(source)).errors
    assert error.code == code and words in " ".join([error.message, *error.help])


def test_a_task_keeps_the_limits_that_the_block_leaves_out(write_suite):
    [task] = load_suite(write_suite("conversation { turns 9 }\ntask t { patience 1 }")).tasks
    assert (task.turns, task.patience) == (9, 1)


def test_the_new_words_are_not_reserved():
    names = ["cue", "open", "calls", "marks", "questions", "conversation", "confirm", "vague"]
    head = 'domain conversation {\ncatalog "items.json"\n}\ndefine refusals = (\nconversation > 0)'
    lines = [f'on_ask {name} > 0 and open < {name} cue "Hm."' for name in names]
    _, task = task_of(
        "; ".join([*lines, "hidden refusals"]), head, [{"id": "a", **dict.fromkeys(names, 1)}]
    )
    assert len(task.constraints) == 9


def test_tau_recs_format_cannot_hold_the_block(write_suite, tmp_path):
    result = taurec("export", write_suite("conversation { open 0 }" + TASK), "-o", tmp_path / "out")
    assert result.returncode == 1 and "no `conversation` block" in result.stderr
