import os
import sys

import pytest

from taurec_dsl import compile_suite
from tests.runs.helpers import SOURCE, asks_then_picks_m01, start_taurec
from tests.runs.models.mock_server import MockServer


@pytest.fixture(autouse=True)
def _own_folder_and_no_real_provider(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    (folder / "suite.tau").write_text(SOURCE, encoding="utf-8")
    compile_suite(folder / "suite.tau", folder / "bundle")
    return folder / "bundle"


@pytest.fixture(scope="session")
def suite(bundle):
    from taurec_dsl import load_suite

    return load_suite(bundle)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def server():
    with MockServer(asks_then_picks_m01) as running:
        yield running


@pytest.fixture
def start():
    """Starts the command line, and ends it if the test does not."""
    processes = []

    def start(*arguments, **options):
        processes.append(start_taurec(*arguments, **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
