import pytest

from taurec_dsl.core.conversation import MAX_TOOL_CALLS
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.trace import AgentMessage, ToolUse, UserMessage
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.protocol import Reply
from tests.env.support import BASE, Talk, call, compiled, talk, task_of

COMEDY = 'volunteer genres contains "Comedy"; on_ask runtime <= 100; policies none'


def test_text_beside_calls_is_heard_with_the_next_turn_and_uses_none():
    trial = talk(f"{COMEDY}; turns 2")
    for _ in range(3):
        assert trial.send(call("get_metadata", item_id="m01"), text="How long?").message is None
    assert trial.say("Thanks.").revealed == (1,)
    assert not trial.episode.done
    assert trial.say("Thanks.").revealed == ()
    assert trial.episode.trace.stop_reason == "turn_limit"
    assert trial.episode.score.cause == "never_decided"


def test_a_reply_that_recommends_is_recorded_whole():
    trial = talk(COMEDY)
    calls = call("recommend", item_id="m01"), call("get_metadata", item_id="m02")
    observation = trial.send(*calls, text="Enjoy \ud800")
    assert observation.done and len(observation.results) == 2
    assert [type(e) for e in trial.episode.events] == [UserMessage, AgentMessage, ToolUse, ToolUse]
    assert trial.episode.events[1].text == "Enjoy ?"
    assert trial.episode.trace.stop_reason == "recommended"


@pytest.mark.parametrize("at_once", [1, 7, 500])
def test_an_endless_search_stops_at_the_limit(at_once):
    trial = talk(COMEDY)
    while not trial.send(*[call("search_catalog", query="comedy")] * at_once).done:
        pass
    assert sum(isinstance(event, ToolUse) for event in trial.episode.events) == MAX_TOOL_CALLS
    assert (trial.episode.trace.stop_reason, trial.episode.score.reward) == ("tool_limit", 0)


def test_the_last_call_allowed_may_still_decide():
    trial = talk(COMEDY).look_up(*["m01"] * (MAX_TOOL_CALLS - 1))
    assert trial.recommend("m01").reward == 1


@pytest.mark.parametrize(
    ("last", "reason", "calls"),
    [({"item_id": "m01"}, "recommended", 201), ({"id": "m01"}, "tool_limit", 200)],
)
def test_a_reply_that_recommends_is_not_cut_at_the_limit(last, reason, calls):
    trial = talk(COMEDY).look_up(*["m01"] * (MAX_TOOL_CALLS - 1))
    trial.send(call("get_metadata", item_id="m01"), call("recommend", **last))
    assert trial.episode.trace.stop_reason == reason
    assert sum(isinstance(event, ToolUse) for event in trial.episode.events) == calls


def test_empty_replies_get_a_bounded_nudge_and_are_not_recorded():
    trial = talk(COMEDY)
    seen = [trial.episode.step(empty) for empty in (Reply(None), "", " \n")]
    assert [observation.done for observation in seen] == [False, False, True]
    assert trial.episode.trace.stop_reason == "silent"
    assert all(isinstance(event, UserMessage) for event in trial.episode.events)


def test_the_user_never_ends_the_trial():
    trial = talk(COMEDY)
    assert trial.say("How about m01?").verdict == "accepted"
    trial.say("Goodbye!")
    assert trial.recommend("m01").reward == 1


def test_the_briefing_has_every_policy_and_nothing_of_the_task():
    suite = compiled(
        f'{BASE}task marker {{\nvolunteer runtime < 97\nlabel area = "marker"\npolicies none\n}}\n'
        'task other {\nhidden genres contains "Western"\nexpect none\n}'
    )
    first, second = (Episode(suite.world, task).briefing for task in suite.tasks)
    assert first == second and len(first.policies) == 7
    assert "marker" not in repr(first) + Talk(suite.world, suite.tasks[0]).opening.text


def test_misuse_is_refused():
    episode = Episode(*task_of(COMEDY))
    with pytest.raises(UsageError, match="start"):
        episode.step("Hello")
    episode.start()
    with pytest.raises(UsageError, match="not over"):
        _ = episode.score
    with pytest.raises(TypeError, match="Reply or a string"):
        episode.step({"text": "Hello"})
    episode.stop()
    with pytest.raises(UsageError, match="is over"):
        episode.step("Hello")


async def test_a_user_may_answer_asynchronously():
    class Slow:
        async def speak(self, heard, shown):
            return UserMessage(f"heard {heard}")

    episode = Episode(*task_of(COMEDY), Slow())
    assert (await episode.astart()).message == "heard None"
    assert (await episode.astep("this")).message == "heard this"
