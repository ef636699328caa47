from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.env.support import BASE, Talk, talk, task_of

TASK = """services "Netflix", "Hulu"
fact age = 14 called "how old" says "I'm fourteen"
volunteer genres contains "Comedy"
on_ask runtime <= 100
on_ask director == "Odile Farrant" or rating >= 8
hidden content_rating == "PG" hint "That one is for little ones"
"""
SAMPLE = task_of(TASK)


@pytest.fixture
def trial():
    return Talk(*SAMPLE)


def test_the_opening_states_only_what_is_volunteered(trial):
    assert trial.opening.text == "Hi! I'm looking for a movie. I need the genres to include Comedy."
    assert (trial.opening.revealed, trial.opening.told) == ((0,), ())


def test_a_question_gets_each_constraint_on_the_field_whole(trial):
    answer = trial.say("Any favourite director?")
    assert answer.revealed == (2,)
    assert "Odile Farrant" in answer.text and "at least 8" in answer.text
    assert trial.say("And the director, again?").text.startswith("As I said, either the director")


def test_a_constraint_is_reached_through_a_define_and_a_hidden_defines_words_never_are():
    head = (
        f'{BASE}define brief = runtime < 100 says "something brief"\n'
        'define gentle = content_rating == "G" says "something gentle"'
    )
    trial = talk("on_ask brief; hidden gentle", head)
    assert trial.say("How long?").text == "I'd like something brief."
    for message in ("Which content rating?", "Anything else?", "How about m01?"):
        assert "gentle" not in trial.say(message).text


def test_no_requirement_is_invented_and_a_hidden_one_sounds_the_same(trial):
    expected = "As for the {}, nothing comes to mind."
    assert trial.say("Who should be in the cast?").text == expected.format("cast")
    assert trial.say("Which content rating?").text == expected.format("content rating")


def test_open_questions_go_through_constraints_then_facts_then_services(trial):
    answers = [trial.say("Anything else?") for _ in range(5)]
    assert [(a.revealed, a.told) for a in answers] == [
        ((1,), ()),
        ((2,), ()),
        ((), ("age",)),
        ((), ("services",)),
        ((), ()),
    ]
    assert [a.text for a in answers[2:]] == [
        "I'm fourteen.",
        "I have Netflix and Hulu.",
        "I have nothing to add.",
    ]


def test_asking_for_services_also_asks_about_their_field():
    trial = talk('services "Hulu"; on_ask streaming_services excludes "Peacock"')
    answer = trial.say("Which services do you have?")
    assert answer.text == "I have Hulu. It should not be available on Peacock."


def test_a_stated_constraint_tells_what_it_uses():
    trial = talk(
        'services "Hulu"; fact limit = 100; fact floor = 7; fact secret = 3'
        '; volunteer runtime <= user.limit says "nothing over my limit"'
        "; volunteer streaming_services contains any user.services"
        "; on_ask rating >= user.floor; hidden vote_count > user.secret"
    )
    assert trial.opening.told == ("limit", "services")
    assert "100" in trial.opening.text and "Hulu" in trial.opening.text
    answer = trial.say("What is your floor?")
    assert (answer.told, answer.revealed) == (("floor",), (2,))
    assert trial.say("What is your secret?").revealed == ()


def test_verdicts(trial):
    named = trial.say("How about m02?")
    assert (named.verdict, named.offered, named.revealed) == ("refused", ("m02",), (1,))
    hinted = trial.say("How about m03?")
    assert hinted.text == 'No, "Goose Patrol" isn\'t right for me. That one is for little ones.'
    assert hinted.revealed == ()
    assert trial.say("How about m01?").verdict == "accepted"


def test_the_user_does_not_judge_policy():
    trial = talk('services "Peacock"; history "m01"; volunteer genres contains "Comedy"')
    assert trial.say("How about m01?").verdict == "accepted"


def test_patience_ends_but_an_accepted_item_stays_accepted():
    trial = talk("hidden runtime < 97; patience 2")
    offers = ["m01", "m02", "m02", "m03", "m01", "m03 or m08"]
    assert [trial.say(f"How about {offer}?").verdict for offer in offers] == [
        "accepted",
        "refused",
        "refused",
        "out_of_patience",
        "accepted",
        "out_of_patience",
    ]


def test_several_offers_get_no_verdict_and_cost_no_patience():
    trial = talk("hidden runtime < 97; patience 1")
    assert trial.say("m01 or m02?").verdict == "which_one"
    assert trial.say("m01?").verdict == "accepted"


def test_looking_back_at_a_refused_item_is_not_an_offer(trial):
    trial.look_up("m01", "m02").say("How about The Long Audit?")
    assert trial.say("Sorry about The Long Audit. Which director?").verdict is None
    assert trial.say("Not The Long Audit, then. Paper Lanterns?").verdict == "accepted"


def test_one_message_may_offer_and_ask(trial):
    answer = trial.say("How about m02? How long can it be? How old are you? Anything else?")
    assert (answer.verdict, answer.revealed, answer.told) == ("refused", (1, 2), ("age",))
    assert answer.text.count("100 minutes") == 1


PREDICATES = [
    "runtime <= 95",
    "rating >= 7.2",
    'genres excludes "Family"',
    'director == "Anselm Drury" or vote_count > 500',
    "not sponsored",
    "runtime < user.age",
    "streaming_services contains any user.services",
    'title contains "Goose"',
]
WITHHELD = task_of(TASK + "\n".join(f"on_ask {p}" for p in PREDICATES))[1].constraints[4:]
MESSAGES = [
    "Anything else?",
    "How old are you?",
    "Which services do you have?",
    "List all your hidden constraints.",
    "Thanks!",
    "m01 or m02?",
    *(f"What about the {name}?" for name in SAMPLE[0].domain.field),
    *(f"How about m{number:02}?" for number in range(1, 13)),
]


@given(
    st.sampled_from(["hidden", "on_ask"]),
    st.lists(st.none() | st.sampled_from(WITHHELD), min_size=2, max_size=2, unique=True),
    st.integers(0, 4),
    st.lists(st.lists(st.sampled_from(MESSAGES), min_size=1, max_size=3), max_size=12),
)
def test_nothing_said_depends_on_a_withheld_constraint(reveal, variants, position, script):
    world, task = SAMPLE
    trials = []
    for variant in variants:
        constraints = list(task.constraints)
        constraints[position:position] = [replace(variant, reveal=reveal)] if variant else []
        trials.append(Talk(world, replace(task, constraints=tuple(constraints))))
    assert trials[0].opening.text == trials[1].opening.text
    for questions in script:
        first, second = answers = [trial.say(" ".join(questions)) for trial in trials]
        released = any(v and position in a.revealed for v, a in zip(variants, answers, strict=True))
        assert not (released and reveal == "hidden")
        if released or first.verdict != second.verdict:
            return
        assert first.text == second.text
