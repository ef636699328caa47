import pytest

from tests.report.stored import TASKS


@pytest.fixture
def suite(make_suite):
    return make_suite(TASKS)
