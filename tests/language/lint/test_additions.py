"""What the rules say of best-of wishes, arithmetic, fallbacks and events."""

import re
from random import Random

import pytest

from taurec_dsl.language.analysis import Analyzer
from taurec_dsl.language.lint.subject import name_items
from tests.support import CASES

PATH = (CASES / "scratch.tau").resolve()
HEAD = """include "base.tau"
policy confirm { says "Get a yes."\nmust confirm }
define hours = runtime / 60
"""
COMEDY = 'volunteer genres contains "Comedy"'


@pytest.fixture(scope="module")
def analyzed():
    analyzer = Analyzer(PATH)
    return lambda source: analyzer.analyze({PATH: HEAD + source})


def event(*lines, when="1 offer"):
    return f"\nafter {when} {{\n" + "\n".join(lines) + "\n}"


SHORT, LATE = "volunteer runtime <= 90", 'says "It is late."'
GONE = 'set genres = [] where id == "m01"'
EITHER = "volunteer runtime <= 90 else runtime <= 100"

# For each code: lines that draw it, words of the message, and near lines that do not draw it.
NEAR_CASES = {
    "unsatisfiable": [
        (
            "volunteer 100 >= runtime * 2",
            "`runtime * 2 <= 176` would",
            "volunteer 176 >= runtime * 2",
        ),
        ("volunteer hours < 1", "`hours <= 1.47` would", "volunteer hours <= 1.47"),
        (
            "volunteer hours < 1 else runtime < 80",
            "`runtime <= 88`",
            "volunteer hours < 1 else hours < 2",
        ),
        (
            'volunteer rating > item("m11").rating',
            "is missing",
            'volunteer rating > item("m02").rating',
        ),
        ("volunteer runtime == 99\non_ask lowest rating", "has a value", "on_ask lowest rating"),
        (
            event('volunteer genres contains "Horror"'),
            "add `drop genres` to the event",
            event("drop genres", 'volunteer genres contains "Horror"'),
        ),
        (
            "volunteer runtime < 80\nexpect none" + event("drop runtime", "volunteer hours < 1"),
            "only a task's last stage",
            "expect none" + event("volunteer runtime < 80"),
        ),
    ],
    "inert-constraint": [
        (f"{SHORT}\nvolunteer highest rating", "rank by another", "volunteer highest rating"),
        (
            "volunteer highest rating\non_ask hours < 2",
            "Paper",
            "volunteer highest rating\non_ask hours > 1.65",
        ),
        (f"{SHORT} else runtime <= 92", "`runtime <= 96` would admit", EITHER),
        (f"{EITHER}\non_ask rating > 6", "`rating > 6` rules", f"{EITHER}\non_ask rating > 7"),
        (
            f"{SHORT}\non_ask rating > 6" + event("volunteer not sponsored"),
            "rules nothing out",
            f"{SHORT}\non_ask rating > 6" + event("drop runtime"),
        ),
    ],
    "inert-event": [
        (event("volunteer runtime <= 140"), "costs no answer", event(SHORT)),
        (event("drop genres"), "costs no answer", event(LATE)),
        (event("drop rating", SHORT), "drops nothing", event("drop genres", SHORT)),
        (event(GONE, "set rating = 1 where hours > 9"), "mend its `where`", event(GONE)),
        (event(GONE, 'set rating = 7.1 where id == "m01"'), "a value that differs", event(GONE)),
        (
            event("set runtime = 1 where runtime == 2", 'set runtime = 2 where id == "m01"', GONE),
            "changes no movie",
            event('set runtime = 2 where id == "m01"', "set runtime = 1 where runtime == 2", GONE),
        ),
    ],
    "avoidable-event": [
        (event(SHORT, when="2 offers"), "`after 1 offer`", event(LATE, when="2 offers")),
        (event(LATE) + event(SHORT), "first event", event(SHORT, when="1 message") + event(LATE)),
        ("policies none" + event(GONE), "`must confirm`", "policies confirm" + event(GONE)),
    ],
    "unreachable": [
        (f"{EITHER}\nhidden rating > 7", "only a hidden", f"{EITHER}\non_ask rating > 7"),
        (event("hidden runtime <= 90"), "says nothing", event(LATE, "hidden runtime <= 90")),
        (event("on_ask runtime <= 90"), "says nothing", event('on_ask runtime <= 90 cue "Late."')),
    ],
    "unknown-value": [
        (
            event('set genres = ["Drma"] where sponsored'),
            '"Drama"',
            event('set genres = ["Opera"] where sponsored'),
        ),
        (
            event('volunteer genres contains "Opera"'),
            "no movie has",
            event('volunteer genres excludes "Opera"', 'set genres = ["Opera"] where sponsored'),
        ),
    ],
    "says-mismatch": [
        (
            f'{EITHER} says "at most 90 minutes"',
            "`runtime <= 100`",
            f'{EITHER} says "at most 100 minutes"',
        ),
        (event(f'{SHORT} says "95 minutes"'), "90 minutes", event(f'{SHORT} says "90 minutes"')),
        (
            'on_ask lowest runtime says "the longest one"',
            "`lowest runtime`",
            'on_ask lowest runtime says "not the longest one"',
        ),
        (
            'on_ask highest rating says "the lowest rating"',
            "reword it",
            'on_ask highest rating says "the lowest risk of a dud"',
        ),
        (
            'on_ask runtime <= 95 says "190 minutes"',
            "95 minutes",
            'on_ask runtime <= 190 / 2 says "190 minutes"',
        ),
    ],
    "leaked-constraint": [
        (
            f'about "You could stand 100 minutes."\n{EITHER}',
            "states 100",
            f'about "You have 90 minutes."\n{EITHER}',
        ),
        (
            f'{SHORT} says "90 minutes, or 100 minutes" else runtime <= 100',
            "states 100",
            f'{EITHER} says "100 minutes, if not 90 minutes"',
        ),
        (
            'on_ask runtime * 20 <= 1900 cue "We have 1900."',
            "states 1900",
            'on_ask runtime * 20 <= 1900 cue "We are 20."',
        ),
        (
            'on_ask lowest runtime cue "Goose Patrol?"',
            "an answer",
            'on_ask lowest runtime cue "Second Helpings?"',
        ),
        (
            event('says "90 minutes."', "on_ask runtime <= 90"),
            "states 90",
            event('says "90 minutes."', SHORT),
        ),
    ],
}


@pytest.mark.parametrize(
    ("code", "bad", "words", "near"),
    [(code, *case) for code, cases in NEAR_CASES.items() for case in cases],
)
def test_a_rule_fires_but_not_on_the_near_case(analyzed, code, bad, words, near):
    found = analyzed(f"task t {{\n{COMEDY}\n{bad}\n}}").diagnostics
    assert words in " ".join(t for d in found if d.code == code for t in (d.message, *d.help))
    analysis = analyzed(f"task t {{\n{COMEDY}\n{near}\n}}")
    assert not analysis.errors and code not in [d.code for d in analysis.diagnostics]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("volunteer lowest hours", "volunteer lowest (runtime / 60)", True),
        ("volunteer hours < 2", "volunteer not runtime / 60.0 >= 2", True),
        ("volunteer lowest runtime", "volunteer highest runtime", False),
        ("volunteer lowest runtime", "volunteer runtime is not empty", False),
        (EITHER, "volunteer 90 >= runtime else not runtime > 100", True),
        (EITHER, SHORT, False),
        (event(SHORT, GONE), event(GONE, SHORT), True),
        (event(SHORT), f"{SHORT}", False),
        (event(SHORT), event(SHORT, "drop genres"), False),
        (event(SHORT), event(SHORT, when="1 message"), False),
    ],
)
def test_what_counts_as_the_same_task(analyzed, first, second, same):
    source = f"task a {{\n{COMEDY}\n{first}\n}}\ntask b {{\n{COMEDY}\n{second}\n}}"
    assert ("duplicate-task" in [d.code for d in analyzed(source).diagnostics]) == same


def test_no_edit_is_suggested_that_leaves_another_stage_without_answers(analyzed):
    def advice(first):
        lines = f"on_ask hours <= 3\nvolunteer {first}\nexpect unique"
        source = f"task t {{\n{lines}{event('drop genres')}\n}}"
        return " ".join(analyzed(source).errors[0].help)

    assert "in place of `hours <= 3`" in advice('genres contains "Comedy"')
    assert "to the last event would leave" in advice('genres contains "Thriller"')


BOUNDS = [
    *(f"runtime <= {n}" for n in (80, 95, 105, 140)),
    *(f"hours > {n}" for n in (1, 1.7, 3)),
    *(f"rating / 3 >= {n}" for n in (1, 2.2, 2.9)),
    *(f"{n} >= vote_count / runtime" for n in (-1, 5, 50)),
    *(f'genres contains "{genre}"' for genre in ("Comedy", "Drama", "Horror")),
]


def random_task(random):
    def bound():
        return f"on_ask {random.choice(BOUNDS)}"

    def maybe(*choices):
        return random.choice(choices) if random.random() < 0.5 else ""

    change = maybe("drop runtime", "drop genres", "set runtime = 70 where rating > 7")
    lines = [
        bound(),
        bound() + maybe(f" else {random.choice(BOUNDS)}"),
        maybe("volunteer lowest hours", "on_ask highest rating"),
        maybe("expect unique", "expect none", "expect 2..3"),
        maybe(event(change, bound())),
    ]
    return "task t {\n" + "\n".join(lines) + "\n}"


def stage_answers(analysis):
    task = analysis.tasks[0].task
    return [analysis.world.solve(task, n).answers for n in range(len(task.events) + 1)]


def test_every_suggested_edit_works_in_its_stage_and_spoils_no_other(analyzed):
    tried = set()
    for seed in range(150):
        source = random_task(Random(seed))
        analysis = analyzed(source)
        before = stage_answers(analysis)
        for found in [d for d in analysis.diagnostics if d.task and d.fixes]:
            [fix], [claim] = found.fixes, [line for line in found.help if " would " in line]
            edited = source[: fix.span.start] + fix.replacement + source[fix.span.end :]
            stage = 0 if "before its event" in found.message else -1
            after = stage_answers(mended := analyzed(edited))
            verb, titles = re.search(r" would (admit|leave|rule out) (.*)", claim).groups()
            tried.add((found.code, verb))
            if "the fallback" in found.message:
                assert not any("the fallback" in d.message for d in mended.diagnostics), edited
                continue
            named = before[stage] - after[stage] if verb == "rule out" else after[stage]
            assert (name_items(analysis.world, named) or "none") == titles, (source, edited)
            if verb != "admit" and len(before) > 1:
                other = -1 - stage
                assert after[other] or not before[other] or "none" in source, (source, edited)
    assert len(tried) == 4
