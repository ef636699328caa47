import os

import pytest

from taurec_dsl.loading import load_suite
from taurec_dsl.runs.models import client
from tests.runs.models.mock_server import MockServer, script, text
from tests.runs.models.playing import SUITE


@pytest.fixture(autouse=True)
def _no_real_provider(monkeypatch, tmp_path):
    """Keys and addresses of the person who runs the tests must not reach them."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL")) and not name.startswith("TAUREC_"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF_SECONDS", (0,) * len(client.BACKOFF_SECONDS))


@pytest.fixture
def server(no_backoff):
    with MockServer(script(text("Hello."))) as running:
        yield running


@pytest.fixture(scope="session")
def suite():
    return load_suite(SUITE)
