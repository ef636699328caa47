import pytest
from hypothesis import given
from hypothesis import strategies as st

from taurec_dsl.env.user.reader import RuleReader
from tests.env.messages import DATA, examples, misreadings
from tests.env.support import Talk, task_of
from tests.support import CASES


def test_the_known_misreadings_are_read_rightly():
    assert list(misreadings(CASES / "misread.jsonl")) == []


@pytest.mark.parametrize("path", sorted(DATA.glob("*.jsonl")), ids=lambda path: path.stem)
def test_the_labelled_messages_are_understood(path):
    most = 0.08 if path.stem == "measured" else 0.04
    assert sum(1 for _ in misreadings(path)) <= most * len(examples(path))


ITEMS = [
    {
        "id": f"g{n}",
        "name": f"Game {n}",
        "designers": ["Ada Quill"],
        "average_rating": 7.5,
        "ratings_count": 10,
        "publication_year": 2001,
        "play_time": 30,
        "cost": 20,
        "primary_themes": [theme],
        "country_code": country,
        "category": "party",
        "shops": ["Mart"],
    }
    for n, (theme, country) in enumerate([("Pirates", "US"), ("Deep Space", "FR")])
]
HEAD = """domain d {
  catalog "items.json"
  noun "game"
  services shops
  field play_time: number unit "minutes"
}"""
SAMPLE = task_of("fact age = 9; fact budget = 20; on_ask cost < 30", HEAD, ITEMS)


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("Any favourite designer?", "designers"),
        ("Do you care who designed it?", "designers"),
        ("Do you like Ada Quill?", "designers"),
        ("How well rated must it be?", "average_rating"),
        ("Does it matter how many ratings it has?", "ratings_count"),
        ("Popular, or obscure?", "ratings_count"),
        ("Something from the 90s?", "publication_year"),
        ("How long do you have?", "play_time"),
        ("Is the playtime important?", "play_time"),
        ("Is $25 too much?", "cost budget"),
        ("Which themes do you like?", "primary_themes"),
        ("pirates or deep space?", "primary_themes"),
        ("How long should the pirates one be?", "play_time"),
        ("Which countries?", "country_code"),
        ("Must it be US made?", "country_code"),
        ("Will you join us?", ""),
        ("What kind of game do you like?", "category"),
        ("What platforms are you on?", "services"),
        ("How old are you?", "age"),
        ("Are you 18 or older?", "age"),
        ("How old can it be?", "publication_year"),
        ("What's your name?", ""),
        ("Which themes have you enjoyed recently?", "primary_themes"),
        ("Should it have been published recently?", "publication_year"),
        ("What's putting you off?", "open"),
        (
            "Tell me:\n1. **Themes**\n2. Cost\n\nI will check the ratings.",
            "primary_themes cost budget",
        ),
        ("So far:\n- Theme: pirates\n- Cost: 20\nDid I miss anything?", "open"),
        ("Got it, under 30 minutes — any themes?", "primary_themes"),
        ("Noted: a low cost and a short play time.", ""),
        ("Would you like to know more about the designers?", ""),
        ("This one is from 1999. Is that a problem?", "publication_year"),
        ("It is from 1999, and takes 30 minutes. Is that okay?", ""),
        ("What are you looking for?", "open"),
        ("Any other preferences, such as the year?", "publication_year open"),
    ],
)
def test_questions_are_understood_with_no_called_words(message, asked):
    reading = RuleReader(*SAMPLE).read(message, {})
    assert [*reading.topics, *["open"] * reading.open] == asked.split()


def test_services_can_be_asked_for_where_no_field_has_them():
    sample = task_of('services "Mart"; on_ask cost < 30', HEAD.replace("services shops", ""), ITEMS)
    assert Talk(*sample).say("Which services do you have?").text == "I have Mart."


def test_a_word_that_marks_several_things_asks_about_them_all():
    head = HEAD.replace('"minutes"', '"minutes" called "size"\nfield cost: number called "size"')
    reader = RuleReader(*task_of('fact table = 2 called "size"; on_ask cost < 30', head, ITEMS))
    reading = reader.read("What size?", {})
    assert reading.questions == (("play_time", "cost", "table"),)


def test_a_facts_longer_phrase_does_not_hide_a_field():
    head = HEAD.replace('"minutes"', '"minutes" called "spare"')
    sample = task_of('fact free = 2 called "spare time"; on_ask cost < 30', head, ITEMS)
    reading = RuleReader(*sample).read("Do you have spare time?", {})
    assert reading.questions == (("play_time", "free"),)


def test_the_users_age_is_not_the_items():
    reader = RuleReader(*task_of("on_ask cost < 30", HEAD, ITEMS))
    assert not reader.read("Are you 18 or older?", {}).asks


FRAGMENTS = ["Game 1", "g0", "?", ":", "\n- ", "**", "(", "how long", "ﬁ", "ͅ", "゛", "$", " ", "_"]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), min_size=1).map("".join))
def test_any_message_gets_an_answer(message):
    assert Talk(*SAMPLE).look_up("g0", "g1").say(message).text
