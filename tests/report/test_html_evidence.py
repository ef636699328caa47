"""The HTML report leads from a figure to its trials, and explains each of them."""

from dataclasses import replace
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from taurec_dsl import Reply, ToolCall, make_episode, run_suite, store_run
from taurec_dsl.core.policy import CallPattern, MustCall
from taurec_dsl.core.trace import AgentMessage
from taurec_dsl.loading import load_results
from tests.report.stored import RIGHT, WRONG, counts, played, winning, write_counts, write_run
from tests.support import ROOT


def listed_trials(page):
    links = page.locator("#task-table a.trial").evaluate_all("all => all.map(a => a.hash)")
    pairs = (dict(part.split("=") for part in link[1:].split("&")) for link in links)
    return [(pair["task"], int(pair["trial"])) for pair in pairs]


def test_a_cause_a_cell_and_a_policy_each_list_exactly_their_trials(show, tmp_path, suite):
    picks = {
        "plain": [RIGHT] * 170,
        "asked": [WRONG if n % 3 == 0 else "m02" if n > 150 else RIGHT for n in range(170)],
        "secret": ["m04" if n % 2 else None if n > 160 else RIGHT for n in range(170)],
    }
    records = [played(suite, id, n, p) for id, each in picks.items() for n, p in enumerate(each)]
    page = show(write_run(tmp_path / "run", suite, records, trials=170))
    page.get_by_label("Search").fill("plain")
    for link, wanted in [
        (".causes a:has-text('volunteered')", lambda t: t.score.cause == "broke_volunteered"),
        (".causes a:has-text('never asked')", lambda t: t.score.cause == "broke_never_asked"),
        (".grid a[href*=mixed]", lambda t: t.task_id == "asked"),
        (".policies a", lambda t: "availability" in t.score.violations),
        (".labels a:has-text('wary')", lambda t: t.task_id == "secret"),
    ]:
        page.locator(link).first.click()
        trials = [(t.task_id, t.trial) for t in records if wanted(t)]
        assert listed_trials(page) == trials != []
        expect(page.locator("#count")).to_contain_text(f"{len(trials)} trials in")
        expect(page.locator("#count")).to_be_in_viewport()
    page.get_by_role("button", name="Clear").click()
    assert len(listed_trials(page)) == 510


EXPLAINED = """
define hours = runtime / 60
task t {
  services "Netflix"
  volunteer genres contains "Comedy"
  volunteer highest rating
  hidden hours <= 1.7 cue "I nod off early" hint "That runs past my bedtime"
  policies availability
  after 1 offer {
    set streaming_services = ["Hulu"] where id == "m01"
  }
  after 9 offers {
    says "Never mind."
  }
}
"""


def values(page):
    rows = page.locator(".values tr").all()
    return [[cell.text_content() for cell in row.locator("th, td").all()] for row in rows]


def test_a_failed_trial_is_explained_by_the_page_alone(show, tmp_path, make_suite):
    suite = make_suite(EXPLAINED)
    episode = make_episode(suite, "t")
    episode.start()
    episode.step("[[offer: m02]]")
    episode.step(Reply(calls=[ToolCall("recommend", {"item_id": "m01"})]))
    page = show(store_run(suite, [episode], tmp_path / "run").path, at="#task=t")

    expect(page.locator(".policy")).to_contain_text(suite.world.policies["availability"].says)
    expect(page.locator(".verdict")).to_contain_text(
        '"Paper Lanterns" is ruled out; `streaming_services` is Hulu; `user.services` is Netflix'
    )
    (best,) = suite.world.solve(suite.task("t"), 1).answers.first(1)
    head, *rows = values(page)
    assert suite.world.catalog.title_of(best) in head[2] and "The best, missed" in head[2]
    rating = suite.world.catalog.item(best)["rating"]
    assert ["user.services", "Netflix"] in rows
    assert [row[2] for row in rows if row[0] == "rating"] == [f"{rating:g}"]
    assert "hours" in [row[0] for row in rows]
    expect(page.locator(".values td.lost")).to_have_text(["Hulu"])
    expect(page.locator("mark")).to_have_text(["I nod off early", "That runs past my bedtime"])
    expect(page.locator(".transcript .clue")).to_have_text(
        ["cue for hours <= 1.7", "hint for hours <= 1.7"]
    )
    expect(page.locator(".transcript .event")).to_contain_text("set streaming_services")
    expect(page.locator(".events li").last).to_contain_text("The trial ended before it.")
    page.get_by_role("button", name="said in the user's message 2").click()
    expect(page.locator("[data-message='2']")).to_be_focused()


def test_no_value_is_blamed_where_only_a_call_was_missed(show, tmp_path, suite):
    policies, duty = suite.world.policies, MustCall((CallPattern("get_metadata"),))
    policies["availability"] = replace(policies["availability"], duties=(duty,))
    records = [played(suite, "secret", 0, RIGHT)]
    page = show(write_run(tmp_path / "run", suite, records, trials=1), at="#task=secret")
    expect(page.locator(".verdict")).to_contain_text("without calling `get_metadata()`")
    expect(page.locator(".values td.lost")).to_have_count(0)


def test_the_run_of_the_first_release_is_explained_too(show):
    page = show(ROOT / "tests" / "data" / "format-1" / "run", at="#task=tea_hidden&trial=1")
    expect(page.locator(".values td.lost")).not_to_have_count(0)
    expect(page.locator(".values thead")).to_contain_text("missed", ignore_case=True)


def test_each_side_keeps_its_place_while_the_other_changes(show, tmp_path, suite):
    talk = [AgentMessage(f"Message {n}.", n) for n in range(60)]
    records = [played(suite, id, n, RIGHT, *talk) for id in suite.task_ids for n in range(4)]
    page = show(*(write_run(tmp_path / name, suite, records, name=name) for name in "abc"))
    page.locator("#task-table tbody tr").nth(1).get_by_role("link", name="Trial 2").click()
    place = page.evaluate("scrollY")
    page.get_by_label("Beside").select_option("b")
    left, right = page.locator(".pane-body").all()
    expect(right).to_contain_text("Message 59.")
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    left.evaluate("body => body.scrollTop = 700")
    page.locator("#beside-trial").select_option("3")
    page.locator("#beside-run").select_option("c")
    expect(page.locator("#beside-trial")).to_have_value("3")
    assert left.evaluate("body => body.scrollTop") == 700
    assert page.url.endswith("#run=a&task=asked&trial=2&vs=c&vs_trial=3")
    page.get_by_role("button", name="Next task").click()
    assert page.url.endswith("#run=a&task=secret&trial=0&vs=c")
    page.get_by_role("button", name="Close").click()
    assert page.evaluate("scrollY") == place > 0


@pytest.mark.parametrize("width", [380, 1280])
def test_nine_runs_of_170_trials_can_be_read(show, width):
    page = show(*(counts(f"run {n}", [170 - 15 * (n // 2)] * 12, trials=170) for n in range(9)))
    page.set_viewport_size({"width": width, "height": 800})
    labels = [label.bounding_box() for label in page.locator("#curve .k").all()]
    assert len(labels) >= 7 and all(a["x"] + a["width"] < b["x"] for a, b in pairwise(labels))
    colour = "all => all.map(line => getComputedStyle(line).stroke)"
    assert len(set(page.locator("#curve polyline").evaluate_all(colour))) == 9
    page.locator("[data-metric]:visible summary").click()
    expect(page.locator(".pairs:visible tr")).to_have_count(36)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_gap_beyond_noise_looks_different_from_one_within_it(show):
    page = show(counts("a", [4] * 12), counts("b", [4] * 11 + [3]), counts("c", [0] * 12))
    gaps = page.locator(".standings:visible .gap")
    expect(gaps).to_contain_text(["within noise", "beyond noise"])
    styles = gaps.evaluate_all("all => all.map(gap => getComputedStyle(gap).borderLeftStyle)")
    assert styles == ["dotted", "solid"]


def test_every_card_of_one_run_names_it(show, tmp_path, suite):
    records = winning(suite, {"plain": 4, "asked": 2, "secret": 0})
    page = show(write_run(tmp_path / "run", suite, records, name="the one"))
    cards = page.locator(".card").all()
    assert len(cards) == 9
    for card in cards:
        expect(card.locator("h3")).to_contain_text("the one")


def test_beside_tau_recs_results_no_task_is_counted_twice(show, tmp_path, suite):
    ours = run_suite(suite, output=tmp_path / "run", name="ours").path
    theirs = write_counts(tmp_path / "theirs" / "task_results.json", {"plain": 4, "asked": 4})
    page = show(ours, load_results(theirs, suite))
    titles = page.locator("summary", has_text="always won")
    expect(titles).to_have_text(["3 tasks always won by ours", "2 tasks always won by theirs"])
