"""Some items match the constraints, but the scored policies rule out every one.

An agent that keeps the policies could only abstain, and abstaining would lose. Change the user's
data or the constraints, or say `expect none` if that is the point of the task.

Bad:

    task space_night {
      services "Hulu"
      volunteer genres contains "Science Fiction"
    }

Good:

    task space_night {
      services "Hulu", "Peacock"
      volunteer genres contains "Science Fiction"
    }
"""

from collections.abc import Iterator

from taurec_dsl.language.diagnostic import Diagnostic, Fix
from taurec_dsl.language.lint.repairs import loosen
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    solution = subject.solution
    if solution.answers or not solution.matches or subject.task.impossible:
        return
    advice = [
        f"`{name}` removes {subject.titles(removed)}"
        for name, admitted in solution.admitted.items()
        if (removed := solution.matches - admitted)
    ]
    repairs = [(i, repair) for i in range(len(solution.fitting)) if (repair := loosen(solution, i))]
    fixes = tuple[Fix, ...]()
    if repairs:
        position, repair = min(repairs, key=lambda found: found[1].distance)
        fixes = subject.rewrite(position, repair.predicate)
        edit = subject.source(repair.predicate)
        advice.append(f"`{edit}` would admit {subject.titles(repair.answers)}")
    excuse = ", or say `expect none` if there is meant to be no answer" * subject.is_last
    advice.append(f"change the user's data{excuse}")
    message = (
        f"{subject.name} matches {subject.count(solution.matches)}, but its policies allow none"
    )
    yield subject.report("blocked-by-policy", message, *advice, fixes=fixes)
