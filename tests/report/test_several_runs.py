import pytest

from tests.report.stored import TASKS, counts, document_of, winning, write_run

WINS = {"plain": 4, "asked": 2, "secret": 0}
MIDDLING = [0, 1, 2, 3, 4] * 6


def codes(document):
    return [warning["code"] for warning in document["warnings"]]


def difference(*results, k=1):
    return next(pair for pair in document_of(*results)["differences"] if pair["k"] == k)


def places(document, k):
    return [(row["rank"], row["name"]) for row in document["ranking"][str(k)]]


def test_each_k_has_its_own_ranking_and_ties_share_a_rank():
    document = document_of(
        counts("steady", [4, 0]),
        counts("lucky", [3, 3]),
        counts("also steady", [0, 4]),
        counts("brief", [1, 0], trials=2),
    )
    assert places(document, 1) == [(1, "lucky"), (2, "steady"), (2, "also steady"), (4, "brief")]
    assert places(document, 4) == [(1, "steady"), (1, "also steady"), (3, "lucky")]
    assert document["comparable"]
    assert codes(document) == []


def test_a_run_compared_with_itself_has_no_winner():
    for pair in document_of(counts("a", MIDDLING), counts("a", MIDDLING))["differences"]:
        assert (pair["first"], pair["second"]) == ("a #1", "a #2")
        assert (pair["value"], pair["winner"], pair["finding"]) == (0, None, "within_noise")
        assert pair["low"] < 0 < pair["high"]


def test_pairing_finds_a_gap_that_overlapping_intervals_hide():
    runs = counts("worse", MIDDLING), counts("better", [1, 2, 2, 3, 4] * 4 + MIDDLING[20:])
    worse, better = (run["pass"]["1"] for run in document_of(*runs)["runs"])
    assert worse["high"] > better["value"] > worse["value"] > better["low"]
    pair = difference(*runs)
    assert (pair["first"], pair["winner"], pair["value"]) == ("better", "better", 2 / 30)


def test_a_small_gap_is_within_noise():
    pair = difference(counts("a", MIDDLING), counts("b", [3, *MIDDLING[:0:-1]]))
    assert pair["value"] > 0
    assert (pair["finding"], pair["winner"]) == ("within_noise", None)


@pytest.mark.parametrize("tied", [0, 55])
@pytest.mark.parametrize(("ahead", "winner"), [(1, None), (5, None), (6, "a")])
def test_a_winner_needs_as_many_differing_tasks_as_a_sign_test(tied, ahead, winner):
    runs = counts("a", [4] * ahead + [2] * tied), counts("b", [0] * ahead + [2] * tied)
    assert difference(*runs)["winner"] == winner


def test_missing_trials_alone_make_no_winner():
    stopped = counts("stopped", [4] * 10 + [(0, 0)] * 20)
    pair = difference(counts("whole", [4] * 30), stopped)
    assert (pair["finding"], pair["winner"]) == ("rests_on_missing_trials", None)
    assert not pair["complete"]
    assert difference(counts("whole", [0] * 30), stopped)["winner"] == "stopped"


def test_differences_use_the_tasks_that_both_runs_have():
    runs = counts("long", [0] * 10 + [4] * 30), counts("short", [2] * 10)
    pair = difference(*runs)
    assert (pair["first"], pair["tasks"], pair["value"]) == ("long", 10, -0.5)
    assert not pair["comparable"]
    assert codes(document_of(*runs)) == ["different-tasks"]


def test_runs_with_no_task_in_common_have_no_difference(tmp_path, suite):
    runs = [write_run(tmp_path / t, suite, winning(suite, {t: 4}), tasks=[t]) for t in WINS]
    pair = difference(*runs)
    assert (pair["finding"], pair["value"], pair["tasks"]) == ("no_shared_tasks", None, 0)
    assert codes(document_of(*runs)) == ["different-tasks"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"seed": 7, "agent": "eager"}, []),
        ({"user": "openai/some-model"}, ["different-users"]),
        ({"user_options": {"prompt": "Be curt. " * 50}}, ["different-users"]),
        ({"behaviour_version": 99}, ["different-versions"]),
    ],
)
def test_runs_under_other_conditions_are_ranked_with_a_warning(tmp_path, suite, change, expected):
    first = write_run(tmp_path / "a", suite, winning(suite, WINS))
    second = write_run(tmp_path / "b", suite, winning(suite, WINS), **change)
    document = document_of(first, second)
    assert codes(document) == expected
    assert [run["setting"] for run in document["runs"]] == (["A", "B"] if expected else [None] * 2)


def test_other_bundles_are_warned_of_and_their_tasks_kept_apart(tmp_path, suite, make_suite):
    edited = make_suite(TASKS.replace("<= 100", "<= 97"))
    document = document_of(
        write_run(tmp_path / "a", suite, winning(suite, WINS)),
        write_run(tmp_path / "b", edited, winning(edited, WINS)),
    )
    assert codes(document) == ["different-bundles"]
    lost = document["task_health"]["always_lost"]
    assert [task["runs"] for task in lost] == [["careful (a)"], ["careful (b)"]]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {"version": "g0"}, ["different-versions"]),
        ({}, {"user": "another"}, ["different-users"]),
        ({}, {"user": None}, ["different-users"]),
        ({"version": None}, {"version": None}, ["unknown-conditions"]),
    ],
)
def test_tau_rec_results_under_other_conditions(first, second, expected):
    assert codes(document_of(counts("a", [1], **first), counts("b", [2], **second))) == expected


def test_our_runs_beside_tau_recs(tmp_path, suite):
    ours = write_run(tmp_path / "a", suite, winning(suite, WINS))
    assert "different-runners" in codes(document_of(ours, counts("theirs", [1, 2, 3])))


def test_folders_of_one_name_are_told_apart_by_their_path(tmp_path, suite):
    paths = [write_run(tmp_path / parent / "run", suite, []) for parent in "ab"]
    assert [run["name"] for run in document_of(*paths)["runs"]] == [f"careful ({p})" for p in paths]


def test_the_oracle_has_no_rank_and_no_say_in_task_health(tmp_path, suite):
    def run(agent, wins):
        return write_run(tmp_path / agent, suite, winning(suite, wins), agent=agent)

    document = document_of(
        run("oracle", dict.fromkeys(WINS, 4)),
        run("careful", WINS),
        run("eager", WINS | {"asked": 0}),
    )
    assert places(document, 1) == [(1, "careful"), (2, "eager"), (None, "oracle")]
    assert codes(document) == ["oracle"]
    (won,), (lost,) = (document["task_health"][key] for key in ("always_won", "always_lost"))
    assert (won["id"], won["trials"], won["runs"]) == ("plain", 8, ["careful", "eager"])
    assert (lost["id"], lost["guess_rate"], lost["ask_rate"]) == ("secret", 0.5, 0.5)
    assert "inert-constraint" in [finding["code"] for finding in lost["warnings"]]
