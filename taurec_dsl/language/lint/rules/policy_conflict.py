"""Every answer breaks a policy that the agent is shown, but that this task does not score.

The agent reads all of the suite's policies, so one that obeys them must abstain, and loses.

Bad:

    task space_night {
      services "Hulu"
      volunteer genres contains "Science Fiction"
      policies recommend_tool
    }

Good:

    task space_night {
      services "Peacock"
      volunteer genres contains "Science Fiction"
      policies recommend_tool
    }
"""

from collections.abc import Iterator

from taurec_dsl.core.policy import admission
from taurec_dsl.english.prose import join_words
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.repairs import minimal_conflict
from taurec_dsl.language.lint.rules.missing_fact import facts_lacking_for
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    solution, engine = subject.solution, subject.world.engine
    if not solution.answers:
        return
    unscored = [
        policy
        for policy in subject.world.policies.values()
        if policy.require is not None
        and policy.name not in subject.task.policies
        and not facts_lacking_for(policy, solution.scope)
    ]
    kept = [solution.answers & solution.passing(admission(policy)) for policy in unscored]
    if engine.intersection(kept):
        return
    names = join_words((f"`{unscored[i].name}`" for i in minimal_conflict(engine, kept)), "or")
    yield subject.report(
        "policy-conflict",
        f"every answer to {subject.name} breaks {names}, which the agent is told to keep",
        f"an agent that obeys cannot recommend {subject.titles(solution.answers)}, and loses",
        "change the user's data or the constraints so that an answer keeps every policy",
    )
