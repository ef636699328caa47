"""No item satisfies all of a task's constraints.

The message names a set of constraints that conflict, none of which can be spared, and the smallest
edit that gives the task an answer. If the task is meant to be impossible, say `expect none`.
Every stage but the last needs an answer, and a constraint with an `else` is judged by that.

Bad:

    task short_thriller {
      volunteer genres contains "Thriller"
      volunteer runtime <= 110
    }

Good:

    task short_thriller {
      volunteer genres contains "Thriller"
      volunteer runtime <= 120
    }
"""

from collections.abc import Iterator
from itertools import islice

from taurec_dsl.core.engine import ItemSet
from taurec_dsl.core.predicate import inputs, mentioned_fields
from taurec_dsl.language.diagnostic import Diagnostic, Fix, Label
from taurec_dsl.language.lint.repairs import loosen, minimal_conflict, minimal_correction
from taurec_dsl.language.lint.subject import Subject
from taurec_dsl.language.syntax.printing import operand_source


def check(subject: Subject) -> Iterator[Diagnostic]:
    solution = subject.solution
    if subject.task.impossible:
        return
    if solution.matches:
        if not solution.answers and (unranked := solution.fits_without(())):
            yield _unranked(subject, unranked)
        return
    conflict = minimal_conflict(solution.engine, solution.fitting)
    advice, fixes = [], tuple[Fix, ...]()
    if len(conflict) > 1:
        advice.append(f"{subject.constraints(conflict)} never hold together")
    advice += [*_unknowns(subject, conflict), *islice(_drops(subject, conflict), 1)]
    repairs = [(i, repair) for i in conflict if (repair := loosen(solution, i))]
    if repairs:
        position, repair = min(repairs, key=lambda found: (found[1].distance, -found[0]))
        edit = f"`{subject.source(repair.predicate)}`"
        advice.append(f"{edit} would admit {subject.titles(repair.answers)}")
        fixes = subject.rewrite(position, repair.predicate)
    elif solution.allowed:
        dropped, left = minimal_correction(solution.allowed, solution.fitting)
        advice.append(f"dropping {subject.constraints(dropped)} would admit {subject.titles(left)}")
    advice.append(subject.if_meant_impossible)
    message = f"no {subject.noun} fits {subject.name}"
    labels = tuple(_narrowing(subject, conflict))
    yield subject.report("unsatisfiable", message, *advice, labels=labels, fixes=fixes)


def _unknowns(subject: Subject, conflict: list[int]) -> Iterator[str]:
    solution = subject.solution
    read = (other for i in conflict for other in inputs(solution.constraints[i].predicate).others)
    for other in dict.fromkeys(read):
        if solution.scope.value(other, {}) is None:
            yield f"`{operand_source(other)}` is missing, so a test of it is unknown"


def _drops(subject: Subject, conflict: list[int]) -> Iterator[str]:
    """Advice for an event that adds to a constraint which it was probably meant to replace."""
    held = [subject.whole_task.constraints[place] for place in subject.positions]
    fields = [mentioned_fields(constraint.whole) for constraint in held]
    for name in (name for i in conflict if held[i].since == subject.stage for name in fields[i]):
        ended = [i for i, c in enumerate(held) if c.since < subject.stage and name in fields[i]]
        if ended and subject.solution.answers_without(ended):
            yield f"to take back {subject.constraints(ended)}, add `drop {name}` to the event"


def _unranked(subject: Subject, unranked: ItemSet) -> Diagnostic:
    wish = subject.solution.wish
    assert wish is not None
    return subject.report(
        "unsatisfiable",
        f"no {subject.noun} that fits {subject.name} has a value for {subject.constraints([wish])}",
        f"it is missing for {subject.titles(unranked)}, and a missing value is never the best",
        "loosen another constraint, or rank by another field",
        labels=(Label(subject.place(wish)),),
    )


def _narrowing(subject: Subject, conflict: list[int]) -> Iterator[Label]:
    left, before = subject.world.engine.everything, 0
    for position in conflict:
        left &= subject.solution.fitting[position]
        if not left:
            text = {0: f"no {subject.noun}", 1: "not that one"}.get(
                before, f"none of those {before:,}"
            )
        else:
            text = f"{len(left):,} of those" if before else subject.count(left)
        yield Label(subject.place(position), text, culprit=not left)
        before = len(left)
