import json
import re
from collections import Counter

import pytest

from taurec_dsl.language.analysis import analyze
from taurec_dsl.language.diagnostic import render_text
from tests.support import CASES, ROOT, assert_current

MISTAKES = sorted(path.name for path in (CASES / "mistakes").glob("*.tau"))
MARK = re.compile(r'# (error|warning)\[([\w-]+)\](?: mentions (".*"))?')


@pytest.fixture(autouse=True)
def _beside_the_cases(monkeypatch):
    monkeypatch.chdir(CASES / "mistakes")


def test_all_the_mistakes_are_here():
    assert len(MISTAKES) == 32


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_gives_its_marked_diagnostics_and_no_other_error(name):
    analysis = analyze(name)
    lines = (CASES / "mistakes" / name).read_text(encoding="utf-8").splitlines()
    marks = [(number, m) for number, line in enumerate(lines, 1) if (m := MARK.search(line))]
    assert marks
    for number, mark in marks:
        [found] = [d for d in analysis.diagnostics if (d.code, d.line) == (mark[2], number)]
        assert found.severity == mark[1]
        assert json.loads(mark[3] or '""') in " ".join([found.message, *found.help])
    assert len(analysis.errors) == sum(mark[1] == "error" for _, mark in marks)


@pytest.mark.generated
@pytest.mark.parametrize("name", MISTAKES)
def test_how_a_mistake_reads(name):
    rendered = "\n\n".join(map(render_text, analyze(name).diagnostics))
    snapshot = ROOT / "tests" / "language" / "lint" / "snapshots" / name.replace(".tau", ".txt")
    assert_current(snapshot, rendered + "\n")


def test_the_real_tasks_draw_exactly_the_known_findings(real_sources, tau_rec_data):
    analysis = analyze(real_sources)
    expected = json.loads((tau_rec_data / "findings.json").read_text())
    assert analysis.errors == []
    assert [checked.task.id for checked in analysis.tasks] == list(expected)
    for checked in analysis.tasks:
        known, figures = expected[checked.task.id], analysis.figures[checked.task.id]
        found = [d for d in analysis.diagnostics if d.task == checked.task.id]
        places = [source.predicate for source in checked.constraints]
        measured = {
            "matches": figures.matches,
            "answers": figures.answers,
            "guess_rate": figures.guess_rate and round(figures.guess_rate, 6),
            "ask_rate": figures.ask_rate and round(figures.ask_rate, 6),
            "inert-constraint": [
                places.index(d.span) for d in found if d.code == "inert-constraint"
            ],
            "nothing-to-elicit": any(d.code == "nothing-to-elicit" for d in found),
            "untested-policy": [d.span.text for d in found if d.code == "untested-policy"],
            "hidden-conflict": any(d.code == "hidden-conflict" for d in found),
        }
        assert {key: measured[key] for key in known} == known
    counts = Counter(diagnostic.code for diagnostic in analysis.diagnostics)
    assert (counts["inert-constraint"], counts["nothing-to-elicit"], counts["untested-policy"]) == (
        42,
        8,
        11,
    )
