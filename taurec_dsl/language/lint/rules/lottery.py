"""A hidden constraint has no cue or hint that can be heard, and guessing seldom wins.

An agent can then only try the items that fit everything else. It has `patience` + 1 tries, or
`patience` under `must confirm`, and this is reported if they win less than one time in four. A hint
can be heard only if a try is left after the refusal that gives it.

Bad:

    task one_of_many {
      hidden runtime == 134
      patience 1
      policies none
    }

Good:

    task one_of_many {
      hidden runtime >= 134 hint "That one would be over too soon."
      patience 1
      policies none
    }
"""

from collections.abc import Iterator
from math import prod

from taurec_dsl.core.evaluate import settle
from taurec_dsl.core.policy import CONFIRM
from taurec_dsl.core.predicate import NEVER
from taurec_dsl.english.prose import counted
from taurec_dsl.language.diagnostic import Diagnostic, Label
from taurec_dsl.language.lint.subject import Subject

_FAIR_CHANCE = 1 / 4
_MOST_PATIENCE = 10


def check(subject: Subject) -> Iterator[Diagnostic]:
    task, solution = subject.task, subject.solution
    hidden = [i for i in subject.withheld if task.constraints[i].reveal == "hidden"]
    if not (hidden and solution.answers):
        return
    scored = subject.world.scored_policies(task)
    confirms = any(CONFIRM in p.duties and settle(p.when, solution.scope) != NEVER for p in scored)
    tries = min(task.patience, task.turns - 1) + (not confirms)
    unheard = [
        i
        for i in hidden
        if not (task.constraints[i].cue or (task.constraints[i].hint and tries > 1))
    ]
    if not (unheard and tries):
        return
    # An agent that goes down the ranking gets there if few enough items stand above the answer.
    if len(subject.rivals(unheard) - solution.answers) < tries:
        return
    candidates, answers = solution.fits_without(unheard), len(solution.answers)
    if (chance := _chance(answers, len(candidates), tries)) >= _FAIR_CHANCE:
        return
    unheard = [i for i in unheard if candidates - solution.fitting[i]]
    advice = ["give it a `cue`, or tag it `on_ask`"]
    if not all(task.constraints[i].hint for i in unheard):
        advice = ["give it a `hint` or a `cue`, or tag it `on_ask`" if tries > 1 else advice[0]]
    elif task.turns > 2:
        advice.append(f"its `hint` would be heard with `patience {1 + confirms}`")
    for patience in range(task.patience + 1, min(_MOST_PATIENCE, task.turns - 1) + 1):
        if _chance(answers, len(candidates), patience + (not confirms)) >= _FAIR_CHANCE:
            advice.append(f"with `patience {patience}`, guessing would win one time in four")
            break
    yield subject.report(
        "lottery",
        f"nothing leads to {subject.constraints(unheard)} in {subject.name}, so it is won by luck",
        f"{answers:,} of {subject.count(candidates)} that fit the rest "
        f"{'is an answer' if answers == 1 else 'are answers'}, "
        f"so guessing wins {chance:.0%} of trials in {counted(tries, 'try')}",
        *advice,
        labels=(
            Label(subject.checked.name),
            *(Label(subject.checked.constraints[i].predicate, "hidden", False) for i in unheard),
        ),
    )


def _chance(answers: int, candidates: int, tries: int) -> float:
    """The chance that different candidates, taken at random, include an answer."""
    if tries > candidates - answers:
        return 1.0
    return 1 - prod((candidates - answers - n) / (candidates - n) for n in range(tries))
