"""Misuse of best-of wishes, arithmetic, fallbacks and events, and their place in families."""

import pytest

from taurec_dsl.language.analysis import analyze

DEFINES = "define hours = runtime / 60\ndefine short = runtime <= 100\n"


def event(*lines):
    return "after 1 offer {\n" + "\n".join(lines) + "\n}"


@pytest.mark.parametrize(
    ("lines", "code", "words"),
    [
        ("volunteer lowest genres", "type-mismatch", "has no order"),
        ("volunteer lowest director", "type-mismatch", "`field director: text order"),
        ("volunteer lowest short", "type-mismatch", "a whole test"),
        ('volunteer lowest item("m01").rating', "type-mismatch", "the same for every item"),
        ("hidden lowest runtime", "type-mismatch", "cannot be hidden"),
        ('on_ask lowest runtime hint "No."', "type-mismatch", "never said"),
        ("volunteer lowest runtime\non_ask highest rating", "duplicate-name", "keep one"),
        ("volunteer lowest hours\n" + event("on_ask highest rating"), "duplicate-name", "`drop`"),
        ("volunteer lowest runtime else short", "type-mismatch", "takes no `else`"),
        ("volunteer short else highest rating", "type-mismatch", "cannot be a fallback"),
        ("hidden short else sponsored", "type-mismatch", "takes no `else`"),
        ("on_ask short else sponsored else hours < 3", "type-mismatch", "one `else`"),
        ("on_ask short else sponsored\n" * 2, "duplicate-name", "one `else` at a time"),
        ("volunteer hours", "type-mismatch", "`hours >= 5`"),
        ('volunteer runtime + "10" < 100', "type-mismatch", "no quotes"),
        ("volunteer director * 2 < 100", "type-mismatch", "`field …: number`"),
        ("volunteer release_date > 2025-06-01 - 30", "type-mismatch", "work the date out"),
        ("volunteer (runtime > 3) + 1 > 1", "type-mismatch", "a whole test"),
        ('volunteer rating > item("Undertow").rating', "unknown-item", 'has the id "m06"'),
        ('volunteer rating > item("m06").ratng', "unknown-field", "did you mean `rating`"),
        ('volunteer rating > item("m06").hours', "unknown-field", "is a define"),
        ('volunteer rating > item("m06").director', "type-mismatch", "is text"),
        (event(), "incomplete", "this event is empty"),
        ('after 0 offers { says "Hm." }', "type-mismatch", "from 1 up"),
        (
            "volunteer lowest runtime\n" + event("drop runtme", "volunteer highest rating"),
            "unknown-field",
            "did you mean `runtime`",
        ),
        (event("drop short"), "unknown-field", "name a field that it reads"),
        (event('set id = "x" where short'), "type-mismatch", "cannot change"),
        (event('set title = "x" where short'), "type-mismatch", "cannot change"),
        (event('set genres = "Drama" where short'), "type-mismatch", 'write `["Drama"]`'),
        (event('set runtime = "3" where short'), "type-mismatch", "set it to a number"),
        (event("set runtime = 3 where task.impossible"), "type-mismatch", "the item alone"),
    ],
)
def test_a_misuse_gets_one_error(write_suite, lines, code, words):
    [error] = analyze(write_suite(f"{DEFINES}task t {{\n{lines}\n}}")).errors
    assert error.code == code
    assert words in " ".join([error.message, *error.help])


def test_parameters_stand_in_the_new_places(make_suite):
    suite = make_suite("""
        task t for $n in [1, 2], $id in ["m03"], $tag in [on_ask] {
          $tag highest runtime * $n
          $tag runtime * $n < item($id).runtime + 10 else runtime < 90 + $n says "not ${id}"
          after $n offers {
            says "Number ${n}."
            set runtime = $n where id == $id
          }
        }
    """)
    first, second = suite.tasks
    assert [c.line for c in second.constraints] == [
        "highest runtime * 2",
        'runtime * 2 < item("m03").runtime + 10 else runtime < 90 + 2',
    ]
    assert second.constraints[1].fallback.says == "not m03"
    assert [(e.count, e.says, e.sets[0].text) for e in second.events] == [
        (2, "Number 2.", 'set runtime = 2 where id == "m03"')
    ]
    # `item` reads the catalog of the stage.
    assert [suite.world.solve(first, stage).answers.first(2) for stage in (0, 1)] == [[0], [2]]
