"""The HTML report's state is its address, in Chromium and Firefox, from a file and over HTTP."""

import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from taurec_dsl import load_suite
from taurec_dsl.report.html import render_html
from tests.report.browsers import ChromiumTab, chromium, firefox_tab
from tests.report.stored import TASKS, summary_of, winning, write_run
from tests.support import CASES

SECOND = "b & c=50% #1 é+"
SEEN = """(() => {
  const texts = (selector) => [...document.querySelectorAll(selector)]
    .filter((part) => part.checkVisibility()).map((part) => part.textContent.trim());
  const chosen = (selector) => texts(selector).length
    ? [...document.querySelectorAll(selector)].map((list) => list.selectedOptions[0]?.text) : [];
  return {
    metric: [...texts(":checked + span"), ...texts(".standings th[colspan]")],
    run: [...new Set([...chosen(".run-choice"), ...texts("[data-run] .whose")])],
    failed: texts(".causes h3").map((title) => title.split(" trials")[0]),
    listed: [...texts("#listing"), ...texts("#count")],
    cause: document.querySelector("[name=cause]").value,
    viewer: [...texts("#viewer-title"), ...chosen("#viewer-run"), ...chosen("#beside-run")],
    verdicts: texts(".verdict b"),
    lacking: texts(".lacking"),
  };
})()"""
START = {
    "metric": ["pass^1", "pass^1, 95% interval"],
    "run": ["a"],
    "failed": ["Why 1 of 12"],
    "listed": ["Tasks of a", "12 trials in 3 of 3 tasks"],
    "cause": "",
    "viewer": [],
    "verdicts": [],
    "lacking": [],
}
OF_SECOND = {
    "run": [SECOND],
    "failed": ["Why 6 of 12"],
    "listed": [f"Tasks of {SECOND}", "12 trials in 3 of 3 tasks"],
}
LOST = "Lost: broke a volunteered constraint"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    if request.param == "firefox":
        with firefox_tab(tmp_path_factory.mktemp("profile")) as opened:
            yield opened
    else:
        with chromium() as browser:
            yield ChromiumTab(browser.new_page())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "suite.tau").write_text(f'include "{(CASES / "base.tau").as_posix()}"\n{TASKS}')
    suite = load_suite(folder / "suite.tau")
    runs = (
        write_run(folder / f"run{n}", suite, winning(suite, wins), name=name)
        for n, name, wins in (
            (0, "a", {"plain": 4, "asked": 4, "secret": 3}),
            (1, SECOND, {"plain": 4, "asked": 2, "secret": 0}),
        )
    )
    (folder / "report.html").write_text(render_html(summary_of(*runs)), encoding="utf-8")
    (folder / "elsewhere.html").write_text("<!doctype html><title>Elsewhere</title>")
    return folder


@pytest.fixture(params=["file", "http"])
def root(request, site):
    if request.param == "file":
        yield site.as_uri()
        return
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def shows(tab, wanted):
    deadline = time.monotonic() + 30
    while (seen := tab.evaluate(SEEN)) != wanted and time.monotonic() < deadline:
        time.sleep(0.02)
    assert seen == wanted


def test_reload_back_forward_and_a_pasted_link_show_the_same(tab, root):
    steps = [
        (tab.click, "[value='pass^4'] + span", {"metric": ["pass^4", "pass^4, 95% interval"]}),
        (partial(tab.choose, "#details .run-choice"), "1", OF_SECOND),
        (
            tab.click,
            "[data-run='1'] .causes a",
            {
                "cause": "broke_volunteered",
                "listed": [f"Tasks of {SECOND}", "6 trials in 2 of 3 tasks"],
            },
        ),
        (
            tab.click,
            "#task-table a.trial:nth-child(2)",
            {"viewer": ["asked", f"{SECOND}: won 2 of 4"], "verdicts": [LOST]},
        ),
        (
            partial(tab.choose, "#beside"),
            "a",
            {
                "viewer": ["asked", f"{SECOND}: won 2 of 4", "a: won 4 of 4"],
                "verdicts": [LOST, "Won"],
            },
        ),
        (partial(tab.choose, "#viewer-trial"), "0", {"verdicts": ["Won", "Won"]}),
        (lambda _: tab.press_escape(), None, {"viewer": [], "verdicts": []}),
    ]
    tab.open(f"{root}/report.html")
    states, addresses = [START], []
    shows(tab, START)
    for act, argument, change in steps:
        act(argument)
        states.append(states[-1] | change)
        shows(tab, states[-1])
        addresses.append(tab.evaluate("location.href"))
    assert addresses[3].endswith("&cause=broke_volunteered&task=asked&trial=3")

    tab.open(f"{root}/elsewhere.html")
    for state in reversed(states):
        tab.back()
        shows(tab, state)
    for state in states[1:-1]:
        tab.forward()
        shows(tab, state)
    tab.reload()
    shows(tab, states[-2])
    tab.back()
    shows(tab, states[-3])

    tab.open(addresses[1])
    shows(tab, states[2])
    tab.open(f"{root}/elsewhere.html")
    tab.open(addresses[4])
    shows(tab, states[5])


def test_a_link_to_what_the_report_lacks_says_so_and_shows_nothing_else(tab, site):
    page = f"{site.as_uri()}/report.html"
    tab.open(f"{page}#run=gone&cause=broke_hidden&task=plain&trial=0")
    shows(tab, START | {"lacking": ["This report has no run “gone”, which the address names."]})
    tab.open(f"{page}#run=a&task=<b>&result=constructor&%")
    said = "This report has no task “<b>” in a, which the address names."
    shows(tab, START | {"lacking": [said]})
    tab.open(f"{page}#run=a&task=plain&trial=9")
    shows(tab, START | {"viewer": ["plain", "a: won 4 of 4"]})
