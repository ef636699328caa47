"""Real browsers that reach no other host, and a tab in each that is driven alike."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.runs.helpers import wait_until

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_FIREFOX_SETTINGS = {"marionette.port": 0, "network.dns.disabled": True, "network.trr.mode": 5}


def _program(variable, *names):
    path = os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)
    if not path:
        give_up = pytest.fail if os.environ.get("TAUREC_REQUIRE_BROWSER") else pytest.skip
        give_up(f"{names[0]} is not on PATH; install it, or name it in {variable}")
    return path


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    path = _program("TAUREC_CHROMIUM", "chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_OFFLINE)


class ChromiumTab:
    def __init__(self, page):
        self.open, self.click, self.reload = page.goto, page.click, page.reload
        self.back, self.forward, self.evaluate = page.go_back, page.go_forward, page.evaluate
        self.press_escape = lambda: page.keyboard.press("Escape")
        self.choose = lambda select, value: page.select_option(select, value)


class FirefoxTab:
    """It speaks Marionette, Firefox's own protocol, since Playwright drives only its own build."""

    def __init__(self, stream):
        self._stream = stream
        self._read()
        self._do("NewSession")
        self._do("SetWindowRect", width=1280, height=800)

    def _read(self):
        size = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(size)))

    def _do(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error
        return result.get("value")

    def open(self, url):
        self._do("Navigate", url=url)

    def click(self, selector):
        (element,) = self._do("FindElement", using="css selector", value=selector).values()
        self._do("ElementClick", id=element)

    def choose(self, select, value):
        self.click(f"{select} option[value='{value}']")

    def press_escape(self):
        keys = [{"type": kind, "value": "\ue00c"} for kind in ("keyDown", "keyUp")]
        self._do("PerformActions", actions=[{"type": "key", "id": "keys", "actions": keys}])

    def evaluate(self, expression):
        return self._do("ExecuteScript", script=f"return {expression}", args=[])

    def reload(self):
        self._do("Refresh")

    def back(self):
        self._do("Back")

    def forward(self):
        self._do("Forward")


@contextmanager
def firefox_tab(profile):
    path = _program("TAUREC_FIREFOX", "firefox-esr", "firefox")
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in _FIREFOX_SETTINGS.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={**os.environ, "HOME": str(profile)}, **quiet) as process:
        try:
            port = profile / "MarionetteActivePort"
            wait_until(lambda: port.exists() and port.read_text(), process)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
                yield FirefoxTab(connection.makefile("rwb"))
        finally:
            process.terminate()
