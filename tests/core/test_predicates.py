"""The operators' table and the normal form, which every reader of predicates relies on."""

import re
from itertools import product
from typing import get_args

import pytest

from taurec_dsl.core.normal_form import leaves, normal_form
from taurec_dsl.core.operators import OPERATORS, Operator, holds, mirrored_from_list
from taurec_dsl.language.syntax.printing import predicate_source
from tests.env.support import task_of
from tests.support import ROOT

SINGLE = [None, "a", "b"]
LISTS = [None, (), ("a",), ("b", "c"), ("a", "b")]


def sides(op):
    if OPERATORS[op].family == "containment":
        return product(LISTS, LISTS if OPERATORS[op].takes_list else SINGLE)
    return product(SINGLE, LISTS if OPERATORS[op].takes_list else SINGLE)


def test_every_operator_has_a_row():
    assert set(OPERATORS) == set(get_args(Operator))


@pytest.mark.parametrize("op", [op for op, row in OPERATORS.items() if row.opposite])
def test_an_opposite_is_true_where_its_operator_is_false(op):
    for left, right in sides(op):
        result = holds(op, left, right)
        assert holds(OPERATORS[op].opposite, left, right) == (
            result if result is None else not result
        )


@pytest.mark.parametrize("op", [op for op, row in OPERATORS.items() if row.mirrored])
def test_a_mirror_means_the_same_with_the_sides_changed(op):
    for left, right in sides(op):
        assert holds(OPERATORS[op].mirrored, right, left) == holds(op, left, right)


@pytest.mark.parametrize(
    ("op", "kind"),
    [("contains", "text"), ("excludes", "text"), ("contains any", "list"), ("excludes", "list")],
)
def test_a_list_can_change_sides_with_a_field(op, kind):
    for left, right in product(LISTS, LISTS if kind == "list" else SINGLE):
        assert holds(mirrored_from_list(op, kind), right, left) == holds(op, left, right)


@pytest.mark.parametrize(
    ("written", "needs_all", "tests"),
    [
        ("not (90 < runtime or not rating >= 6)", True, ["runtime <= 90", "rating >= 6"]),
        ("runtime not in 90..100", False, ["runtime < 90", "runtime > 100"]),
        (
            'not ("War" in genres and rating < runtime)',
            False,
            ['genres excludes "War"', "rating >= runtime"],
        ),
        ('not (sponsored or genres contains all ["War"])', True, [None, None]),
    ],
)
def test_negation_is_pushed_down_and_the_field_comes_first(written, needs_all, tests):
    world, task = task_of(f"volunteer {written}")
    form = normal_form(task.constraints[0].predicate)
    folded = [leaf.folded and predicate_source(leaf.folded, world.domain) for leaf in leaves(form)]
    assert (form.needs_all, folded) == (needs_all, tests)


def test_no_code_tells_operands_apart_where_mypy_would_miss_a_new_kind():
    by_class = re.compile(r"isinstance\([^)]*\b(?:FieldRef|Constant|UserRef|TaskRef)\b")
    sources = (ROOT / "taurec_dsl").rglob("*.py")
    assert [path for path in sources if by_class.search(path.read_text(encoding="utf-8"))] == []
