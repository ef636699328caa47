"""The `conversation` block, cues and `must confirm`, as an agent meets them."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taurec_dsl.core.conversation import Conversation
from tests.env.support import BASE, Talk, call, talk
from tests.env.test_user import MESSAGES, SAMPLE, WITHHELD

TASK = (
    'services "Hulu"; fact age = 14; volunteer genres contains "Comedy"; policies none'
    '; on_ask genres excludes "Horror"; on_ask runtime <= 100 hint "Too long."'
    '; hidden rating >= 7 hint "Not good."'
)


def under(limits, task=TASK):
    return talk(task, BASE + "conversation {\n" + limits.replace("; ", "\n") + "\n}")


def test_topics_are_answered_in_order_until_the_questions_run_out():
    trial = under("questions 2")
    answer = trial.say("[[ask: cast, services, runtime]]")
    assert (answer.told, answer.revealed, answer.questions_used) == (("services",), (), 2)
    assert "enough questions" in answer.text
    assert trial.say("How long can it be?").revealed == ()


def test_a_topic_uses_a_question_only_once_and_a_stated_one_none():
    trial = under("questions 1")
    assert trial.say("[[ask: genres]]").revealed == (0, 1)
    used = [trial.say(f"[[ask: {name}]]").questions_used for name in ("mood", "cast", "cast")]
    assert used == [0, 1, 0]
    assert "enough" not in trial.say("[[ask: cast, genres]]").text


def test_what_cannot_be_placed_and_a_true_recap_use_nothing():
    trial = under("questions 1")
    for message in ("What's the occasion?", "So you want a comedy, right?", "How about m01?"):
        assert trial.say(message).questions_used == 0
    assert trial.say("So it's under two hours, right?").questions_used == 1


def test_topics_that_one_phrase_marks_use_one_question():
    head = 'domain d {\ncatalog "items.json"\n}\nconversation { questions 1 }'
    items = [{"id": "a", "price": 5, "fee": 1}]
    for question in ("What's your budget?", "[[ask: price, fee, budget]]"):
        trial = talk("fact budget = 9; on_ask price < 9; on_ask fee < 2", head, items)
        answer = trial.say(question)
        assert (answer.revealed, answer.told, answer.questions_used) == ((0, 1), ("budget",), 1)


def test_a_unit_that_several_fields_share_marks_none_of_them():
    fields = "".join(f'field {name}: number unit "cm"\n' for name in ("width", "depth"))
    head = f'domain d {{\ncatalog "items.json"\n{fields}}}\nconversation {{ questions 1 }}'
    trial = talk("on_ask width < 9; on_ask depth < 9", head, [{"id": "a", "width": 5, "depth": 1}])
    answer = trial.say("How many cm?")
    assert (answer.revealed, answer.questions_used) == ((), 0)
    assert trial.say("How many cm wide?").revealed == (0,)


def test_the_agent_is_not_told_of_services_that_the_suite_has_no_use_for():
    head = 'domain d {\ncatalog "items.json"\n}\nconversation { marks }'
    trial = talk("on_ask width < 9", head, [{"id": "a", "width": 5}])
    assert trial.episode.briefing.rules[-1] == "The topics are: id, width."


def test_open_questions_have_their_own_limit_and_use_questions():
    trial = under("questions 2; open 1")
    assert trial.say("Anything else?").revealed == (1,)
    declined = trial.say("Anything else?")
    assert "ask me about something in particular" in declined.text and not declined.questions_used
    assert trial.say("[[ask: runtime, cast]]").revealed == (2,)
    assert under("questions 1").say("[[ask: anything, runtime]]").revealed == (1,)
    assert under("questions 1").say("[[ask: runtime, anything]]").revealed == (2,)


def test_a_wasted_question_draws_nothing_and_serves_no_policy():
    answer = under("questions 9").say("[[ask: cast, runtime, services, rating, genres]]")
    assert (answer.questions_used, answer.questions_wasted) == (4, 2)


def test_a_vague_refusal_gives_a_hint_and_states_only_what_was_stated():
    named = under("refusals named").say("[[offer: m04]]")
    assert (named.revealed, named.hinted) == ((2,), ())
    trial = under("refusals vague")
    vague = trial.say("[[offer: m04]]")
    assert (vague.revealed, vague.hinted) == ((), (2,)) and vague.text.endswith("Too long.")
    assert trial.say("[[ask: runtime]]").revealed == (2,)
    assert trial.say("[[offer: m04]]").revealed == (2,)


def test_a_cue_is_in_the_first_message_and_is_never_denied():
    trial = talk('on_ask runtime <= 100 cue "It is late"; hidden rating >= 7 cue "No duds."')
    assert trial.opening.text.endswith("It is late. No duds.")
    assert (trial.opening.revealed, trial.opening.hinted) == ((), (0, 1))
    again = trial.say("How well rated?")
    assert (again.text, again.followed_up) == ("No duds. I can't put it more exactly.", (1,))
    assert trial.say("How long? And what rating?").followed_up == (0,)


def test_the_blocks_patience_turns_and_calls_hold():
    trial = under("patience 1; turns 3; calls 2")
    assert [trial.say("[[offer: m04]]").verdict for _ in range(2)] == ["refused", "out_of_patience"]
    assert not trial.send(call("search_catalog", query="a")).done
    assert trial.send(call("search_catalog", query="b")).done
    assert trial.episode.trace.stop_reason == "tool_limit"
    short = under("turns 1")
    short.say("Hello.")
    assert short.episode.trace.stop_reason == "turn_limit"


def test_the_agent_is_told_every_limit_and_the_topics():
    every = "questions 4; open 1; refusals vague; patience 2; turns 12; calls 40; marks"
    rules = " ".join(under(every).episode.briefing.rules)
    told = ["4 questions", "1 open", "hint", "2 suggestions", "12 turns", "40 tool calls", "[[ask:"]
    assert [words for words in told if words not in rules] == []
    assert "runtime, genres" in rules and "services" in rules and "age" in rules
    assert "[[" not in " ".join(under("questions 4").episode.briefing.rules)
    assert talk(TASK).episode.briefing.rules == ()


@pytest.mark.parametrize(
    ("offers", "reward"),
    [([], 0), (["m03"], 0), (["m01, m03"], 0), (["m01"], 1), (["m01", "m03"], 1)],
)
def test_must_confirm_needs_that_very_item_accepted(offers, reward):
    head = f'{BASE}policy sure {{\nsays "Get a yes."\nmust confirm\n}}'
    trial = talk('volunteer genres contains "Comedy"; policies sure', head)
    for ids in offers:
        trial.say(f"[[offer: {ids}]]")
    assert trial.recommend("m01", "[[offer: m01]]").reward == reward


LIMITS = st.builds(
    Conversation,
    questions=st.none() | st.integers(0, 5),
    open=st.none() | st.integers(0, 2),
    refusals=st.sampled_from(["named", "vague"]),
    marks=st.booleans(),
)


@given(
    LIMITS,
    st.sampled_from(["hidden", "on_ask"]),
    st.lists(st.none() | st.sampled_from(WITHHELD), min_size=2, max_size=2, unique=True),
    st.integers(0, 4),
    st.lists(st.lists(st.sampled_from(MESSAGES), min_size=1, max_size=3), max_size=12),
)
def test_the_limits_give_no_withheld_constraint_away(limits, reveal, variants, position, script):
    world, task = SAMPLE
    world, trials = replace(world, conversation=limits), []
    for number, variant in enumerate(variants):
        constraints = list(task.constraints)
        withheld = [replace(variant, reveal=reveal, hint="Hm.")] if variant else []
        constraints[position:position] = withheld
        trials.append(Talk(world, replace(task, id=f"t{number}", constraints=tuple(constraints))))
    assert trials[0].opening.text == trials[1].opening.text
    assert trials[0].episode.briefing == trials[1].episode.briefing
    for questions in script:
        first, second = answers = [trial.say(" ".join(questions)) for trial in trials]
        said = [(*a.revealed, *a.hinted) for v, a in zip(variants, answers, strict=True) if v]
        if any(position in each for each in said) or first.verdict != second.verdict:
            return
        assert (first.text, first.questions_used) == (second.text, second.questions_used)
