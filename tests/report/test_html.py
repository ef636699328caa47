"""The HTML report, used in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from taurec_dsl.core.trace import AgentMessage, UserMessage
from tests.report.stored import RIGHT, call, counts, errored, played, winning, write_run

AWKWARD = "</script><!-- <img src=x> \"'&amp; {{ 7 * 7 }}"


def listed(page):
    return page.locator("#task-table tbody th")


def test_the_ranking_switches_its_metric_from_the_keyboard(show):
    page = show(counts("steady", [4, 0]), counts("lucky", [3, 3]))
    names = page.locator(".standings:visible tbody th")
    expect(names).to_have_text(["lucky", "steady"])
    page.get_by_role("radio", name="pass^1").focus()
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(names).to_have_text(["steady", "lucky"])
    expect(page.locator(".standings:visible")).to_contain_text("2 shared tasks: within noise")
    expect(page.locator("#curve circle")).to_have_count(8)
    listed(page).get_by_role("button").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("These results have no transcripts.")


def test_filters_and_details_follow_the_chosen_run(show, tmp_path, suite):
    first = winning(suite, {"plain": 4, "asked": 2, "secret": 0})
    second = [played(suite, "plain", 0, None), errored("asked", 0)]
    page = show(
        write_run(tmp_path / "a", suite, first),
        write_run(tmp_path / "b", suite, second, agent="eager"),
    )
    expect(page.locator(".grid:visible b")).to_have_text(["1.00", "0.50", "0.00"])
    expect(page.locator(".causes:visible")).to_contain_text("Why 6 of 12 trials failed")
    for name, value, found in [
        ("result", "mixed", ["asked"]),
        ("label", "mood = wary", ["secret"]),
        ("cause", "broke_volunteered", ["asked", "secret"]),
    ]:
        page.select_option(f"[name={name}]", value)
        expect(listed(page)).to_have_text(found)
        page.select_option(f"[name={name}]", "")
    page.get_by_label("Search").fill("RUNTIME ask")
    expect(listed(page)).to_have_text(["asked", "secret"])

    page.locator(".run-choice").first.select_option(label="eager [incomplete]")
    expect(page.locator(".causes:visible")).to_contain_text("abstained wrongly")
    for heading in page.locator("[data-run]:visible h3").all():
        expect(heading).to_contain_text("incomplete")
    expect(page.locator(".standings:visible tbody th").last).to_have_text("eager incomplete")
    page.get_by_role("link", name="Trial 0, errored").click()
    expect(page.locator(".verdict")).to_contain_text("the server is down")


def test_a_task_leads_to_its_transcripts_from_the_keyboard(show, tmp_path, suite):
    found = json.dumps({"items": [{"id": "m02"}, {"id": "m03", "note": "}, {"}]})
    events = [
        call("search_catalog", result=found, query="comedy"),
        AgentMessage("How long?", 1),
        UserMessage("Short, please.", revealed=(1,)),
    ]
    records = [played(suite, "secret", 1, RIGHT), played(suite, "secret", 0, "m03", *events)]
    page = show(write_run(tmp_path / "run", suite, records, trials=2, tasks=["secret"]))
    listed(page).get_by_role("button").focus()
    page.keyboard.press("Enter")

    expect(page.locator(".verdict")).to_contain_text("Lost: broke a hidden constraint")
    expect(page.locator(".verdict")).to_contain_text('breaks `content_rating == "PG"`')
    expect(page.locator(".constraints small")).to_have_text(
        ["revealed in the user's message 1", "revealed in the user's message 2", "never revealed"]
    )
    expect(page.locator("[data-message='2'] .reveal")).to_have_text("reveals runtime <= 100")
    result = page.locator(".result").first
    expect(result).to_be_hidden()
    page.locator(".tool summary").first.press("Enter")
    expect(result).to_be_visible()
    assert result.text_content() == found

    page.locator("#viewer-trial").press("ArrowDown")
    expect(page.locator(".verdict b")).to_have_text("Won")
    page.keyboard.press("Escape")
    expect(listed(page).get_by_role("button")).to_be_focused()


def test_a_transcript_marks_each_event_and_fallback(show, tmp_path, make_suite):
    suite = make_suite(
        """task t {; volunteer highest rating; volunteer runtime <= 80 else runtime <= 100
        policies none; after 1 offer {; says "Oh."; drop runtime; }
        after 1 offer {; set rating = 9 where id == "m02"; }; }""".replace("; ", "\n")
    )
    events = [
        UserMessage("Short, please.", revealed=(1,)),
        UserMessage("Or longer.", relaxed=(1,)),
        UserMessage("Yes. Oh.", withdrawn=(1,), stage=2),
        UserMessage("Go on.", stage=2),
    ]
    page = show(write_run(tmp_path / "run", suite, [played(suite, "t", 0, "m01", *events)], 1))
    expect(page.locator(".causes:visible")).to_contain_text("is not the best")
    page.locator("[data-open-task]").click()
    expect(page.locator(".transcript .reveal")).to_have_text(
        ["reveals highest rating", "reveals runtime <= 80", "falls back on runtime <= 100"]
    )
    expect(page.locator("[data-message='4'] ~ .event:has(~ [data-message='5'])")).to_have_text(
        [
            'event 1 after 1 offer: says "Oh."; drop runtime',
            'event 2 after 1 offer: set rating = 9 where id == "m02"',
        ]
    )
    expect(page.locator(".constraints li").last).to_contain_text("until event 1")


def test_stored_text_stays_text(show, tmp_path, make_suite):
    text = json.dumps(AWKWARD)
    suite = make_suite(
        f"task {text} {{\n volunteer title != {text}\n label kind = {text}\n policies none\n}}"
    )
    events = [AgentMessage(AWKWARD, 0), call(AWKWARD, result=AWKWARD, query=AWKWARD)]
    records = [played(suite, AWKWARD, 0, AWKWARD, *events, error=AWKWARD)]
    page = show(write_run(tmp_path / "run", suite, records, trials=1, name=AWKWARD))
    page.locator("[data-open-task]").click()
    shown = ["h1", "#viewer-title", ".labels", "#task-table", ".agent", ".result", ".verdict"]
    for selector in shown:
        expect(page.locator(selector).filter(has_text=AWKWARD)).to_have_count(1)
    expect(page.locator("img")).to_have_count(0)


def test_stored_text_cannot_turn_the_page_round(show, tmp_path, make_suite):
    suite = make_suite('task "a\\u202eb" {\n volunteer runtime < 200\n policies none\n}')
    records = [played(suite, "a\u202eb", 0, RIGHT, AgentMessage("c\u202ed", 0))]
    page = show(write_run(tmp_path / "run", suite, records, trials=1))
    page.locator("[data-open-task]").click()
    expect(page.locator("#viewer-title")).to_have_text("a\\u202eb")
    expect(page.locator(".agent p")).to_have_text("c\\u202ed")


@pytest.mark.parametrize("width", [380, 1280])
def test_the_main_figures_stay_in_sight(show, tmp_path, suite, width):
    records = winning(suite, {"plain": 4, "asked": 2, "secret": 0})
    page = show(*(write_run(tmp_path / n, suite, records, name=n * 120) for n in "ab"))
    page.set_viewport_size({"width": width, "height": 800})
    cut_off = "part => part.parentElement.scrollWidth > part.parentElement.clientWidth"
    for table in (".standings:visible", ".grid:visible", "#task-table"):
        assert not page.locator(table).evaluate(cut_off), table
    assert listed(page).first.get_by_role("button").bounding_box()["height"] < 30


def test_it_follows_the_systems_theme_until_told_otherwise(show):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    page = show(counts("a", [1]))
    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.get_by_role("button", name="Light / dark").click()
    assert brightness() > 200


def test_ten_thousand_trials_are_paged_and_packed(show, tmp_path, make_suite):
    bounds = list(range(200, 450))
    suite = make_suite(f"task t for $n in {bounds} {{\n volunteer runtime < $n\n policies none\n}}")
    found = json.dumps([{"id": n, "overview": "A long overview. " * 8} for n in range(20)])
    records = (
        played(
            suite, id, n, RIGHT, call("search_catalog", result=found), AgentMessage(f"{id}/{n}", 1)
        )
        for id in suite.task_ids
        for n in range(40)
    )
    page = show(write_run(tmp_path / "run", suite, records, trials=40))
    assert (tmp_path / "report.html").stat().st_size < 1_000_000
    expect(listed(page)).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(listed(page)).to_have_count(200)
    page.get_by_label("Search").fill("t_449")
    listed(page).get_by_role("button").click()
    page.locator("#viewer-trial").select_option(index=39)
    expect(page.locator(".agent p")).to_have_text("t_449/39")
