"""Remakes report.png from the invented stays suite. It needs the `dev` extra and Chromium."""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import taurec_dsl

DOCS = Path(__file__).resolve().parent
AGENTS = ("careful", "gambler", "prober", "eager")


def main() -> None:
    suite = taurec_dsl.load_suite(DOCS.parent / "compiled" / "stays")
    with tempfile.TemporaryDirectory() as folder:
        runs = [taurec_dsl.run_suite(suite, agent, output=Path(folder, agent)) for agent in AGENTS]
        report = taurec_dsl.render_report(*runs, format="html")
    with sync_playwright() as playwright:
        chromium = os.environ.get("TAUREC_CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-quic"]
        )
        page = browser.new_page(viewport={"width": 1240, "height": 1000})
        page.set_content(report)
        page.locator(".run-choice").first.select_option(label="prober")
        last = page.locator(".causes:visible").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1240, "height": last["y"] + last["height"] + 13}
        page.screenshot(path=DOCS / "report.png", clip=clip)


if __name__ == "__main__":
    main()
