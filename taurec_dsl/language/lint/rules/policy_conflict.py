"""No answer can be recommended while keeping a policy that is shown, but not scored here.

The agent reads all of the suite's policies. Either every answer breaks the policy's `require`, or
one of its duties cannot be kept together with one that is scored, so an agent that obeys loses.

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
from dataclasses import replace
from itertools import chain, islice

from taurec_dsl.core.policy import CONFIRM, admission
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.oracle import winning_episode
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.repairs import minimal_conflict
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    if subject.solution.answers:
        yield from islice(chain(_requirements(subject), _duties(subject)), 1)


def _requirements(subject: Subject) -> Iterator[Diagnostic]:
    solution, engine = subject.solution, subject.world.engine
    unscored = [policy for policy in subject.unscored if policy.require is not None]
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


def _duties(subject: Subject) -> Iterator[Diagnostic]:
    scored, shown = list(subject.task.policies), [policy.name for policy in subject.unscored]

    def can_win(policies: list[str]) -> bool:
        task = replace(subject.task, policies=tuple(policies))
        return bool(winning_episode(subject.world, task).score.reward)

    is_limited = CONFIRM in subject.duties or subject.world.conversation.calls is not None
    if not (shown and (is_limited or subject.may_clash)):
        return
    if can_win([*scored, *shown]) or not can_win(scored):
        return
    at_odds = [*shown, *scored]
    for name in list(at_odds):
        rest = [other for other in at_odds if other != name]
        at_odds = at_odds if can_win(rest) else rest
    told, needed = ([f"`{n}`" for n in at_odds if n in names] for names in (shown, scored))
    # An agent must break one of two policies that clash, and loses nothing if neither is scored.
    if needed or len(told) == 1:
        cost = f"together with {join_words(needed)}" if needed else "by an agent that wins"
        yield subject.report(
            "policy-conflict",
            f"in {subject.name}, {join_words(told)} cannot be kept {cost}",
            "the agent is told to keep every policy, and cannot know which are scored",
            "narrow one of them with `when`, or remove it",
        )
