"""The number of answers is not what the task's `expect` line says.

The message lists the answers, and gives a constraint that would meet the line, where one exists.

Bad:

    task one_horror {
      volunteer genres contains "Horror"
      expect unique
    }

Good:

    task one_horror {
      volunteer genres contains "Horror"
      on_ask runtime <= 100
      expect unique
    }
"""

from collections.abc import Iterator

from taurec_dsl.english.prose import counted
from taurec_dsl.language.diagnostic import Diagnostic, Fix
from taurec_dsl.language.lint.repairs import Repair, further_constraint, loosen, tighten
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    solution, expect = subject.solution, subject.task.expect
    answers = solution.answers
    if not answers or expect.admits(len(answers)):
        return
    assert expect.most is not None
    advice = [
        f"the {'answer is' if len(answers) == 1 else 'answers are'} {subject.titles(answers)}"
    ]
    fixes: tuple[Fix, ...] = ()
    too_many = len(answers) > expect.most
    edit = tighten if too_many else loosen
    for position in range(len(solution.fitting)):
        if solution.constraints[position].fallback:
            continue  # An edit that leaves it nothing would only bring its fallback in.
        repair = edit(solution, position, expect.least, expect.most)
        if repair and subject.spoils_another_stage(position, repair.predicate):
            continue
        # Swapping one genre for another would make it a different task.
        if repair and not (too_many and repair.answers - answers):
            old = subject.constraints([position])
            advice.append(
                f"`{subject.source(repair.predicate)}` in place of {old} {_gives(subject, repair)}"
            )
            fixes = subject.rewrite(position, repair.predicate)
            break
    else:
        repair = further_constraint(solution, expect.least, expect.most) if too_many else None
        if repair:
            added = f"`{subject.source(repair.predicate)}`" + " to the last event" * bool(
                subject.stage
            )
            advice.append(f"adding {added} {_gives(subject, repair)}")
    wanted = {(0, 0): "none", (1, 1): "exactly one"}.get((expect.least, expect.most))
    wanted = wanted or " to ".join(dict.fromkeys([f"{expect.least:,}", f"{expect.most:,}"]))
    message = f"{subject.name} has {counted(len(answers), 'answer')}, but expects {wanted}"
    line = subject.checked.lines["expect"]
    yield subject.report("unexpected-count", message, *advice, at=line, fixes=fixes)


def _gives(subject: Subject, repair: Repair) -> str:
    return f"would leave {subject.titles(repair.answers) or 'none'}"
