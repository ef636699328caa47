import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import CASES
from tests.warm import GC_THRESHOLDS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(*GC_THRESHOLDS)
# Workers take whole files in order. One of these, taken late, would leave the others idle.
LONGEST = ("authoring/test_public_catalogs.py", "recipes/", "test_docs.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.removeprefix("tests/").startswith(LONGEST))


def pytest_collection_finish():
    gc.freeze()  # The modules and the tests stay to the end, so looking through them is waste.


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["TAUREC_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


def _outside_data(name):
    root = os.environ.get("TAUREC_TEST_DATA")
    if not root:
        pytest.skip(f"set TAUREC_TEST_DATA to a folder that holds {name}/, which we may not ship")
    folder = Path(root).resolve() / name
    assert folder.is_dir(), f"TAUREC_TEST_DATA has no {name}/"
    return folder


@pytest.fixture(scope="session")
def tau_rec_data():
    return _outside_data("tau-rec")


@pytest.fixture(scope="session")
def public_catalogs():
    return _outside_data("catalogs")


@pytest.fixture(scope="session")
def real_sources(tau_rec_data, tmp_path_factory):
    """τ-Rec's 60 tasks, imported."""
    from taurec_dsl.tau_rec.importing import import_suite

    target = tmp_path_factory.mktemp("real") / "suite"
    import_suite(tau_rec_data, target)
    return target


@pytest.fixture(scope="session")
def real_suite(real_sources):
    from taurec_dsl.loading import load_suite

    return load_suite(real_sources)


@pytest.fixture
def write_suite(tmp_path):
    """Writes a one-file suite over the twelve sample movies and τ-Rec's seven policies."""

    def write(source, name="suite.tau"):
        path = tmp_path / name
        path.write_text(f'include "{(CASES / "base.tau").as_posix()}"\n{source}', encoding="utf-8")
        return path

    return write


@pytest.fixture
def make_suite(write_suite):
    from taurec_dsl.loading import load_suite

    return lambda source: load_suite(write_suite(source))
