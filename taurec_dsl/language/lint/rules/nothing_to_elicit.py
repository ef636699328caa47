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

from collections.abc import Iterator, Sequence

from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.subject import Subject


def check(stages: Sequence[Subject]) -> Iterator[Diagnostic]:
    withholding = [stage for stage in stages if stage.withheld]
    if withholding and all(map(_is_guessed, withholding)):
        subject = stages[0]
        yield subject.report(
            "nothing-to-elicit",
            f"task `{subject.task.id}` can be won without finding anything out",
            f"every {subject.noun} that fits what is volunteered and the policies is an answer",
            "tighten a withheld constraint, or volunteer less",
        )


def _is_guessed(subject: Subject) -> bool:
    return subject.solution.figures.guess_rate == 1 and subject.solution.given_up is None
