import pytest

from taurec_dsl.report.html import render_html
from tests.report.browsers import chromium
from tests.report.stored import TASKS, summary_of


@pytest.fixture
def suite(make_suite):
    return make_suite(TASKS)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test if the page logs an error or asks for anything."""
    page, faults, file = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))

    def show(*sources, at=""):
        file.write_text(render_html(summary_of(*sources)), encoding="utf-8")
        page.goto(file.as_uri() + at)
        return page

    yield show
    page.close()
    assert faults == []
