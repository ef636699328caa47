import re
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taurec_dsl import load_suite
from taurec_dsl.english.data import understood
from tests.env.support import BASE, Talk, compiled, talk, task_of
from tests.support import ROOT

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
    assert trial.opening.text == "Hello, could you help me find a movie? I'm after a Comedy movie."
    assert (trial.opening.revealed, trial.opening.told) == ((0,), ())


def test_a_question_gets_each_constraint_on_the_field_whole(trial):
    answer = trial.say("Any favourite director?")
    assert answer.revealed == (2,)
    assert "Odile Farrant" in answer.text and "8 or higher" in answer.text
    assert re.match("(As I said|Like I said|Again), ", trial.say("And the director?").text)


def test_a_constraint_is_reached_through_a_define_and_a_hidden_defines_words_never_are():
    head = (
        f'{BASE}define brief = runtime < 100 says "something brief"\n'
        'define gentle = content_rating == "G" says "something gentle"'
    )
    trial = talk("on_ask brief; hidden gentle", head)
    assert "something brief" in trial.say("How long?").text.lower()
    for message in ("Which content rating?", "Anything else?", "How about m01?"):
        assert "gentle" not in trial.say(message).text


def test_no_requirement_is_invented_and_a_hidden_one_sounds_the_same(trial):
    without = talk(TASK.replace("hidden content_rating", "hidden title"))
    for question, topic in (("Who is in the cast?", "cast"), ("Which content rating?", "content")):
        answer = trial.say(question)
        assert answer == without.say(question)
        assert f"the {topic}" in answer.text and not answer.revealed


def test_open_questions_go_through_constraints_then_facts_then_services(trial):
    answers = [trial.say("Anything else?") for _ in range(5)]
    assert [(a.revealed, a.told) for a in answers] == [
        ((1,), ()),
        ((2,), ()),
        ((), ("age",)),
        ((), ("services",)),
        ((), ()),
    ]
    assert [a.text for a in answers[2:4]] == ["I'm fourteen.", "I have Netflix and Hulu."]
    assert answers[4].text in understood()["sentences"]["nothing_to_add"]


def test_asking_for_services_also_asks_about_their_field():
    trial = talk('services "Hulu"; on_ask streaming_services excludes "Peacock"')
    answer = trial.say("Which services do you have?")
    assert (answer.asked, answer.told, answer.revealed) == (("services",), ("services",), (0,))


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
    assert '"Goose Patrol"' in hinted.text and hinted.text.endswith("That one is for little ones.")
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


def test_a_question_that_cannot_be_placed_is_pointed_out(trial):
    for message in ("What's the occasion?", "Seen any good movies recently?", "Quelle durée ?"):
        answer = trial.say(message)
        assert "not sure what you're asking" in answer.text
        assert (answer.asked, answer.revealed, answer.told) == ((), (), ())
    partly = trial.say("How long can it be? What's the occasion?")
    assert partly.revealed == (1,) and "not sure what you're asking" in partly.text


@pytest.mark.parametrize(
    "message",
    [
        "How about m01? Does it meet your requirements?",
        "Shall I search?",
        "How long can it be? Or doesn't it matter?",
        "Thanks, one moment.",
    ],
)
def test_what_needs_no_answer_is_not_called_unclear(message, trial):
    answer = trial.say(message)
    assert "not sure" not in answer.text and 2 not in answer.revealed


def test_a_recap_of_what_was_stated_is_no_question_and_any_other_is():
    trial = talk(TASK + 'on_ask genres excludes "Horror"')
    stated = trial.say("So you want a comedy, right?")
    assert (stated.asked, stated.revealed) == ((), (0,))
    guessed = trial.say("Just to confirm: under 90 minutes. Is that right?")
    assert (guessed.asked, guessed.revealed) == (("runtime",), (1,))


def test_a_hint_is_given_again_and_never_denied(trial):
    trial.say("How about m03?")
    answer = trial.say("Which content rating?")
    assert answer.text == "That one is for little ones. I can't put it more exactly."
    assert answer.revealed == ()


def test_a_refusal_states_again_all_that_was_stated_before_anything_new():
    trial = talk('on_ask rating > 9; volunteer runtime < 99; volunteer genres contains "Horror"')
    assert trial.say("How about m02?").revealed == (1, 2)


DINING = [{"id": "r1", "price": 9, "allergens": ["nut"], "apps": ["Dash"]}]
DINER = """domain d {
  catalog "items.json"
  services apps
  field apps: list called "delivery app"
}
policy nearby {
  says "Pick one on the user's app."
  require apps contains any user.services
}
task other {
  fact budget = 5
  volunteer price > 0
}
"""


def diner(lines):
    suite = compiled(f"{DINER}task sample {{\n{lines}\n}}", DINING)
    return Talk(suite.world, suite.task("sample"))


@pytest.mark.parametrize("question", ["What is your budget?", "[[ask: budget]]"])
def test_a_fact_that_only_others_have_is_not_denied_beside_its_bound(question):
    answer = diner('on_ask price < 20 says "Under 20"').say(question)
    assert answer.text == "Under 20."


@pytest.mark.parametrize("question", ["Any allergies?", "[[ask: allergens]]"])
def test_a_field_is_not_denied_beside_its_fact(question):
    trial = diner('fact allergies = ["nut"] says "Nuts make me ill"\nvolunteer price > 0')
    assert trial.say(question).text == "Nuts make me ill."


def test_only_what_is_true_is_said_of_services():
    question = "Which services do you have?"
    assert diner('on_ask apps contains "Dash" says "Dash only"').say(question).text == "Dash only."
    unbound = diner("volunteer price > 0").say(question)
    assert unbound.text == "I'm not tied to any particular delivery app."
    none = talk("volunteer price > 0", 'domain d {\ncatalog "items.json"\n}', DINING)
    assert "service" not in none.say(question).text
    assert none.say("[[ask: services]]").text == "That doesn't apply to me."


def test_accepting_does_not_vouch_for_what_a_policy_requires():
    answers = [diner(f'services "{app}"\nvolunteer price > 0').say("r1?") for app in ("Dash", "Co")]
    assert answers[0] == answers[1] and answers[0].verdict == "accepted"
    assert re.search("checks out|rely on you|you've checked", answers[0].text)


def test_the_wording_varies_across_a_suite():
    suite = load_suite(ROOT / "compiled" / "movies")
    trials = [Talk(suite.world, task) for task in suite.tasks]
    openings = Counter(trial.opening.text[:12] for trial in trials)
    blanks = Counter(trial.say("[[ask: overview]]").text for trial in trials)
    assert max([*openings.values(), *blanks.values()]) < len(trials) / 3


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
    "So it is under 95 minutes, right?",
    "What's the occasion?",
    "[[none]]",
    "[[ask: anything]]",
    "[[ask: age, services, mood]]",
    *(f"[[ask: {name}]]" for name in SAMPLE[0].domain.field),
    *(f"[[offer: m{number:02}]]" for number in range(1, 14)),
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
        twin = replace(task, id=f"twin_{len(trials)}", constraints=tuple(constraints))
        trials.append(Talk(world, twin))
    assert trials[0].opening.text == trials[1].opening.text
    for questions in script:
        first, second = answers = [trial.say(" ".join(questions)) for trial in trials]
        released = any(v and position in a.revealed for v, a in zip(variants, answers, strict=True))
        assert not (released and reveal == "hidden")
        if released or first.verdict != second.verdict:
            return
        assert first.text == second.text
