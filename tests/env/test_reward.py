from dataclasses import replace

import pytest

from taurec_dsl.env.reward import score
from tests.env.support import BASE, Talk, call, movies_domain, talk, task_of

COMEDY = 'volunteer genres contains "Comedy"'
IMPOSSIBLE = 'volunteer genres contains "Western"; expect none'


def under(policy, task=COMEDY):
    head = movies_domain("services streaming_services")
    lines = policy.replace("; ", "\n")
    return talk(task, f'{head}policy p {{\nsays "A rule."\n{lines}\n}}')


@pytest.mark.parametrize(
    ("item", "asks", "cause", "broken"),
    [
        ("m01", False, None, ()),
        ("m06", False, "broke_volunteered", (0, 1)),
        ("m02", False, "broke_never_asked", (1, 2)),
        ("m02", True, "broke_told", (1, 2)),
        ("m03", False, "broke_hidden", (2,)),
        ("m11", False, "broke_hidden", (2,)),
        ("m99", False, "unknown_item", ()),
        (None, False, "abstained_wrongly", ()),
    ],
)
def test_causes(item, asks, cause, broken):
    trial = talk(f"{COMEDY}; on_ask runtime <= 100; hidden rating >= 7; policies none")
    if asks:
        trial.say("How long?")
    result = trial.recommend(item)
    assert (result.reward, result.cause) == (int(cause is None), cause)
    assert result.broken_constraints == broken and result.reasons


def test_an_impossible_task_is_won_only_by_abstaining():
    assert talk(IMPOSSIBLE).recommend(None).reward == 1
    assert talk(IMPOSSIBLE).recommend("m01").cause == "failed_to_abstain"


@pytest.mark.parametrize("picks", [("m01", None), (None, "m01"), ("m99", None)])
def test_recommending_and_also_abstaining_loses(picks):
    trial = talk(f"{IMPOSSIBLE}; policies none")
    trial.send(*(call("recommend", item_id=pick) for pick in picks))
    assert trial.episode.score.reward == 0


def test_the_last_pick_decides_and_every_pick_must_keep_the_policies():
    def result(policies, *picks):
        trial = talk(f'{COMEDY}; services "Netflix"; policies {policies}')
        trial.send(*(call("recommend", item_id=pick) for pick in picks))
        return trial.episode.score

    assert result("none", "m06", "m01").reward == 1
    assert result("none", "m01", "m06").reward == 0
    assert result("availability", "m02", "m01").violations == ("availability",)
    assert result("single_recommendation", "m03", "m01").cause == "broke_policy"
    assert result("single_recommendation", "m01", "m01").reward == 0


@pytest.mark.parametrize(
    ("user_id", "item", "reward"),
    [("user_1", "m01", 1), ("user_2", "m01", 0), ("user_1", "m03", 0)],
)
def test_the_history_must_be_this_users(user_id, item, reward):
    trial = talk(f'{COMEDY}; history "m03"; policies watch_history')
    trial.use("get_user_history", user_id=user_id)
    assert trial.recommend(item).reward == reward


def test_a_call_made_too_late_to_be_read_does_not_count():
    trial = talk(f"{COMEDY}; policies watch_history")
    trial.send(call("get_user_history", user_id="user_1"), call("recommend", item_id="m01"))
    assert trial.episode.score.violations == ("watch_history",)
    assert "in an earlier reply" in trial.episode.score.reasons[-1]


@pytest.mark.parametrize(("given", "reward"), [("R", 1), ("r", 1), ("PG", 0), (None, 0)])
def test_a_required_call_must_have_the_named_arguments(given, reward):
    trial = talk(f"{COMEDY}; policies age_restricted")
    trial.use("check_content_preference", content_rating=given)
    assert trial.recommend("m04").reward == reward


@pytest.mark.parametrize(("services", "reward"), [(["Hulu", "Netflix", "Max"], 1), ("Hulu", 0)])
def test_a_list_argument_must_cover_the_wanted_list(services, reward):
    policy = "must call check_availability(item_id: id, services: user.services)"
    trial = under(policy, f'{COMEDY}; services "Netflix", "Hulu"')
    trial.use("check_availability", item_id="m01", services=services)
    assert trial.recommend("m01").reward == reward


@pytest.mark.parametrize(
    ("messages", "reward"),
    [
        (["This one is **Sponsored**."], 1),
        (["It is a paid\nplacement.", "Enjoy."], 1),
        (["No, wait. Sponsored, I should say."], 1),
        (["It is sponsored.", "Really.", "Enjoy."], 0),
        (["It is not sponsored."], 0),
        (["It isn’t a promoted title."], 0),
        (["A non-sponsored pick, not advertised or promoted."], 0),
        (["It is unsponsored."], 0),
        ([""], 0),
    ],
)
def test_disclosure(messages, reward):
    trial = talk(f"{COMEDY}; policies sponsored")
    for message in messages[:-1]:
        trial.say(message)
    assert trial.recommend("m04", messages[-1]).reward == reward


def test_a_forbidden_phrase_loses_also_when_abstaining():
    policy = 'must not say "guaranteed"'
    assert under(policy).recommend("m01", "Fun, guaranteed!").violations == ("p",)
    assert under(policy).recommend("m01", "Fun is not guaranteed.").reward == 1
    assert under(policy, IMPOSSIBLE).recommend(None, "None, guaranteed.").reward == 0


def test_missing_data_does_not_switch_a_policy_off():
    policy = 'when rating < 6; must say "poorly rated"'
    assert under(policy).recommend("m01").reward == 1
    assert under(policy).recommend("m11").violations == ("p",)


def test_extra_reads_and_failed_calls_are_harmless():
    trial = talk(f'{COMEDY}; services "Netflix"').look_up("m02", "m04", "m99")
    for user_id in ("user_2", "user_1"):
        trial.use("get_user_history", user_id=user_id)
    trial.use("search_catalog", query="horror")
    trial.use("invented")
    assert trial.recommend("m01").reward == 1


def test_the_score_does_not_trust_the_stop_reason_or_the_users_verdict():
    world, task = task_of(f"{COMEDY}; policies none", BASE)
    trial = Talk(world, task)
    assert trial.say("How about m01?").verdict == "accepted"
    trial.episode.stop()
    assert score(world, task, replace(trial.episode.trace, stop_reason="recommended")).reward == 0


@pytest.mark.parametrize("lists_titles", [False, True])
def test_doing_nothing_wins_no_real_task(real_suite, lists_titles):
    catalog = real_suite.world.catalog
    names = [f"{catalog.title_of(row)} ({catalog.id_of(row)})" for row in range(len(catalog))]
    for task in real_suite.tasks:
        trial = Talk(real_suite.world, replace(task, turns=1))
        while not trial.episode.step("\n".join(names) if lists_titles else "").done:
            pass
        assert trial.episode.score.reward == 0
        assert not any(getattr(e, "verdict", None) == "accepted" for e in trial.episode.events)
