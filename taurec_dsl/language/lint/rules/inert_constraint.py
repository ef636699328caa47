"""Dropping this `on_ask` or `hidden` constraint would leave the answers as they are.

An agent that never finds it out loses nothing, so it tests nothing. The message gives a value that
would bite, where there is one. Whatever its tag, a best-of wish is inert if all that fits is
equally good, and a fallback if it admits nothing that its first choice does not. With events, a
constraint must matter in some stage.

Bad:

    task short_comedy {
      volunteer genres contains "Comedy"
      on_ask runtime <= 100
      hidden release_date >= 2025-01-01
    }

Good:

    task short_comedy {
      volunteer genres contains "Comedy"
      on_ask runtime <= 100
      hidden release_date >= 2025-04-01
    }
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from taurec_dsl.core.engine import ItemSet
from taurec_dsl.language.diagnostic import Diagnostic, Fix
from taurec_dsl.language.lint.repairs import tighten, unseat, widen
from taurec_dsl.language.lint.subject import Subject


def check(stages: Sequence[Subject]) -> Iterator[Diagnostic]:
    for place, constraint in enumerate(stages[0].whole_task.constraints):
        held = [(s, s.positions.index(place)) for s in stages if place in s.positions]
        solvable = [(subject, at) for subject, at in held if subject.solution.answers]
        matters = any(_matters(*each) for each in held)
        if solvable and (constraint.best or constraint.reveal != "volunteer") and not matters:
            yield (_idle_wish if constraint.best else _idle)(*solvable[-1])
        if solvable and constraint.fallback and not any(_admitted(*each) for each in held):
            yield _idle_fallback(*solvable[-1])


def _matters(subject: Subject, position: int) -> bool:
    solution = subject.solution
    if solution.given_up not in (None, position):
        # It may be what rules the first choice out.
        others = (c for i, c in enumerate(subject.task.constraints) if i != position)
        if subject.world.solve(replace(subject.task, constraints=tuple(others))).given_up is None:
            return True
    return solution.answers_without([position]) != solution.answers


def _admitted(subject: Subject, position: int) -> ItemSet:
    """What only the fallback lets in, of the items that fit the rest."""
    constraint, solution = subject.task.constraints[position], subject.solution
    assert constraint.fallback
    more = solution.passing(constraint.fallback.predicate) - solution.passing(constraint.predicate)
    return more & solution.fits_without([position])


def _idle(subject: Subject, position: int) -> Diagnostic:
    solution, expect = subject.solution, subject.task.expect
    answers, fixes = solution.answers, tuple[Fix, ...]()
    most = min(len(answers) - 1, expect.most or len(answers))
    repair = tighten(solution, position, max(expect.least, 1), most)
    if solution.wish is not None:
        repair = unseat(solution, position)
    if repair and not subject.spoils_another_stage(position, repair.predicate):
        removed = subject.titles(answers - repair.answers)
        advice = f"`{subject.source(repair.predicate)}` would rule out {removed}"
        fixes = subject.rewrite(position, repair.predicate)
    else:
        advice = "loosen another constraint so that this one has work to do, or remove it"
    return _report(subject, position, advice, fixes)


def _idle_wish(subject: Subject, position: int) -> Diagnostic:
    return _report(subject, position, "loosen another constraint, or rank by another field")


def _report(
    subject: Subject, position: int, advice: str, fixes: tuple[Fix, ...] = ()
) -> Diagnostic:
    answers = subject.solution.answers
    left = f"only {subject.titles(answers)}" if len(answers) == 1 else subject.count(answers)
    return subject.report(
        "inert-constraint",
        f"{subject.constraints([position])} rules nothing out in {subject.name}",
        f"the other constraints and the policies leave {left}, with it or without it",
        advice,
        at=subject.place(position),
        fixes=fixes,
    )


def _idle_fallback(subject: Subject, position: int) -> Diagnostic:
    constraint, source = subject.task.constraints[position], subject.checked.constraints[position]
    assert constraint.fallback and source.fallback
    solution, fixes = subject.solution, tuple[Fix, ...]()
    pool = solution.fits_without([position]) - solution.fitting[position]
    advice = "loosen it, or remove it"
    if edit := widen(solution, constraint.fallback.predicate, pool):
        text = subject.source(edit)
        advice = f"`{text}` would admit {subject.titles(pool & solution.passing(edit))}"
        fixes = (
            () if subject.task.family else (Fix(f"Write {text}", source.fallback.predicate, text),)
        )
    return subject.report(
        "inert-constraint",
        f"the fallback `{constraint.fallback.text}` admits nothing more in {subject.name}",
        f"of what fits the rest, `{constraint.text}` already admits all that it does",
        advice,
        at=source.fallback.predicate,
        fixes=fixes,
    )
