"""The task withholds constraints, but whatever fits the volunteered ones is already an answer.

An agent wins it without asking anything, though reports count it among the harder tasks.

Bad:

    task comedy {
      services "Netflix"
      volunteer genres contains "Comedy"
      hidden rating >= 6.5
    }

Good:

    task comedy {
      services "Netflix"
      volunteer genres contains "Comedy"
      hidden rating >= 7
    }
"""

from collections.abc import Iterator

from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    if subject.withheld and subject.solution.figures.guess_rate == 1:
        yield subject.report(
            "nothing-to-elicit",
            f"{subject.name} can be won without finding anything out",
            f"every {subject.noun} that fits what is volunteered and the policies is an answer",
            "tighten a withheld constraint, or volunteer less",
        )
