"""`explain`, `diff` and `generate` with best-of wishes, arithmetic, fallbacks and events."""

import pytest

from taurec_dsl.authoring.diff import diff_suites, render_diff
from taurec_dsl.authoring.explain import Explanation
from taurec_dsl.authoring.generate.generating import generate
from taurec_dsl.authoring.generate.plan import Request
from taurec_dsl.loading import load_suite
from tests.support import CASES

COMEDY = 'volunteer genres contains "Comedy"'


@pytest.fixture
def explain(write_suite):
    def both(lines):
        explanation = Explanation.of(write_suite(f"task t {{\n{COMEDY}\n{lines}\n}}"), "t")
        return " ".join(explanation.as_text().split()), explanation.as_json()

    return both


def test_the_ranking_shows_what_each_better_item_fails(explain):
    text, document = explain("on_ask lowest runtime / 60\nhidden rating < 6.5")
    [stage] = document["stages"]
    assert [(row["id"], row["fails"]) for row in stage["ranking"]] == [
        *((item, ["rating < 6.5"]) for item in ("m03", "m01", "m11")),
        ("m05", []),
        ("m04", ["rating < 6.5"]),
        ("m02", []),
    ]
    assert "2 m01 Paper Lanterns 1.6 fails rating < 6.5" in text
    assert "Second Helpings 1.683333333 answer" in text
    assert "fits, but is not the best" in text


def test_a_best_of_task_with_no_answer_still_has_near_misses(explain):
    text, _ = explain("volunteer highest rating\nvolunteer runtime > 135")
    assert '"The Long Audit": runtime 134' in text


@pytest.mark.parametrize(("first", "words"), [(80, "its fallback holds"), (90, "can be met")])
def test_explain_says_whether_a_fallback_holds(explain, first, words):
    text, document = explain(f"on_ask runtime <= {first} else runtime <= 100")
    assert words in text and document["stages"][0]["falls_back"] == (first == 80)


def test_explain_goes_through_the_stages(explain):
    text, document = explain(
        'volunteer lowest runtime\nafter 1 offer { set runtime = 200 where id == "m03" }\n'
        'after 2 messages { says "Or not."\ndrop genres }'
    )
    assert [stage["answers"] for stage in document["stages"]] == [["m03"], ["m01"], ["m08"]]
    assert document["answers"] == ["m08"] and document["oracle"]["reward"] == 1
    headings = ["At the start:", "After 1 offer: set runtime", 'After 2 messages: says "Or not."']
    assert sorted(headings, key=text.index) == headings


EVENT = 'after 1 offer {{ says "Oh."\n{} }}'.format


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("volunteer lowest runtime", "volunteer highest runtime", "now fails `highest runtime`"),
        ("volunteer runtime*2<190", "volunteer (runtime * 2) < 190", "no task changes"),
        (
            "on_ask runtime < 90 else runtime < 100",
            "on_ask runtime < 90 else runtime < 110",
            "+ on_ask runtime < 90 else runtime < 110",
        ),
        (
            "on_ask runtime < 90 else runtime < 100",
            "on_ask runtime < 80 else runtime < 100",
            "used to fail `runtime < 90`",
        ),
        ("on_ask runtime < 90", EVENT("on_ask runtime < 90"), "+ on_ask runtime < 90 (in event 1)"),
        (EVENT("drop genres"), EVENT("drop genres").replace("1 offer", "2 offers"), "+ after 2"),
        (
            EVENT('set genres = [] where id == "m01"'),
            EVENT('set genres = [] where id == "m02"'),
            '"The Long Audit" (m02): now fails `genres',
        ),
        (
            "volunteer runtime < 90\n" + EVENT("drop runtime"),
            "volunteer runtime < 100\n" + EVENT("drop runtime"),
            "t: answers changed before an event",
        ),
    ],
)
def test_diff(write_suite, old, new, words):
    sides = [
        write_suite(f"task t {{\n{COMEDY}\n{lines}\n}}", name)
        for lines, name in ((old, "old.tau"), (new, "new.tau"))
    ]
    assert words in render_diff(diff_suites(*sides))


def test_generate_adds_to_a_suite_that_has_every_addition(tmp_path):
    (tmp_path / "s.tau").write_text(
        f'include "{(CASES / "additions.tau").as_posix()}"\n'
        'policy brief { says "Keep within the time that the user has."\n'
        "when user.spare is not empty\nrequire hours <= user.spare }\n"
        "persona rushed { fact spare = 2 }\n"
    )
    before = len(load_suite(tmp_path).tasks)
    generate(tmp_path, tmp_path / "new.tau", Request(6), False)
    assert len(load_suite(tmp_path).tasks) > before
