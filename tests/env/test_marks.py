import pytest

from tests.env.support import Talk, talk, task_of

SAMPLE = task_of(
    'services "Hulu"; fact age = 14; volunteer genres contains "Comedy"; on_ask rating >= 6'
    "; on_ask runtime <= 100; policies sponsored"
)


@pytest.fixture
def trial():
    return Talk(*SAMPLE)


@pytest.mark.parametrize(
    "message",
    [
        "Combien de temps, et où ? [[ask: runtime, services]]",
        "多长？[[ask：runtime，services]]",
        "[[ASK: Runtime]] [[ ask: `streaming_services` ]] [[ask: runtime]]",
        "Which rating? How about m02? Anything else? [[ask: runtime, user.services]]",
    ],
)
def test_a_message_with_a_mark_is_read_by_its_marks_alone(message, trial):
    answer = trial.say(message)
    assert (answer.asked, answer.read_by) == (("runtime", "services"), "marks")
    assert (answer.revealed, answer.told, answer.offered) == ((2,), ("services",), ())


def test_topics_are_answered_in_the_order_asked(trial):
    assert trial.say("[[ask: runtime, rating]]").revealed == (2, 1)
    english = trial.say("How well rated must it be, and how long?")
    assert (english.asked, english.revealed) == (("rating", "runtime"), (1, 2))
    assert (english.read_by, trial.opening.read_by) == ("rules", None)


def test_anything_is_the_open_question(trial):
    answer = trial.say("[[ask: anything]]")
    assert (answer.asked, answer.revealed) == ((), (1,))


def test_an_offer_need_not_have_been_shown(trial):
    assert trial.say("This one. [[offer: m01]]").verdict == "accepted"
    assert trial.say("[[offer: m02]]").verdict == "refused"
    both = trial.say("[[offer: m02, m01]]")
    assert (both.verdict, both.offered) == ("which_one", ("m02", "m01"))


@pytest.mark.parametrize("item_id", ["a, b", "7", "x[1]", '"q"'])
def test_any_id_can_be_offered(item_id):
    items = [{"id": item_id, "size": 1}, {"id": "a", "size": 2}]
    trial = talk("volunteer size > 0", 'domain d {\ncatalog "items.json"\n}', items)
    assert trial.say(f"[[offer: {item_id}]]").offered == (item_id,)


def test_an_unknown_name_or_id_is_pointed_out_and_uses_nothing():
    trial = talk("on_ask runtime <= 100; patience 1")
    answer = trial.say("[[ask: mood, runtime]] [[offer: m99]]")
    assert '"mood"' in answer.text and '"m99"' in answer.text
    assert (answer.asked, answer.verdict) == (("runtime",), None)
    assert '""' in trial.say("[[ask]]").text
    assert len(trial.say(f"[[ask: {'x' * 900}, {', '.join(map(str, range(99)))}]]").text) < 200
    assert trial.say("[[offer: m01]]").verdict == "accepted"


def test_none_asks_and_offers_nothing(trial):
    answer = trial.say("m01 is too long, and nothing else fits. Any other genre? [[none]]")
    assert (answer.read_by, answer.asked, answer.offered) == ("marks", (), ())
    assert "rather have no movie" in answer.text


def test_other_brackets_are_no_marks(trial):
    assert trial.say("[[nonesuch]] [[Asking: x]] How long?").read_by == "rules"


def test_must_say_does_not_see_marks():
    trial = talk('volunteer genres contains "Comedy"; policies sponsored')
    assert trial.recommend("m04", "Here. [[ask: sponsored]]").violations == ("sponsored",)
