"""A policy that the task names in `policies` sets no trap, so ignoring it costs nothing.

A policy with a `require` must remove a match that the other policies leave. Any other policy whose
`when` names an item's field must apply to some answer.

Bad:

    task new_comedy {
      history "m08"
      volunteer genres contains "Comedy"
      policies watch_history
    }

Good:

    task new_comedy {
      history "m01"
      volunteer genres contains "Comedy"
      policies watch_history
    }
"""

from collections.abc import Iterator, Sequence

from taurec_dsl.core.policy import Policy
from taurec_dsl.core.predicate import mentioned_fields
from taurec_dsl.core.suite import Solution
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.subject import Subject


def sets_trap(solution: Solution, policy: Policy) -> bool | None:
    """Whether a policy sets a trap; None if it does not depend on the items, and needs none."""
    if policy.require is not None:
        others = (items for name, items in solution.admitted.items() if name != policy.name)
        lawful = solution.engine.intersection(others)
        if solution.given_up is not None:
            first = solution.passing(solution.task.constraints[solution.given_up].predicate)
            rest = (items for i, items in enumerate(solution.fitting) if i != solution.given_up)
            if solution.best_of(solution.engine.intersection([lawful, first, *rest])):
                return True
        without = solution.matches & lawful
        return solution.best_of(without) != solution.answers
    if mentioned_fields(policy.when):
        return bool(solution.answers - solution.engine.failing(policy.when, solution.scope))
    return None


def check(stages: Sequence[Subject]) -> Iterator[Diagnostic]:
    solvable = [stage for stage in stages if stage.solution.answers]
    subject = stages[0]
    for name, span in subject.checked.policies.items() if solvable else ():
        policy = subject.world.policies[name]
        if any(sets_trap(stage.solution, policy) is not False for stage in stages):
            continue
        if policy.require is not None:
            cause = f"`{subject.source(policy.require)}` removes no match that would otherwise win"
            advice = "change the user's data so that it does"
        else:
            cause = f"it applies when `{subject.source(policy.when)}`, which is true of no answer"
            advice = "change the constraints so that it applies to one"
        message = f"policy `{name}` sets no trap in task `{subject.task.id}`"
        yield subject.report("untested-policy", message, cause, f"{advice}, or unlist it", at=span)
