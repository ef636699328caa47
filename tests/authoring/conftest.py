import shutil

import pytest

from tests.support import ROOT


@pytest.fixture
def bare(tmp_path):
    """Copies a shipped suite's catalog, domain and policies, and none of its tasks or users."""

    def copy(name):
        kept = shutil.ignore_patterns("tasks", "source", "personas.tau", "defines.tau")
        return shutil.copytree(ROOT / "tasks_src" / name, tmp_path / name, ignore=kept)

    return copy
