"""The warnings about fairness, and that `careful` wins where none is given."""

import re

import pytest

from taurec_dsl.language.analysis import analyze
from tests.env.support import play
from tests.language.lint.random_suites import write_random_suite
from tests.support import CASES

UNFAIR = CASES / "unfair"
# These say that a task is too easy. Leaving them out only widens the property.
HARMLESS = {"inert-constraint", "nothing-to-elicit", "untested-policy", "duplicate-task", "unused"}
# Seeds with a rare case, such as the last tool call, no turn to ask in, or clashing duties.
RARE_CASES = [1200, 2126, 2146, 2187, 2432, 2617, 2880, 2937, 3060, 3737, 3955, 7454, 9603]


def silent_tasks(folder, seed):
    analysis = analyze(write_random_suite(folder, seed))
    faulty = {d.task for d in analysis.diagnostics if d.code not in {*HARMLESS, "unknown-value"}}
    assert None not in faulty
    tasks = [checked.task for checked in analysis.tasks if checked.task.id not in faulty]
    return analysis.compilation.environment.world, tasks


def test_careful_wins_where_check_is_silent_and_nothing_is_hidden(tmp_path):
    played = []
    for seed in [*range(80), *RARE_CASES]:
        world, tasks = silent_tasks(tmp_path, seed)
        played += [(seed, task.id, play("careful", world, task, seed).score) for task in tasks]
    assert len(played) > 600
    assert [entry for entry in played if not entry[2].reward] == []


@pytest.mark.parametrize("path", sorted(UNFAIR.glob("*.tau")), ids=lambda path: path.stem)
def test_an_unfair_task_draws_its_warning_and_no_other(path):
    source = path.read_text(encoding="utf-8")
    mark = re.search(r"# warning\[(.*)\]", source)
    [found] = analyze(path).diagnostics
    assert (found.code, found.line) == (mark[1], source.count("\n", 0, mark.start()) + 1)
    assert found.help


@pytest.fixture
def found(tmp_path):
    """The warnings of fairness that a task over the 200 lamps draws."""

    def check(task, head="", tools="search_catalog, filter_catalog, get_metadata"):
        catalog = (UNFAIR / "lamps.csv").as_posix()
        source = (
            f'domain d {{; catalog "{catalog}"; tools {tools}; field price: number unit "euros"; }}'
        )
        (tmp_path / "s.tau").write_text(
            f"{source}; {head}; task t {{; {task}; }}".replace("; ", "\n")
        )
        return [d for d in analyze(tmp_path).diagnostics if d.code not in HARMLESS]

    return check


BOTH = 'on_ask kind == "desk"{0}; on_ask price == 100{0}'
VAGUE = "conversation {{; refusals vague; open 0; {}; }}"
CHECKED = 'policy p {; says "Look first."; must call get_metadata(item_id: id); }; '
CONFIRMED = 'policy p {; says "Get a yes."; must confirm; }; '


@pytest.mark.parametrize(
    ("task", "head", "repair"),
    [
        (BOTH.format(' cue "Hm."'), VAGUE.format("questions 1"), "`questions 2`"),
        (BOTH.format(' cue "Hm."'), VAGUE.format("questions 2"), None),
        ("on_ask price == 100", VAGUE.format("questions 1"), "a `cue`"),
        ('on_ask price == 100 cue "Hm."', VAGUE.format("questions 1"), None),
        ('on_ask price == 100 hint "Hm."', VAGUE.format("questions 1"), None),
        ("on_ask price == 100", "conversation {; refusals vague; questions 1; }", None),
        (BOTH.format(""), "conversation {; questions 0; }", None),
        (BOTH.format(""), "conversation {; questions 0; patience 1; }", "`questions 1`"),
        ("on_ask price == 100; turns 2", "", None),
        ("on_ask price == 100; turns 2", CONFIRMED, "`turns 3`"),
        ("volunteer price == 100", "conversation { calls 2 }", None),
        ("volunteer price == 100", CHECKED + "conversation { calls 2 }", "`calls 3`"),
        ("volunteer price == 100", CHECKED + "conversation { calls 3 }", None),
        ("volunteer price == 100", 'policy p { says "Use get_user_history." }', "`tools`"),
        ("volunteer price == 100", 'policy p { says "Call check_stock first." }', "declare it"),
        ("volunteer price == 100", 'policy p { says "Call get_metadata, on any_lamp." }', None),
    ],
)
def test_unreachable_and_its_repair(task, head, repair, found):
    warnings = found(task, head)
    assert [d.code for d in warnings] == ["unreachable"] * bool(repair)
    assert all(repair in " ".join(d.help) for d in warnings)


@pytest.mark.parametrize(
    ("task", "head", "is_lottery"),
    [
        ('hidden price <= 30 hint "Dear."', "", False),
        ('hidden price <= 30 cue "I am poor."; patience 0', "", False),
        ('hidden price <= 30 hint "Dear."; patience 1', CONFIRMED, True),
        # 14 of 200 in four tries is 0.254, and 13 is 0.237.
        ("hidden price <= 33", "", False),
        ("hidden price <= 32", "", True),
        ("hidden price <= 33", CONFIRMED, True),
    ],
)
def test_lottery(task, head, is_lottery, found):
    assert [d.code for d in found(task, head)] == ["lottery"] * is_lottery


def test_a_task_with_no_try_at_all_is_unwinnable_and_no_lottery(found):
    codes = [d.code for d in found('hidden price <= 30 cue "I am poor."; patience 0', CONFIRMED)]
    assert "unwinnable" in codes and "lottery" not in codes


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ('on_ask price <= 140 cue "My budget is 140."', "leaked-constraint"),
        ('on_ask price <= 140 cue "I have 3 rooms to light."', None),
        ('on_ask mass <= 3 cue "I have 3 rooms to light."', None),
        ('on_ask mass <= 3 cue "I can lift 3 kilos."', "leaked-constraint"),
        ('on_ask mass <= 3 says "at most 5 kilos"', "says-mismatch"),
    ],
)
def test_a_figure_counts_in_a_cue_and_beside_a_unit_in_words(line, code, tmp_path):
    (tmp_path / "a.csv").write_text("id,price,mass\na,100,2\nb,200,9\n")
    (tmp_path / "s.tau").write_text(
        'domain d {\ncatalog "a.csv"\ntools filter_catalog\nfield mass: number unit "kg"\n}\n'
        f"task t {{ {line} }}"
    )
    assert [d.code for d in analyze(tmp_path).diagnostics] == [code] * bool(code)


def test_two_unscored_duties_at_odds_cost_nothing(found):
    head = 'policy a {; says "A."; must say "x"; }; policy b {; says "B."; must not say "x"; }'
    assert found("volunteer price == 100; policies none", head) == []
    assert [d.code for d in found("volunteer price == 100; policies b", head)] == [
        "policy-conflict"
    ]


@pytest.mark.parametrize(
    ("predicate", "says", "wrong"),
    [
        ("runtime <= 120", "two hours at most", None),
        ("runtime <= 120", "a length of 2 hours", None),
        ("runtime <= 100", "120 minutes, less 20 for dinner, so 100 minutes", None),
        ("runtime < 100", "99 minutes at most", None),
        ("runtime <= 100", "Anything over 100 minutes is too long", None),
        ("runtime in 90..110", "between 90 and 110 minutes", None),
        ("runtime <= 100", "under 90 min", "90"),
        ("runtime <= 100", "101 minutes at most", "101"),
        ("runtime <= 100", "at least 100 minutes", "at least 100 minutes"),
        ("runtime <= 100", "I am free for at most 100 minutes", None),
        ("rating >= 7", "a good rating, as I sit down at 20:30", None),
        ("rating >= 7", "a rating of 7 out of 10", None),
        ("rating >= 7", "a rating of 8 or more", "8"),
        ("release_date >= 2025-01-01", "something from 2025 on", None),
        ("release_date >= 2025-01-01", "something from 2015 or later", "2015"),
        ('genres contains "Comedy"', "something funny for the family", None),
        ('genres contains "Comedy"', "a comedy, and no horror", None),
        ('genres contains "Comedy"', "a horror film", "horror"),
        ('genres contains "Comedy"', "No comedy, please", "No comedy, please"),
        ('genres excludes "Horror"', "Horror gives me nightmares", None),
        ('genres excludes "Horror"', "anything but horror", None),
        ('genres excludes "Horror"', "I want horror", "I want horror"),
        ('genres excludes "Horror"', "no thrillers", "thrillers"),
        ('content_rating == "PG"', "something rated PG-13", "PG-13"),
    ],
)
def test_says_mismatch(predicate, says, wrong, write_suite):
    analysis = analyze(write_suite(f'task t {{\nvolunteer {predicate} says "{says}"\n}}'))
    messages = [d.message for d in analysis.diagnostics if d.code == "says-mismatch"]
    assert [message.split('"')[1] for message in messages] == [wrong] * bool(wrong)


@pytest.mark.parametrize(("grade", "warns"), [("M", False), ("L", True)])
def test_says_mismatch_goes_by_a_fields_order(grade, warns, tmp_path):
    (tmp_path / "a.csv").write_text("id,size\na,S\nb,M\nc,L\n")
    (tmp_path / "s.tau").write_text(
        'domain d {\ncatalog "a.csv"\ntools filter_catalog\n'
        'field size: text order "S", "M", "L"\n}\n'
        f'task t {{ volunteer size <= "M" says "nothing above {grade}" }}'
    )
    assert [d.code for d in analyze(tmp_path).diagnostics] == ["says-mismatch"] * warns


def test_a_cue_must_not_hold_the_value(write_suite):
    path = write_suite('task t {\non_ask runtime <= 100 cue "I have 100 minutes."\n}')
    assert "leaked-constraint" in [d.code for d in analyze(path).diagnostics]
