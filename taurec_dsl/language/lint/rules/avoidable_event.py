"""A winning agent could decide before this change happens.

It is then judged by an earlier stage, so agents that are compared have played different tasks. A
change is sure to happen only as a task's first event, after 1 offer or 1 message, under a scored
`must confirm`.

Bad:

    task comedy {
      volunteer genres contains "Comedy"

      after 1 offer {
        volunteer runtime <= 90
      }
    }

Good:

    policy confirm {
      says "Have the user accept your pick before you recommend it."
      must confirm
    }

    task comedy {
      volunteer genres contains "Comedy"

      after 1 offer {
        volunteer runtime <= 90
      }
    }
"""

from collections.abc import Iterator, Sequence

from taurec_dsl.core.policy import CONFIRM
from taurec_dsl.english.prose import counted
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.subject import Subject


def check(stages: Sequence[Subject]) -> Iterator[Diagnostic]:
    first, task = stages[0], stages[0].whole_task
    for number, (event, source) in enumerate(zip(task.events, first.checked.events, strict=True)):
        advice = []
        if number:
            advice.append("only a task's first event is sure to happen; merge this one into it")
        elif event.count > 1:
            advice.append(
                f"an agent can win in fewer than {counted(event.count, event.after)}; "
                f"write `after 1 {event.after}`"
            )
        if not _must_confirm(first):
            advice.append(
                "score a policy with `must confirm`, so that an agent has to make an offer"
            )
        if advice and (event.sets or task.changes_wishes(number + 1)):
            message = f"an agent can win task `{task.id}` before this event happens"
            yield first.report("avoidable-event", message, *advice, at=source.header)


def _must_confirm(subject: Subject) -> bool:
    exempt, solution = subject.solution.answers, subject.solution
    for policy in subject.world.scored_policies(subject.task):
        if CONFIRM in policy.duties:
            exempt &= solution.engine.failing(policy.when, solution.scope)
    return not exempt
