"""What a message claims is checked by the naive evaluator, or by making the edit."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from taurec_dsl.language.analysis import Analyzer
from tests.core import naive, strategies

POLICY = 'policy light {\n says "Keep it light."\n require not weight > 100 or weight is empty\n}\n'
constraint_lists = st.lists(strategies.tests | strategies.predicates, min_size=1, max_size=4)


class Draft:
    def __init__(self, folder, items):
        strategies.write_catalog(folder, items)
        self.path = (folder / "suite.tau").resolve()
        self.analyzer = Analyzer(self.path)

    def analyze(self, constraints, expect=""):
        lines = "".join(f"on_ask {constraint}\n" for constraint in constraints)
        task = f"task t {{{strategies.PERSONA}{lines}{expect}\n}}"
        return self.analyzer.analyze({self.path: strategies.DOMAIN + POLICY + task})

    def answers(self, constraints):
        analysis = self.analyze(constraints)
        return {f"Thing {item_id[1:]}" for item_id in analysis.solved_part().answers("t")}


def named(help_line):
    """How many items a line of help speaks of, and the titles that it gives."""
    listing = help_line.rpartition("`")[2]
    titles, more = re.findall(r'"(Thing \d+)"', listing), re.search(r"(\d+) more", listing)
    return len(titles) + int(more[1] if more else 0), set(titles)


def assert_names(help_line, titles):
    count, listed = named(help_line)
    assert count == len(titles)
    assert listed <= titles


@settings(max_examples=150)
@given(items=strategies.catalogs(), predicates=constraint_lists)
def test_a_conflict_is_minimal(tmp_path_factory, items, predicates):
    def fitting(chosen):
        return [i for i in items if all(naive.truth(p, i, strategies.USER) for p in chosen)]

    analysis = Draft(tmp_path_factory.mktemp("conflict"), items).analyze(
        map(naive.source, predicates)
    )
    errors = [error for error in analysis.errors if error.code == "unsatisfiable"]
    assert bool(errors) == (not fitting(predicates))
    for error in errors:
        places = [source.predicate for source in analysis.tasks[0].constraints]
        conflict = [predicates[places.index(label.span)] for label in error.labels]
        assert not fitting(conflict)
        for spared in range(len(conflict)):
            assert fitting(conflict[:spared] + conflict[spared + 1 :])


def test_every_suggested_edit_does_what_it_says(tmp_path_factory):
    tried = set()

    @settings(max_examples=300)
    @given(
        items=strategies.catalogs(),
        predicates=constraint_lists,
        expect=st.sampled_from(["", "", "expect unique", "expect none", "expect 2..3"]),
    )
    def check(items, predicates, expect):
        draft = Draft(tmp_path_factory.mktemp("edits"), items)
        constraints = [naive.source(predicate) for predicate in predicates]
        analysis = draft.analyze(constraints, expect)
        places = [source.predicate for source in analysis.tasks[0].constraints]
        for diagnostic in analysis.diagnostics:
            for line in diagnostic.help:
                if not (edit := re.match(r"(adding )?`([^`]+)`.* would ", line)):
                    continue
                if edit[1]:
                    edited = [*constraints, edit[2]]
                else:
                    [fix] = diagnostic.fixes
                    assert fix.replacement == edit[2]
                    assert not fix.safe
                    edited = [*constraints]
                    edited[places.index(fix.span)] = edit[2]
                before, after = draft.answers(constraints), draft.answers(edited)
                tried.add((diagnostic.code, bool(edit[1])))
                if diagnostic.code == "inert-constraint":
                    assert after
                    assert after < before
                    assert_names(line, before - after)
                else:
                    assert_names(line, after)
                    assert after or expect == "expect none"
                if diagnostic.code == "unexpected-count":
                    assert draft.analyze(edited, expect).errors == []

    check()
    assert tried >= {
        ("unsatisfiable", False),
        ("inert-constraint", False),
        ("unexpected-count", False),
        ("unexpected-count", True),
    }
