import pytest

from taurec_dsl.report.html import render_html
from tests.report.browsers import chromium
from tests.report.stored import TASKS, summary_of


@pytest.fixture
def suite(make_suite):
    return make_suite(TASKS)


@pytest.fixture(scope="module")
def page():
    """Shared, since a new one costs more than most tests. A report keeps no state in it."""
    with chromium() as browser:
        yield browser.new_page()


@pytest.fixture
def show(page, tmp_path):
    """Opens a report, and fails the test if the page logs an error or asks for anything."""
    faults, file = [], tmp_path / "report.html"
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url == file.as_uri() or faults.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")
    page.mouse.move(0, 0)

    def show(*sources, at=""):
        file.write_text(render_html(summary_of(*sources)), encoding="utf-8")
        page.goto(file.as_uri() + at)
        return page

    yield show
    page.evaluate("0")  # Playwright delivers events only during a call.
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert faults == []
