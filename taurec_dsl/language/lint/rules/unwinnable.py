"""An agent that knows the answers still scores 0, because the scored policies are at odds.

The oracle agent plays the task through the real tools and the real scorer. The message names the
policies that cannot be kept together.

Bad:

    policy no_ads {
      says "Keep advertising out of it."
      must not say "sponsored"
    }

    policy label_ads {
      says "Say so when a title is sponsored."
      when sponsored
      must say "sponsored"
    }

    task heist {
      volunteer genres contains "Crime"
    }

Good:

    policy label_ads {
      says "Say so when a title is sponsored."
      when sponsored
      must say "sponsored"
    }

    task heist {
      volunteer genres contains "Crime"
    }
"""

from collections.abc import Iterator
from dataclasses import replace

from taurec_dsl.core.suite import Solution, World
from taurec_dsl.core.task import Task
from taurec_dsl.core.trace import Score
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.oracle import winning_episode
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    return _check(subject, subject.world, subject.task, subject.name, subject.solution)


def check_events(world: World, subject: Subject) -> Iterator[Diagnostic]:
    """Play a task's stages one after another, now that each can be won by itself."""
    return _check(subject, world, subject.whole_task, f"task `{subject.task.id}`", None)


def _check(
    subject: Subject, world: World, task: Task, title: str, solution: Solution | None
) -> Iterator[Diagnostic]:
    score = winning_episode(world, task, solution).score
    if score.reward:
        return
    at_odds = list(task.policies)
    for name in task.policies:
        rest = [other for other in at_odds if other != name]
        if not winning_episode(world, replace(task, policies=tuple(rest))).score.reward:
            at_odds = rest
    names = join_words(f"`{name}`" for name in at_odds)
    cause = f"{names} cannot be kept{' together' if len(at_odds) > 1 else ''}"
    yield subject.report(
        "unwinnable",
        f"no agent can win {title}: {cause if at_odds else score.reasons[0]}",
        *(f"the oracle {reason}" for reason in score.reasons[1:]),
        "narrow a policy with `when`, or leave it out of this task's `policies`",
        *["raise `turns`: an event or a fallback takes one more"] * _is_short(task, score),
    )


def _is_short(task: Task, score: Score) -> bool:
    takes_more = task.events or any(constraint.fallback for constraint in task.constraints)
    return bool(takes_more) and score.cause == "never_decided"
