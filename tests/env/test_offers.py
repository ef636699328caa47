import pytest

from taurec_dsl.env.user.reader import RuleReader
from tests.env.support import Talk, talk, task_of

TITLES = {
    "u1": "Undertow",
    "u2": "Undertow II",
    "w1": "A Wizard of Earthsea (Earthsea, #1)",
    "w2": "Earthsea",
    "d1": "The Length of Days",
    "t1": "Twin Peaks",
    "t2": "Twin Peaks",
    "12": "Zoë & Max",
    "it": "It",
    "a1": "Anything Else",
    "c1": "C",
    "c2": "C++",
    "3/4_Sit-Up": "Mr. Sit-Up: Part One",
    "j1": "千と千尋",
    "p1": "David",
    "p2": "The Help",
    "h1": "Old Favourite",
    "x1": "Never Shown",
}
ITEMS = [{"id": key, "title": title, "length": n} for n, (key, title) in enumerate(TITLES.items())]
WORLD, TASK = task_of(
    'history "h1"; on_ask length >= 0', 'domain d {\ncatalog "items.json"\n}', ITEMS
)
SHOWN = dict.fromkeys(range(len(ITEMS) - 1))


@pytest.mark.parametrize(
    ("message", "offered"),
    [
        ("How about Undertow?", "u1"),
        ("Try **Undertow II**!", "u2"),
        ("Try undertow ii.", "u2"),
        ("Mind the undertow.", ""),
        ("Undertow, or Undertow II?", "u1 u2"),
        ("Undertow. II is worse.", "u1"),
        ("A Wizard of Earthsea?", "w1"),
        ("_A Wizard of Earthsea (Earthsea, #1)_ is good.", "w1"),
        ("Twin Peaks?", "t1 t2"),
        ("Twin Peaks (t2)?", "t2"),
        ("zoe and max?", "12"),
        ("I found 12 of them.", ""),
        ("How about id 12?", "12"),
        ("Take `u1`, item_id=u1.", "u1"),
        ("U1 or xu1 or u12?", ""),
        ("It is good, and it is short.", ""),
        ('How about "It"?', "it"),
        ("Anything else?", ""),
        ("Have you tried Anything Else?", "a1"),
        ("Learn C++ first.", "c2"),
        ("(3/4_Sit-Up).", "3/4_Sit-Up"),
        ("Mr. Sit-Up - Part One, perhaps.", "3/4_Sit-Up"),
        ("では千と千尋はどう？", "j1"),
        ("How about Never Shown?", ""),
        ("How about Never Shown (x1)?", "x1"),
        ("How about Old Favourite?", "h1"),
        ("Since you liked Old Favourite, how about Undertow?", "u1"),
        ("Since you liked Undertow II, try Undertow.", "u1"),
        ("How about Undertow? It is by David Quill, with Ada David.", "u1"),
        ("Try David. Or Undertow.", "p1 u1"),
        ("Thanks for the help! How about Undertow?", "u1"),
        ("how about the help, then", "p2"),
        ("I loved The Help, and so will you.", "p2"),
        ("Let me check David and Undertow.\n\n**Undertow** fits. Will it do?", "u1"),
        ("Let me look up David.\n\nWhat length would you like?", ""),
        ("Let me check David.\n\nIt fits. Will it do?", "p1"),
        ("Let me check with you whether David will do. And what length?", "p1"),
        ("**David** and **C++** aren't available, but **Undertow** is. OK?", "u1"),
        ("Sadly, David (1999) doesn't fit. Is the length flexible?", ""),
        ("David isn't on Mart, but it is on Co. Anything else?", "p1"),
        ("Instead of David, how about Undertow?", "u1"),
        ("I suggest **A Wizard of Earthsea**, the first of the Earthsea books.", "w1"),
        ("**A Wizard of Earthsea** or Earthsea?", "w1 w2"),
        ("I suggest **Undertow**. David is good too.", "u1"),
        ("Undertow or Old Favourite?", "u1 h1"),
        ("1. Undertow\n2. Earthsea\n\nWhich one appeals?", "u1 w2"),
        ("1. Undertow\n2. Earthsea\n\nI'd go with the second.", "w2"),
        ("Earthsea is the runner-up, but Undertow has the better ending.", "u1"),
        ("For something short, try Undertow. For something long, Earthsea.", "u1 w2"),
        ("Undertow is cheaper, but it has no map. Earthsea has one.", "w2"),
        ("I'd pick Wizard of Earthsea.", "w1"),
        ("The Length is my pick.", ""),
        ("Let me check Undertow and Earthsea.", ""),
        ("Sorry, Undertow is out. I'll keep looking.", ""),
    ],
)
def test_offers(message, offered):
    reading = RuleReader(WORLD, TASK).read(message, SHOWN)
    assert [WORLD.catalog.id_of(row) for row in reading.offers] == offered.split()


@pytest.mark.parametrize(
    "message",
    [
        "How about The Length of Days?",
        "What do you think of The Length of Days?",
        "How about Undertow, a short one with a length of 90?",
        "Undertow has the right length. Does that sound good?",
    ],
)
def test_a_title_or_a_description_is_not_a_question(message):
    reading = RuleReader(WORLD, TASK).read(message, SHOWN)
    assert len(reading.offers) == 1 and not reading.asks


def test_a_shared_title_is_settled_by_its_id():
    trial = Talk(WORLD, TASK).look_up("t1", "t2")
    assert "its id" in trial.say("How about Twin Peaks?").text
    assert trial.say("I mean Twin Peaks, t1.").verdict == "accepted"


@pytest.mark.parametrize(
    ("answer", "offered"),
    [
        ("The first one.", "m01"),
        ("The latter, I think.", "m03"),
        ("Go with number 2.", "m03"),
        ("Goose, then.", "m03"),
        ("The 2003 one.", "m03"),
        ("The third one.", None),
    ],
)
def test_which_one_is_answered_by_a_place_a_year_or_a_short_form(answer, offered):
    titles = {"m01": "Paper Lanterns", "m02": "The Long Audit", "m03": "Goose Patrol"}
    items = [{"id": i, "title": title, "year": 2000 + int(i[1:])} for i, title in titles.items()]
    trial = talk("on_ask year > 0", 'domain d {\ncatalog "items.json"\n}', items)
    trial.look_up("m03", "m02", "m01")
    assert trial.say("Paper Lanterns or Goose Patrol?").verdict == "which_one"
    assert trial.say(answer).offered == ((offered,) if offered else ())


def test_a_shared_title_is_settled_by_its_year():
    items = [{"id": f"t{year}", "title": "Twin Peaks", "year": year} for year in (1990, 2017)]
    trial = talk("on_ask year > 0", 'domain d {\ncatalog "items.json"\n}', items)
    assert trial.look_up("t1990", "t2017").say("Try Twin Peaks (2017).").offered == ("t2017",)
