"""A cached analysis is the uncached one, and does only the work that an edit calls for."""

import re
import shutil
from random import Random

import pytest

from taurec_dsl.core.bundle import bundle_digest
from taurec_dsl.language.analysis import Analyzer, analyze
from taurec_dsl.language.diagnostic import render_text
from taurec_dsl.language.lint import linter
from taurec_dsl.language.syntax import parser
from tests.support import CASES, taurec

FILES = {
    "domain.tau": """domain movies {
  catalog "movies.json"
  noun "movie"
  services streaming_services
  field runtime: number unit "minutes"
}
""",
    "shared.tau": """define short = runtime <= 100 says "under 100 minutes"

define spare = rating > 6

wish brief: runtime <= $n {
  values 100, 120
  says "at most ${n} minutes"
}

policy fresh {
  says "Pick nothing that the user has seen."
  require id not in user.history
}

policy bedtime {
  says "Respect the user's limit."
  when user.limit is not empty
  require runtime <= 130
}

persona ana {
  about "No Horror for you, and 120 minutes at most."
  history "m01"
}

persona ben {
  services "Netflix"
  fact limit = 100
}
""",
    "tasks.tau": """task comedy {
  persona ana
  volunteer genres contains "Comedy"
  on_ask short
}

task calm for $tag in [on_ask, hidden], $n in [120, 140] {
  persona ana
  $tag runtime <= $n
  hidden genres excludes "Horror"
  label size = "up to ${n}"
}

task drama {
  persona ben
  volunteer genres contains "Drama"
  volunteer runtime not in 140..100
  allow lottery "luck will do"
}

task twin {
  volunteer genres contains "Comedy"
  on_ask runtime <= 100.0
}

task sized {
  fact most = 120
  volunteer runtime <= user.most
  policies fresh
}
""",
    "more.tau": """task again {
  on_ask 100 >= runtime
  volunteer genres contains "comedy"
}

task borrowed {
  volunteer runtime <= user.most
}

task changing {
  volunteer highest rating
  after 1 offer {
    set rating = 1 where id == "m01"
  }
}
""",
}
SWAPS = [
    ["100", "120", "90", "140", '"100"'],
    ["Comedy", "Drama", "Horror", "Comdy"],
    ["volunteer", "on_ask", "hidden"],
    ["ana", "ben", "anna"],
    ["short", "spare", "shorrt"],
    ["limit", "most"],
    ["m01", "m03", "m99"],
    ["movie", "film"],
    ["comedy", "drama", "twin"],
    ["lottery", "inert-constraint", "leaked-constraint", "duplicate-task"],
]
EXTRAS = [
    "conversation {\n  questions 1\n}\n",
    'policy quiet {\n  says "Hush."\n  must say "a"\n  must not say "a"\n}\n',
    'include "gone.tau"\n',
    "persona anne {\n}\n",
    "# A comment.\n\n",
]


@pytest.fixture
def suite(tmp_path, monkeypatch):
    monkeypatch.setenv("TAUREC_CACHE_DIR", str(tmp_path / "cache"))
    (folder := tmp_path / "suite").mkdir()
    shutil.copy(CASES / "movies.json", folder)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def outcome(analysis):
    shown = [
        (render_text(d), [(f.title, f.span.file, f.span.position, f.safe) for f in d.fixes])
        for d in analysis.diagnostics
    ]
    solved = analysis.solved_part()
    return shown, analysis.as_json(), solved and bundle_digest(solved)


def assert_agree(suite):
    cached = analyze(suite)
    assert outcome(cached) == outcome(Analyzer(suite).analyze())
    return cached


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def edit(suite, random):
    path = suite / random.choice([*FILES, *FILES, "movies.json"])
    text, kind = path.read_text(), random.random()
    if kind < 0.55 or path.suffix == ".json":
        words = random.choice(SWAPS)
        if found := list(re.finditer("|".join(words), text)):
            start, end = random.choice(found).span()
            text = text[:start] + random.choice(words) + text[end:]
    elif kind < 0.7:
        lines = text.splitlines(keepends=True)
        lines.pop(random.randrange(len(lines)))
        text = "".join(lines) or "\n"
    elif kind < 0.85:
        passages = text.split("\n\n")
        moved = random.choice(passages)
        if random.random() < 0.7:
            text = text.replace(moved, "\n", 1)
        path.write_text(text)
        path = suite / random.choice(list(FILES))
        text = f"{moved}\n\n{path.read_text()}"
    else:
        text = random.choice(EXTRAS) + text
    path.write_text(text)


@pytest.mark.parametrize("seed", range(10))
def test_cached_and_uncached_agree_after_random_edits(suite, seed):
    random = Random(seed)
    assert_agree(suite)
    for _ in range(8):
        saved = {path: path.read_bytes() for path in suite.iterdir()}
        edit(suite, random)
        if assert_agree(suite).world is None or random.random() < 0.3:
            for path, content in saved.items():
                path.write_bytes(content)


TASKS = ["comedy", "calm", "drama", "twin", "sized", "again", "borrowed", "changing"]


@pytest.mark.parametrize(
    ("name", "old", "new", "redone"),
    [
        ("tasks.tau", "task comedy", "# Moved down.\ntask comedy", ["comedy"]),
        ("tasks.tau", "100.0", "90", ["twin"]),
        ("tasks.tau", "fact most = 120", "fact most = 90", ["sized"]),
        ("shared.tau", "No Horror for you", "Anything goes", ["comedy", "calm"]),
        ("tasks.tau", "fact most = 120", 'fact most = "120"', TASKS),
        ("shared.tau", "runtime <= 130", "runtime <= 90", TASKS),
        ("shared.tau", "under 100", "under 90", TASKS),
        ("shared.tau", "at most ${n}", "at least ${n}", TASKS),
        ("shared.tau", "define short", 'include "gone.tau"\ndefine short', TASKS),
        ("domain.tau", '"movie"', '"film"', TASKS),
        ("movies.json", "Comedy", "Farce", TASKS),
    ],
)
def test_an_edit_is_seen_and_costs_only_what_it_touches(suite, monkeypatch, name, old, new, redone):
    before, proved, prove = outcome(analyze(suite)), [], linter._proof
    replace(suite / name, old, new)
    with monkeypatch.context() as patch:
        patch.setattr(linter, "_proof", lambda b: proved.append(b.block.name.text) or prove(b))
        after = outcome(analyze(suite))
    assert sorted(proved) == sorted(redone)
    assert before != after == outcome(Analyzer(suite).analyze())


def test_an_unknown_persona_is_told_of_one_that_is_added(suite):
    replace(suite / "tasks.tau", "persona ben", "persona carla")
    analyze(suite)
    replace(suite / "shared.tau", "persona ben {", "persona carl {\n}\n\npersona ben {")
    assert ("did you mean `carl`?",) in [found.help for found in analyze(suite).diagnostics]


def test_an_unchanged_task_is_not_parsed(suite, monkeypatch):
    expected, parsed, parse = analyze(suite).as_json(), [], parser.parse_passage
    monkeypatch.setattr(parser, "parse_passage", lambda p: parsed.append(p.file) or parse(p))
    analysis = analyze(suite)
    assert analysis.as_json() == expected
    assert set(parsed) == {str(suite / "domain.tau"), str(suite / "shared.tau")}
    assert not any("compiled" in vars(block) for block in analysis.compilation.blocks)


def test_a_duplicate_is_found_across_processes(suite):
    replace(suite / "more.tau", "100 >=", "110 >=")
    assert "duplicate-task" not in taurec("check", suite, env={"PYTHONHASHSEED": "1"}).stdout
    replace(suite / "more.tau", "110 >=", "100 >=")
    printed = taurec("check", suite, env={"PYTHONHASHSEED": "2"}).stdout
    assert "task `twin` is the same as task `again`" in printed


def test_a_damaged_or_unwritable_cache_changes_nothing(suite, tmp_path, monkeypatch):
    expected = outcome(analyze(suite))
    [entry] = (tmp_path / "cache").rglob("*.bin")
    whole = entry.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole.replace(b"comedy", b"comedz")):
        entry.write_bytes(damaged)
        assert outcome(analyze(suite)) == expected
    monkeypatch.setenv("TAUREC_CACHE_DIR", str(entry / "under a file"))
    assert outcome(analyze(suite)) == expected
