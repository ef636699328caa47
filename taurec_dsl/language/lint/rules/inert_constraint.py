"""Dropping this `on_ask` or `hidden` constraint would leave the answers as they are.

An agent that never finds it out loses nothing, so it tests nothing. The message gives a value that
would bite, where there is one.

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

from collections.abc import Iterator

from taurec_dsl.language.diagnostic import Diagnostic, Fix
from taurec_dsl.language.lint.repairs import tighten
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    solution, expect = subject.solution, subject.task.expect
    answers = solution.answers
    for position in subject.withheld if answers else ():
        if len(solution.answers_without([position])) > len(answers):
            continue
        most = min(len(answers) - 1, expect.most or len(answers))
        fixes: tuple[Fix, ...] = ()
        if repair := tighten(solution, position, max(expect.least, 1), most):
            removed = subject.titles(answers - repair.answers)
            advice = f"`{subject.source(repair.predicate)}` would rule out {removed}"
            fixes = subject.rewrite(position, repair.predicate)
        else:
            advice = "loosen another constraint so that this one has work to do, or remove it"
        left = f"only {subject.titles(answers)}" if len(answers) == 1 else subject.count(answers)
        yield subject.report(
            "inert-constraint",
            f"{subject.constraints([position])} rules nothing out in {subject.name}",
            f"the other constraints and the policies leave {left}, with it or without it",
            advice,
            at=subject.checked.constraints[position].predicate,
            fixes=fixes,
        )
