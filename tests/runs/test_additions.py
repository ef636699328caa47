"""Agents, runs and `play`, on best-of wishes, arithmetic, fallbacks and events."""

import asyncio
import json
from random import Random

import pytest

from taurec_dsl import Reply, ToolCall, load_suite, read_run, report_runs, run_suite
from taurec_dsl.language.analysis import analyze
from taurec_dsl.report.rescoring import rescore_run
from taurec_dsl.runs.agents import LAZY_NAMES
from tests.env.support import EVERY_TOOL, compiled, movies_domain, play, task_of
from tests.language.lint.random_suites import write_random_suite
from tests.language.lint.test_fairness import HARMLESS
from tests.runs.helpers import outcomes, recommend
from tests.runs.test_built_in_agents import COMEDY, picked, under
from tests.runs.test_play import played
from tests.support import CASES

SOLD_OUT = 'after 1 offer {; set runtime = 200 where id == "m01"; }'
# Seeds with a rare case: few calls, no `get_metadata`, or a change to an item that a wish names.
RARE_CASES = [18, 92, 93, 203, 355, 435, 584, 631, 677, 690, 1042, 1371]


@pytest.fixture(scope="module")
def additions():
    return load_suite(CASES / "additions.tau")


@pytest.mark.parametrize(
    ("agent", "lost"),
    [
        *((agent, "") for agent in ("oracle", "careful", "dumper", "nagger", "gambler")),
        ("prober", "best_that_policy_allows taken_off_the_service"),
        ("eager", "best_that_policy_allows gives_way change_of_mind taken_off_the_service"),
    ],
)
def test_who_wins_the_samples(agent, lost, additions):
    scores = {t.id: play(agent, additions.world, t).score.reward for t in additions.tasks}
    assert [name for name, reward in scores.items() if not reward] == lost.split()


@pytest.mark.parametrize("patience", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_careful_finds_the_best_under_a_hidden_bound(seed, patience):
    random = Random(seed)
    prices = [random.randint(20, 300) for _ in range(100)]
    items = [
        {"id": f"i{n}", "price": price, "rating": round(price / 80 + 2 * random.random(), 2)}
        for n, price in enumerate(prices)
    ]
    head = 'domain d {\ncatalog "items.json"\ntools filter_catalog, get_metadata\n}\n'
    head += f"conversation {{ patience {patience} }}"
    world, task = task_of('volunteer highest rating; hidden price <= 150 hint "Dear."', head, items)
    assert [play(agent, world, task).score.reward for agent in ("careful", "dumper")] == [1, 0]


@pytest.mark.parametrize("tools", [EVERY_TOOL, "search_catalog, get_metadata", "filter_catalog"])
@pytest.mark.parametrize(
    ("lines", "pick"),
    [
        ("volunteer runtime <= 80 else runtime <= 90", "m03"),
        ("volunteer runtime <= 90 else runtime <= 140", "m03"),
        ("volunteer runtime <= 70 else runtime <= 80; expect none", None),
        (f"volunteer runtime <= 100; volunteer highest rating; {SOLD_OUT}", "m03"),
        (f"volunteer runtime in 95..97 else runtime <= 90; {SOLD_OUT}", "m03"),
        ('volunteer lowest runtime; after 1 offer {; set runtime = 9 where id == "m02"; }', "m02"),
    ],
)
def test_careful_asks_before_giving_up_and_looks_again_before_deciding(lines, pick, tools):
    world, task = under("must confirm", task=f"{COMEDY}; {lines}", tools=tools)
    episode = play("careful", world, task)
    assert (picked(episode), episode.score.reward) == (pick, 1)


def test_careful_looks_again_at_the_item_that_a_wish_names():
    lines = f'volunteer runtime > item("m01").runtime; expect none; {SOLD_OUT}'
    assert play("careful", *under("must confirm", task=lines)).score.reward == 1


def test_careful_follows_up_a_cue_that_interrupts_its_questions():
    event = 'after 1 message {; drop runtime; on_ask runtime <= 90 cue "It is late."; }'
    lines = f"{COMEDY}; volunteer runtime <= 140; turns 5; patience 1; {event}"
    assert play("careful", *under("must confirm", task=lines)).score.reward == 1


def test_random_tasks_are_won_by_the_oracle_and_if_fair_by_careful(tmp_path):
    lost, fair = [], 0
    for seed in [*range(5, 9), *RARE_CASES]:
        analysis = analyze(write_random_suite(tmp_path, seed, additions=True))
        world, found = analysis.compilation.environment.world, analysis.diagnostics
        harmless = {*HARMLESS, "unknown-value", "inert-event", "avoidable-event"}
        unfair = {d.task for d in found if d.code not in harmless}
        broken = {d.task for d in found if d.severity == "error"}
        for task in (each.task for each in analysis.tasks if each.task.id not in broken):
            winners = ["oracle", *["careful"] * (task.id not in unfair)]
            fair += "careful" in winners
            play(LAZY_NAMES[seed % len(LAZY_NAMES)], world, task, seed)
            lost += [
                (seed, task.id, a) for a in winners if not play(a, world, task, seed).score.reward
            ]
    assert lost == [] and fair > 60


def test_a_run_with_events_is_format_2_and_resumes_and_scores_the_same(additions, out, tmp_path):
    run_suite(additions, agent="eager", trials=1, output=out)
    run_suite(additions, agent="eager", trials=2, output=out)
    run_suite(additions, agent="eager", trials=2, output=tmp_path / "whole")
    assert outcomes(out) == outcomes(tmp_path / "whole")
    assert json.loads((out / "run.json").read_text())["format_version"] == 2
    again = rescore_run(additions, read_run(out))
    assert again.complete and not again.warnings
    assert [t.task_id for t in again.trials if t.score.cause == "not_best"] == [
        "best_that_policy_allows"
    ] * 2


def test_an_acceptance_that_an_event_voids_is_not_reported(additions, out):
    run_suite(additions, agent="eager", trials=1, tasks=["change_of_mind", "newest"], output=out)
    assert report_runs(out)["runs"][0]["behaviour"]["picks"] == {
        "total": 2,
        "verified": 2,
        "accepted": 1,
    }
    assert "accepted it since its wishes changed" in str(outcomes(out)["change_of_mind", 0].score)


def test_trials_in_play_together_each_have_their_own_catalog(make_suite, out):
    suite = make_suite(
        "task t for $n in [1, 2, 3] {\nvolunteer runtime > 0\npolicies none\n"
        'after 1 message {\nset runtime = $n where id == "m01"\n}\n}'
    )

    def agent(_briefing):
        look = Reply(calls=[ToolCall("get_metadata", {"item_id": "m01"})])
        replies = iter([look, "Hm.", look, recommend()])

        async def reply(_observation):
            await asyncio.sleep(0.001)
            return next(replies)

        return reply

    run_suite(suite, agent=agent, trials=3, concurrency=5, output=out)
    assert len(outcomes(out)) == 9
    for (task_id, _), trial in outcomes(out).items():
        results = [json.loads(e.result) for e in trial.trace.events if e.type == "tool"]
        assert [result["runtime"] for result in results[:2]] == [96, int(task_id[-1])]


EVENING = compiled(
    movies_domain("tools filter_catalog, get_metadata")
    + f"""task evening {{; {COMEDY}; volunteer highest rating
    volunteer runtime <= 80 else runtime <= 100
    after 1 offer {{; says "Not for toddlers."; drop genres; volunteer content_rating != "G"
    set runtime = 200 where id == "m01"; }}; }}""".replace("; ", "\n")
)


def test_a_person_as_the_agent_can_sort_and_is_told_of_events_afterwards():
    lines = ["/filter runtime < 100; sort rating desc", "Nothing fits.", "[[offer: m01]]"]
    before, verdict = played(*lines, "/recommend m08", suite=EVENING).split("Won: reward 1")
    assert before.index("m01 |") < before.index("m08 |") < before.index("m11 |")
    assert "100 or less" in before and "Not for toddlers." in before and "200" not in before
    assert "Events: 1 of 1 had happened\n  set runtime = 200" in verdict
    assert '"Comedy" (stated, not in force)' in verdict


def test_a_person_as_the_user_has_fallbacks_and_events_said_for_them():
    output = played("", "/card", *[""] * 6, as_user=True, suite=EVENING)
    first, later = output.split("Not for toddlers.")
    assert "     else      I'd like something with a runtime of 100 or less." in first
    assert "said for you" in first and "Won: reward 1" in later
