import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taurec_dsl.core.evaluate import evaluate
from taurec_dsl.language.analysis import analyze
from taurec_dsl.loading import load_suite
from tests.core import naive, strategies
from tests.support import CASES


@pytest.mark.parametrize(("name", "count"), [("meanings.tau", 11), ("additions.tau", 13)])
def test_the_marked_answers(name, count):
    path = CASES / name
    marked = re.findall(r"task (\w+) \{  # answers: (.*)", path.read_text(encoding="utf-8"))
    analysis = analyze(path)
    assert len(marked) == count
    assert analysis.diagnostics == []
    for task_id, answers in marked:
        assert analysis.suite.answers(task_id) == ([] if answers == "none" else answers.split())


@settings(max_examples=200)
@given(
    items=strategies.catalogs(min_size=2, numbers=strategies.decimals),
    predicates=st.tuples(*[strategies.predicates] * 5, *[strategies.computed_predicates] * 4),
)
def test_the_engine_agrees_with_a_naive_evaluator(tmp_path_factory, items, predicates):
    folder = tmp_path_factory.mktemp("meaning")
    strategies.write_catalog(folder, items)
    lines = "".join(f"  volunteer {naive.source(predicate)}\n" for predicate in predicates)
    source = f"{strategies.DOMAIN}{strategies.DEFINES}task t {{{strategies.PERSONA}{lines}}}"
    (folder / "suite.tau").write_text(source, encoding="utf-8")

    analysis = analyze(folder)
    assert {error.code for error in analysis.errors} <= {"unsatisfiable"}
    world, task = analysis.world, analysis.tasks[0].task
    scope = world.scope(task)
    for predicate, constraint in zip(predicates, task.constraints, strict=True):
        expected = [naive.truth(predicate, item, strategies.USER, items) for item in items]
        passing = world.engine.passing(constraint.predicate, scope)
        failing = world.engine.failing(constraint.predicate, scope)
        rows = range(len(items))
        assert passing.rows().tolist() == [row for row in rows if expected[row] is True]
        assert failing.rows().tolist() == [row for row in rows if expected[row] is False]
        assert passing.first(3) == passing.rows().tolist()[:3]
        assert len(passing) == expected.count(True)
        assert [
            evaluate(constraint.predicate, world.catalog.item(r), scope) for r in rows
        ] == expected


def test_decimals_add_up_as_on_paper(make_suite):
    suite = make_suite('task t { volunteer id == "m01" and 0.1 + 0.2 == 0.3 }')
    assert suite.answers("t") == ["m01"]


def test_a_policy_applies_where_its_when_is_unknown(make_suite):
    suite = make_suite("""
        policy acclaimed_are_short {
          says "Keep well-rated picks short."
          when rating >= 8
          require runtime <= 90
        }
        task t { volunteer genres contains "Science Fiction" or id == "m01" }
    """)
    assert suite.answers("t") == ["m01"]


def test_a_blank_list_is_not_an_empty_one(tmp_path):
    (tmp_path / "menu.csv").write_text("id,name,allergens\na,A,[]\nb,B,\nc,C,peanut|egg\nd,D,egg\n")
    (tmp_path / "menu.tau").write_text(
        'domain menu { catalog "menu.csv" }\ntask t { volunteer allergens excludes "peanut" }'
    )
    assert load_suite(tmp_path).answers("t") == ["a", "d"]
