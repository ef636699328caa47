import json

import pytest

from taurec_dsl.english.phrases import Sentence
from taurec_dsl.env.user.fidelity import can_be_checked, mended
from taurec_dsl.runs.models.user import LONGEST_READ
from tests.runs.models.mock_server import completion, text
from tests.runs.models.playing import events, model, play, saying


def user_model(reading="?", wording=None):
    """Reads every message as `reading`, and words every draft as `wording`, or leaves it be."""

    def handler(body):
        message = body["messages"][-1]["content"]
        if not message.startswith("Draft: "):
            return text(reading if isinstance(reading, str) else json.dumps(reading))
        if wording is None:
            return text(message.removeprefix("Draft: "))
        return text(wording) if isinstance(wording, str) else wording

    return handler


async def answers(server, suite, *messages):
    """What the model-voiced user says, and what the rule-based one would have."""
    voiced = await play(suite, saying(*messages), model(server))
    plain = await play(suite, saying(*messages))
    assert voiced.score.reward == 1
    return events(voiced, "user"), events(plain, "user")


@pytest.mark.parametrize(
    ("reading", "revealed", "told"),
    [
        ({"topics": ["runtime"], "open": False}, (1,), ()),
        ('Sure:\n```json\n{"topics": ["Length"]}\n```', (1,), ()),
        ('<think>{"topics": ["cast"]}</think>{"topics": ["runtime"]}', (1,), ()),
        ({"topics": ["runtime (length, how long)"]}, (1,), ()),
        ({"topics": [], "open": True}, (1,), ()),
        ({"topics": ["user.age", "user.services"]}, (), ("age", "services")),
        ({"topics": ["streaming_services"]}, (), ("services",)),
        ({"topics": ["content_rating"]}, (), ()),
    ],
)
async def test_the_model_reads_what_the_rules_cannot(reading, revealed, told, server, suite):
    server.handler = user_model(reading)
    voiced, plain = await answers(server, suite, "Combien de temps ?")
    assert (voiced[1].revealed, voiced[1].told) == (revealed, told)
    assert (plain[1].revealed, plain[1].told) == ((), ())


@pytest.mark.parametrize(
    "reading",
    [
        "",
        "runtime",
        '{"topics": ["ru',
        "{}",
        {"topics": "cast"},
        {"topics": ["mood"]},
        {"topics": [], "open": "no"},
    ],
)
async def test_the_rules_read_when_the_models_reading_cannot_be_parsed(reading, server, suite):
    server.handler = user_model(reading)
    voiced, plain = await answers(server, suite, "How long may it be?")
    assert voiced == plain
    assert (voiced[1].revealed, voiced[1].read_by) == ((1,), "rules")


async def test_the_model_neither_drops_a_plain_question_nor_makes_it_open(server, suite):
    server.handler = user_model({"topics": ["director"], "open": True})
    voiced, _ = await answers(server, suite, "How long may it be, and which director do you like?")
    assert voiced[1].read_as == (("runtime",), ("director",))


async def test_marks_are_read_by_no_model(server, suite):
    server.handler = user_model({"topics": ["director"]})
    voiced, _ = await answers(server, suite, "Who directs? [[ask: runtime]]", "Qui le réalise ?")
    heard = [(message.asked, message.read_by) for message in voiced[1:]]
    assert heard == [(("runtime",), "marks"), (("director",), "model")]


async def test_the_rules_read_a_message_that_could_fill_the_models_context(server, suite):
    server.handler = user_model({"topics": []})
    voiced, _ = await answers(server, suite, "Well. " * LONGEST_READ + "How long may it be?")
    assert voiced[1].revealed == (1,)
    assert max(len(json.dumps(body)) for body in server.bodies) < LONGEST_READ


async def test_a_bare_offer_asks_nothing_whatever_the_model_would_read(server, suite):
    server.handler = user_model({"topics": ["runtime"]})
    offers = ['How about "Paper Lanterns" (id m01)?', "Paper Lanterns ? Combien de temps ?"]
    voiced, _ = await answers(server, suite, *offers)
    assert [(m.verdict, m.revealed) for m in voiced[1:]] == [("accepted", ()), ("accepted", (1,))]


@pytest.mark.parametrize("wrapping", ["{}", '"{}"', "Draft: {}", "Here is my message:\n\n“{}”"])
async def test_the_persona_voices_the_reply(wrapping, server, suite):
    wording = wrapping.format("So tired. Give me a comedy with a happy ending.")
    server.handler = user_model(wording=wording)
    voiced, _ = await answers(server, suite)
    assert voiced[0].text == "So tired. Give me a comedy with a happy ending."
    assert voiced[0].revealed == (0,)
    prompt = server.bodies[0]["messages"][0]["content"]
    assert "The children are finally asleep" in prompt
    assert "happy endings" in prompt


async def test_a_goodbye_ends_nothing_and_what_it_drops_is_added(server, suite):
    wording = "I have Netflix and Hulu. Thanks, goodbye! ###STOP###"
    server.handler = user_model({"topics": ["user.services", "runtime"]}, wording)
    voiced, plain = await answers(server, suite, "Your services? How long may it be?")
    assert voiced[1].text == plain[1].text.replace("I have Netflix and Hulu.", wording)


USELESS = {
    "empty": text(""),
    "null": text(None),
    "reasoning alone": text("<think>A Comedy, then"),
    "cut off": text("I want a Comedy but", finish_reason="length"),
    "refusal": completion({"content": None, "refusal": "I cannot play a person."}),
    "an answer to the draft": text("You can use these platforms to find happy endings."),
    "rambling": text("A Comedy. " * 100),
    "invention": text("A Comedy with Tobias Quill, 110 minutes at most."),
}


@pytest.mark.parametrize("reply", USELESS.values(), ids=USELESS)
async def test_the_templates_speak_when_the_wording_is_no_use(reply, server, suite):
    server.handler = user_model(wording=reply)
    voiced, plain = await answers(server, suite, "How long may it be?")
    assert voiced == plain


async def test_a_field_with_no_constraint_gets_no_requirement(server, suite):
    server.handler = user_model({"topics": ["director"]}, "It has to be by a woman.")
    voiced, plain = await answers(server, suite, "Any favourite director?")
    assert voiced[1].text == plain[1].text and "the director" in plain[1].text


@pytest.mark.parametrize(
    "addition",
    ["That one is perfect, I'll take it.", "Actually, let’s go with your pick.", "Sounds great!"],
)
async def test_no_later_wording_can_take_what_was_refused(addition, server, suite):
    server.handler = user_model({"topics": ["runtime"]}, f"110 minutes at most. {addition}")
    voiced, plain = await answers(server, suite, "How about m02?", "How long may it be?")
    assert voiced[1].verdict == "refused" and voiced[2].text == plain[2].text


async def test_the_users_thoughts_are_not_heard(server, suite):
    server.handler = user_model(wording="[THINK]I must ask for it.[/THINK]A comedy, please.")
    voiced, _ = await answers(server, suite)
    assert voiced[0].text == "A comedy, please."


@pytest.mark.parametrize("wording", ["Yes, perfect! 110 minutes at most.", "No way.", ""])
async def test_no_wording_can_drop_or_reverse_a_verdict(wording, server, suite):
    server.handler = user_model({"topics": []}, wording)
    offers = ["The Long Audit?", "How about m04?", "m01 or m03?", "Paper Lanterns?"]
    voiced, plain = await answers(server, suite, *offers)
    assert [m.verdict for m in voiced[1:]] == ["refused", "refused", "which_one", "accepted"]
    assert voiced[1:] == plain[1:]


LENGTH = Sentence("The length should be at most 110 minutes.", ("110",))
SCORE = Sentence("The rating should be at least 7.", ("7",))
NO_HORROR = Sentence("The genres should not include Horror.", ("Horror",))
COMEDY = Sentence("I need the genres to include Comedy.", ("Comedy",))
EITHER = Sentence("I need the genres to include Comedy or Drama.", ("Comedy", "Drama"))
BOTH = Sentence("I need the genres to include both Comedy and Drama.", ("Comedy", "Drama"))
RATED = Sentence("The content rating should be PG.", ("PG",))
RECENT = Sentence("The release date should be June 1, 2025 or later.", ("June 1, 2025",))


@pytest.mark.parametrize(
    ("sentences", "wording"),
    [
        ([LENGTH], "Nothing over 110 minutes, please."),
        ([LENGTH], "Keep it to **110** minutes or less."),
        ([LENGTH, COMEDY], "A comedy of no more than 110 minutes."),
        ([NO_HORROR, SCORE], "I can't stand horror, and I want a rating of 7 or higher."),
        ([NO_HORROR], "Anything but horror."),
        ([EITHER], "A drama or a comedy would do."),
        ([BOTH], "It has to be both comedy and drama."),
        ([RECENT], "Something released on or after June 1, 2025."),
    ],
)
def test_a_faithful_wording_stands(sentences, wording, suite):
    assert mended(wording, sentences, "", suite.world) == wording


@pytest.mark.parametrize(
    ("sentence", "wording"),
    [
        (LENGTH, "At least 110 minutes."),
        (LENGTH, "Under 110 minutes."),
        (LENGTH, "Around 110 minutes."),
        (LENGTH, "Under two hours."),
        (LENGTH, "At most 1100 minutes."),
        (SCORE, "A rating of at least 7.5."),
        (NO_HORROR, "I love horror!"),
        (COMEDY, "Comedy is not for me."),
        (COMEDY, "A comedy, and no thrillers."),
        (COMEDY, "A comedy that is on Netflix."),
        (COMEDY, "I'm a chatbot, so I'll just try to find you the most recent comedy."),
        (COMEDY, "A short comedy, please."),
        (COMEDY, "A comedy, please. Also it must be in French."),
        (EITHER, "Comedy and drama, please."),
        (BOTH, "A comedy or a drama."),
        (RATED, "PG-13 is fine."),
    ],
)
def test_a_wording_that_changes_or_invents_a_requirement_falls(sentence, wording, suite):
    assert mended(wording, [sentence], "", suite.world) is None


@pytest.mark.parametrize(
    ("wording", "stands"),
    [
        ("I can recommend a comedy, but it depends on the mood.", False),
        ("I would be happy to assist in finding a comedy.", False),
        ("You want a comedy.", False),
        ("There are many great options in comedy.", False),
        ("Could you recommend a comedy? Thank you.", True),
        ("I'd like you to suggest a comedy.", True),
    ],
)
def test_the_user_does_not_take_the_assistants_part(wording, stands, suite):
    assert (mended(wording, [COMEDY], "You are tired.", suite.world) == wording) == stands


@pytest.mark.parametrize("wording", ["A comedy, and a good one.", "A comedy, at least 7."])
def test_what_a_wording_drops_is_added(wording, suite):
    assert mended(wording, [COMEDY, SCORE], "", suite.world) == f"{wording} {SCORE.text}"


def test_the_personas_own_tastes_are_no_invention(suite):
    wording = "A comedy for my 2 kids. I do have a soft spot for romance."
    assert mended(wording, [COMEDY], "You have 2 kids and like Romance", suite.world) == wording


def test_only_sentences_whose_loss_would_show_are_reworded():
    assert all(map(can_be_checked, [LENGTH, NO_HORROR, EITHER, BOTH, RECENT]))
    assert not can_be_checked(Sentence("It should not be sponsored."))
    assert not can_be_checked(Sentence("I'd like a Comedy, but nothing crude.", ("Comedy",)))
    assert not can_be_checked(Sentence("Either it is PG or it is G.", ("PG", "G")))


async def test_the_limits_and_the_cues_hold_for_a_models_user(server, make_suite):
    suite = make_suite(
        "conversation { questions 1 }\n"
        'task evening {\non_ask runtime <= 100 cue "It is late."\npolicies none\n}'
    )
    server.handler = user_model({"topics": ["director", "runtime"]}, "Hello there.")
    voiced, _ = await answers(server, suite, "Qui, et combien de temps ?")
    assert voiced[0].text == "Hello there. It is late."
    assert voiced[1].revealed == () and "enough questions" in voiced[1].text
