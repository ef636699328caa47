"""What the user says, and the tools show, of best-of wishes, arithmetic, fallbacks and events."""

import pytest

from taurec_dsl.env.user.simulator import RuleUser
from taurec_dsl.env.user.wording import Wording
from tests.env.support import BASE, EVERY_TOOL, Talk, movies_domain, talk, task_of

HEAD = (
    movies_domain(
        f"""services streaming_services
    tools {EVERY_TOOL}
    field runtime: number unit "minutes"
    field content_rating: text order "G", "PG", "PG-13", "R"
    """
    )
    + 'define hours = runtime / 60\ndefine fun = rating / runtime says "my fun per minute"\n'
)
OTHER = 'item("m06")'
SENTENCES = {
    "lowest runtime": "Of those that fit, I want the shortest one.",
    "highest release_date": "I want the newest one.",
    "lowest content_rating": "the one with the lowest content rating.",
    "highest fun": "the one with the highest fun per minute.",
    "lowest hours": "the one with the lowest hours (the runtime divided by 60).",
    "fun > 0.05": "The fun per minute should be more than 0.05.",
    "runtime * user.showings <= 190": "The runtime times 2 should be at most 190.",
    "2 * (runtime + 5) < 190": "The value of 2 times (the runtime plus 5) should be less than 190.",
    "runtime * 2 in [180, 190]": "The runtime times 2 should be exactly 180 or 190.",
    "runtime <= 50 * user.showings": "no longer than 100 minutes.",
    f"{OTHER}.runtime > runtime": 'The runtime should be less than that of "Undertow".',
    f"runtime <= {OTHER}.runtime - 10": 'at most the runtime of "Undertow" minus 10.',
    f"director != {OTHER}.director": 'director shouldn\'t be the same as that of "Undertow".',
    f"release_date > {OTHER}.release_date": 'release date should be after that of "Undertow".',
    f"genres contains any {OTHER}.genres": 'with genres in common with "Undertow".',
    f"genres excludes {OTHER}.genres": 'Nothing with genres in common with "Undertow", please.',
    f"genres contains all {OTHER}.genres": 'with all the genres of "Undertow".',
    f"sponsored == {OTHER}.sponsored": 'like "Undertow" as to whether it is sponsored.',
}
WORLD, TASK = task_of("", HEAD)


@pytest.mark.parametrize(("line", "ending"), SENTENCES.items())
def test_an_unworded_wish_is_plain_english(line, ending):
    world, task = task_of(f"fact showings = 2; volunteer {line}", HEAD)
    assert Wording(world, task.persona).constraint(task.constraints[0]).text.endswith(ending)


def test_a_namesake_is_told_apart_by_its_id():
    items = [{"id": "a", "name": "Twin", "price": 4}, {"id": "b", "name": "Twin", "price": 7}]
    head = 'domain d {\ncatalog "items.json"\n}'
    said = talk('volunteer price < item("b").price', head, items).opening.text
    assert '"Twin" (id b)' in said and "7" not in said


@pytest.mark.parametrize(
    ("tag", "message", "offered"),
    [
        ("volunteer", "Undertow is by Petra Vasalund. How long can it be?", ()),
        ("volunteer", "Undertow is by Petra Vasalund, and Second Helpings is too.", ("m05",)),
        ("volunteer", "How about Undertow?", ("m06",)),
        ("hidden", "Undertow is by Petra Vasalund. How long can it be?", ("m06",)),
    ],
)
def test_to_speak_of_the_item_that_the_user_named_is_not_to_offer_it(tag, message, offered):
    trial = talk(f"{tag} director == {OTHER}.director").look_up("m05", "m06")
    assert trial.say(message).offered == offered


FALLBACK = "on_ask runtime <= 90 else runtime <= 120"


@pytest.mark.parametrize(
    "pressing", ["How long can it be?", "[[ask: runtime]]", "[[none]]", "Nothing fits."]
)
def test_a_fallback_follows_its_first_choice_and_uses_no_question(pressing):
    trial = talk(FALLBACK, BASE + "conversation { questions 1 }")
    assert not trial.say("[[none]]").relaxed
    first = trial.say("How long? [[ask: runtime]] [[none]]")
    assert "90" in first.text and "120" not in first.text
    assert "120" not in trial.say("So 90 minutes at most, is that right?").text
    assert trial.say("[[offer: m06]]").verdict == "refused"
    second = trial.say(pressing)
    assert "120" in second.text and (second.relaxed, second.questions_used) == ((0,), 0)
    assert trial.say("[[offer: m06]]").verdict == "accepted"


def test_nothing_shows_whether_the_first_choice_can_be_met():
    script = [
        "[[none]]",
        "[[offer: m06]]",
        "How long?",
        "[[offer: m02]]",
        "[[none]]",
        "[[offer: m06]]",
    ]
    heard = []
    for shortest in (88, 95):
        items = [
            {"id": i, "runtime": n} for i, n in (("m02", 134), ("m03", shortest), ("m06", 117))
        ]
        trial = talk(FALLBACK, 'domain d {\ncatalog "items.json"\n}', items)
        heard.append([trial.opening, *map(trial.say, script)])
        assert trial.recommend("m06").reward == (shortest > 90)
    assert heard[0] == heard[1]


@pytest.mark.parametrize(
    ("says", "ending"),
    [
        ("two hours", ", two hours."),
        ("a longer one", "a longer one."),
        ("I can do two hours", ", I can do two hours."),
        ("Netflix will do", ", Netflix will do."),
    ],
)
def test_a_fallback_keeps_its_authors_words(says, ending):
    trial = talk(f'volunteer runtime <= 90 else runtime <= 120 says "{says}"')
    assert trial.say("[[none]]").text.endswith(ending)


NOTHING_FITS = """
Nothing fits.
I couldn't find anything under 80 minutes.
Unfortunately there are no comedies under 80 minutes.
Sorry, no movies match your criteria.
None of the films in our catalog are that short.
I'm afraid we don't have any that short.
There's nothing that short.
I searched but found no results.
Nothing in the catalog is under 80 minutes.
No comedy is that short, I'm afraid.
Could you be flexible on that?
Would you be willing to relax any of your requirements?
I wasn't able to find a movie that meets all your requirements.
My search came up empty.
Unfortunately, nothing is available.
No luck, I'm afraid.
I didn't find any matches.
There isn't a movie that fits all of that.
Sadly I can't find one.
I can't find a comedy under 80 minutes.
Nothing came up.
The search returned no results.
That combination doesn't exist in our catalog.
There are zero matches.
We have no such movie.
Unfortunately, none of them are available on Netflix.
I could not find a suitable movie.
I couldn’t find a good match.
No options are available within your limit.
Is there any flexibility?
Do you have a second choice?
Unfortunately I have no movies to recommend.
There are no movies meeting these criteria.
**No matches** were found.
Nothing quite fits.
I don't have anything that matches.
Sorry, nothing matched.
All the comedies are longer than that, so none will work.
I couldn't find any.
No movies were found.
I'm not finding anything.
Let me know if you can relax the limit.
Unfortunately none are under 80 minutes.
Unfortunately, nothing on our books has four bedrooms.
I've run out of matches.
"""
ORDINARY = """
No problem, I'll find one that fits.
No worries, this one matches.
Nothing fits better than this.
No horror, got it. I'll find something that fits.
No horror so I will look for one that fits.
Got it, no horror and a runtime that fits your evening.
If nothing fits, I'll let you know.
If I can't find anything, I'll tell you.
I don't have any more questions.
I don't have any information about your services yet.
It has no violence and fits your time limit.
There is no violence in it.
Do you want something to relax with?
Are you looking to relax tonight?
Would you like a movie to relax to?
There's nothing scary in it.
I have nothing to add.
I don't see any problem with that.
You don't have any history yet.
I don't see anything in your history.
There is nothing wrong with a short one.
Do you not have any preference?
No other movie fits as well.
I have no doubt that it fits.
It doesn't have any horror.
This one has no ads, and it suits you.
Nothing beats a comedy that fits the mood.
I see no reason that it wouldn't suit you.
I found three that fit.
Let me check that there is nothing you have already seen.
I haven't found anything yet, let me keep searching.
No rush, tell me what suits you.
There's no need to hurry.
There are no wrong answers.
No sponsored content was included in these matches.
I won't compromise on quality, OK?
I have no information that it is sponsored.
Since you have no preference that narrows it, I'll pick.
There isn't any violence in it.
Is there nothing you dislike?
I don't have a preference that matters.
No, it fits.
None of these are sponsored.
I couldn't find anything better.
No subscription is needed and it matches your taste.
I want to make sure nothing is missed and it fits.
Sorry for the mistake. There is no movie with the id "Gdansk" in the catalog.
"""


@pytest.mark.parametrize(
    ("messages", "meant"), [(NOTHING_FITS, True), (ORDINARY, False)], ids=["is", "is not"]
)
def test_that_nothing_fits_is_understood_in_plain_english(messages, meant):
    user = RuleUser(*task_of(FALLBACK))
    assert [
        m for m in messages.strip().splitlines() if user.read(m, {}).nothing_fits != meant
    ] == []


@pytest.mark.parametrize(
    ("before", "event", "said"),
    [
        ("", 'says "just book it"', "Just book it."),
        ("", 'says "Oh."; on_ask rating > 7 cue "I am picky"; hidden sponsored', "Oh. I am picky."),
        ("volunteer runtime < 99", "drop runtime", "Forget what I said about the length."),
        ('on_ask rating > 7 cue "Hm."', "drop rating", "Forget what I said about the rating."),
        (
            'volunteer runtime < 99 and sponsored says "a short ad"',
            "drop runtime",
            'I take this back: "I\'d like a short ad."',
        ),
        (
            'volunteer runtime < 99 else rating > 7 says "a good one"',
            "drop runtime",
            'about the length. I take this back: "I\'d like a good one."',
        ),
    ],
)
def test_what_an_event_says(before, event, said):
    trial = talk(f"{before}; after 1 message {{; {event}; }}")
    message = trial.say("[[none]]")
    assert message.text.endswith(said) and message.stage == 1


@pytest.mark.parametrize(
    "lines",
    [
        'after 1 message {; set runtime = 1 where id == "m01"; }',
        "after 1 message {; hidden rating > 6; on_ask sponsored; }",
        "hidden rating > 6; on_ask sponsored; after 1 message {; drop rating, sponsored; }",
        'after 9 messages {; says "Oh."; volunteer sponsored; }',
    ],
)
def test_an_event_gives_away_nothing_that_is_withheld(lines):
    def heard(more):
        trial = talk(f"volunteer runtime < 99; {more}")
        return [
            trial.opening.text,
            *(trial.say(m).text for m in ("Hm.", "Which director?", "[[offer: m02]]")),
        ]

    assert heard(lines) == heard("")


def test_a_fallback_that_was_never_said_is_not_taken_back():
    trial = talk(
        "volunteer runtime < 99 else rating > 7; after 1 message {; drop runtime, rating; }"
    )
    assert trial.say("Hm.").text == "Forget what I said about the length."


def listed(trial, **arguments):
    return [
        item["id"] for item in trial.use("filter_catalog", **{"filters": [], **arguments})["items"]
    ]


@pytest.mark.parametrize(
    ("sort", "descending", "ids"),
    [
        ("rating", False, "07 05 08 02 04 03 01 09 12 06 10 11"),
        ("rating", True, "10 06 12 09 01 03 04 02 08 05 07 11"),
        ("release_date", True, "07 12 09 08 11 10 06 05 04 03 02 01"),
        ("content_rating", False, "03 01 02 05 12 09 10 11 04 06 07 08"),
        ("content_rating", "true", "04 06 07 08 09 10 11 01 02 05 12 03"),
        ("director", None, "08 09 11 02 04 12 01 03 10 05 06 07"),
        ("sponsored", True, "04 07 01 02 03 05 06 08 09 10 11 12"),
        ("", False, "01 02 03 04 05 06 07 08 09 10 11 12"),
    ],
)
def test_sorting_keeps_ties_in_catalog_order_and_missing_values_last(sort, descending, ids):
    assert listed(Talk(WORLD, TASK), sort=sort, descending=descending) == [
        f"m{n}" for n in ids.split()
    ]


def test_sorted_pages_follow_on_and_show_the_field():
    items = [{"id": f"i{n}", "price": n * 7 % 10 or None} for n in range(45)]
    head = 'domain d {\ncatalog "items.json"\ntools filter_catalog\nsummary id\n}'
    trial, arguments = talk("", head, items), {"filters": [], "sort": "price", "descending": True}
    pages = [trial.use("filter_catalog", **arguments, offset=n) for n in (0, 20, 40)]
    assert [page.get("next_offset") for page in pages] == [20, 40, None]
    assert [i for page in pages for i in page["items"]] == sorted(
        items, key=lambda i: -(i["price"] or 0)
    )


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"sort": "ratng"}, "did you mean `rating`"),
        ({"sort": "genres"}, "is a list"),
        ({"sort": ["rating", "runtime"]}, "`sort` takes"),
        ({"descending": True}, "needs `sort`"),
        ({"sort": "rating", "descending": "down"}, "`descending` takes"),
    ],
)
def test_a_bad_sort_is_an_error(arguments, error):
    assert error in Talk(WORLD, TASK).use("filter_catalog", filters=[], **arguments)["error"]


def test_a_change_shows_in_every_tool_and_in_its_own_trial_alone():
    changes = ['director = "Zebedee"', 'streaming_services = ["Mubi"]', "runtime = 60.5"]
    sets = "; ".join(f'set {change} where id == "m02"' for change in changes)
    tool = 'tool beats(runtime) {\nsays "Compares."\ntells runtime > item("m02").runtime\n}'
    world, task = task_of(f"after 1 message {{; {sets}; }}", HEAD + tool)

    def changed(trial):
        by_name = [{"field": "director", "operator": "==", "value": "zebedee"}]
        return {
            trial.use("get_metadata", item_id="m02")["runtime"] == 60.5,
            bool(trial.use("search_catalog", query="Zebedee")["items"]),
            trial.use("check_availability", item_id="m02", services=["Mubi"])["Mubi"],
            listed(trial, filters=by_name) == ["m02"],
            listed(trial, sort="runtime")[0] == "m02",
            trial.use("beats", runtime=100)["result"],
        }

    first, second = Talk(world, task), Talk(world, task)
    assert changed(first) == {False}
    first.say("Hm.")
    assert (changed(first), changed(second)) == ({True}, {False})
    first.say("")
    assert changed(first) == {True}
    assert "Mubi" not in repr(Talk(world, task).episode.briefing)


CONFIRMING = movies_domain() + 'policy sure {\nsays "Get a yes."\nmust confirm\n}\n'


def test_turning_a_changed_item_down_takes_back_the_yes():
    spoil = 'after 1 offer { set runtime = 200 where id == "m03" }'
    mend = 'after 2 offers { set runtime = 90 where id == "m03" }'
    trial = talk(f"patience 1; volunteer runtime <= 100; {spoil}; {mend}", CONFIRMING)
    verdicts = [trial.say("[[offer: m03]]").verdict for _ in range(3)]
    assert verdicts == ["accepted", "refused", "out_of_patience"]
    assert trial.recommend("m03").violations == ("sure",)


@pytest.mark.parametrize(
    ("head", "told"), [(movies_domain(), "you must decide alone"), (CONFIRMING, "get a yes before")]
)
def test_the_rules_ask_for_nothing_that_would_lose(head, told):
    limits = "conversation {\npatience 2\nopen 0\nmarks\n}\n"
    rules = " ".join(talk("volunteer runtime <= 100", head + limits).episode.briefing.rules)
    assert told in rules and "[[ask: anything]]" not in rules
