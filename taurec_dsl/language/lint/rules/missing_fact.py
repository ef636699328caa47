"""A constraint or a scored policy depends on a fact that this task's user lacks.

Give the user the fact, or guard the policy so that it applies only to users who have it. A list
that a user lacks is `[]`, and needs no guard.

Bad:

    policy minors {
      says "Keep R-rated titles from anyone under 17."
      when user.age < 17
      require content_rating != "R"
    }

    task child {
      fact age = 12
      volunteer genres contains "Horror"
    }

    task anyone {
      volunteer genres contains "Comedy"
    }

Good:

    policy minors {
      says "Keep R-rated titles from anyone under 17."
      when user.age is not empty and user.age < 17
      require content_rating != "R"
    }

    task child {
      fact age = 12
      volunteer genres contains "Horror"
    }

    task anyone {
      volunteer genres contains "Comedy"
    }
"""

from collections.abc import Iterator

from taurec_dsl.core.evaluate import lacking_facts
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.subject import Subject, facts_lacking_for


def check(subject: Subject) -> Iterator[Diagnostic]:
    if not subject.world.domain.facts:
        return
    scope = subject.world.scope(subject.task)
    needs: dict[str, list[str]] = {}
    task = subject.whole_task
    lines = [(f"the constraint `{c.line}`", c.whole) for c in task.constraints]
    lines += [(f"`{change.text}`", change.where) for event in task.events for change in event.sets]
    for line, predicate in lines:
        for fact in lacking_facts(predicate, scope):
            needs.setdefault(fact, []).append(f"{line} depends on it")
    for policy in subject.world.scored_policies(subject.task):
        for fact in facts_lacking_for(policy, scope):
            guard = f"`when user.{fact} is not empty and …`"
            needs.setdefault(fact, []).append(
                f"policy `{policy.name}` depends on it; to spare such users, guard it with {guard}"
            )
    for fact, reasons in needs.items():
        message = f"the user in task `{task.id}` has no fact `{fact}`"
        yield subject.report("missing-fact", message, *reasons, f"give the user `fact {fact} = …`")
