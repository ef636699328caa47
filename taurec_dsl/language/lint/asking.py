"""What an agent that asks well is sure to learn of a task, within the conversation's limits."""

from collections.abc import Sequence
from sys import maxsize
from typing import NamedTuple

from taurec_dsl.core.evaluate import settle
from taurec_dsl.core.policy import CONFIRM, admission
from taurec_dsl.core.predicate import NEVER, inputs, inputs_of
from taurec_dsl.core.task import DEFAULT_PATIENCE
from taurec_dsl.env.user.topics import SERVICES, needed_questions, topics_of
from taurec_dsl.language.lint.subject import Subject


class Asking(NamedTuple):
    missed: list[str]
    """What matters and may go unlearnt, in words."""
    uncued: list[int]
    """The positions of those constraints among it that have no cue."""
    refusals: int = 0
    """How many refusals it may take to learn the rest."""
    unasked: Sequence[int] = ()
    """The `on_ask` constraints that may still be unknown at the first search."""
    untold: Sequence[str] = ()
    """The policies' facts that it has no question or turn for."""


class _Asked(NamedTuple):
    topics: set[str]
    unknown: list[int]
    """The `on_ask` constraints that questions are not sure to draw out."""
    questions_left: int
    turns_left: int


def ask_within(subject: Subject, questions: int | None, turns: int) -> Asking:
    """What can be learnt with these limits, by an agent that cannot know which topics matter."""
    task, solution, limits = subject.task, subject.solution, subject.world.conversation
    confirms = any(CONFIRM in policy.duties for policy in subject.world.policies.values())
    # Each stage before this takes turns for questions and an offer, and a fallback takes one more.
    turns -= 2 * subject.stage + (solution.given_up is not None)
    if turns <= confirms and (subject.stage or solution.given_up is not None):
        return Asking(["its fallback" if solution.given_up is not None else "what has changed"], [])
    if questions is None and turns > 2:
        return Asking([], [])
    if questions is not None:
        gone = (c for c in subject.whole_task.constraints if c.until and c.until <= subject.stage)
        questions = max(0, questions - sum(bool(c.cue) for c in gone))
    # The answer to the last turn ends the trial.
    asked = _ask(subject, maxsize if questions is None else questions, turns - 1, confirms)
    if facts := _untold_facts(subject, asked):
        return Asking([f"`user.{name}`" for name in facts], [])
    hidden = [i for i, c in enumerate(task.constraints) if c.reveal == "hidden"]
    # No refusal leads to a best-of wish.
    unheard = [i for i in asked.unknown if i == solution.wish and solution.answers]
    if [i for i in unheard if solution.answers_without([i]) != solution.answers]:
        return Asking(
            [subject.constraints(unheard)], [i for i in unheard if not task.constraints[i].cue]
        )
    seeming = subject.rivals([*asked.unknown, *hidden])
    wrong = len(seeming - subject.rivals(hidden))
    biting = [i for i in asked.unknown if seeming - solution.fitting[i]]
    tries = max(0, min(task.patience, asked.turns_left) - (confirms and not task.impossible))
    if limits.refusals == "vague":
        # A hint must be followed up, with a question that was kept for it and a turn of its own.
        kept = DEFAULT_PATIENCE if limits.patience is None else limits.patience
        has_hints = all(task.constraints[i].hint for i in biting)
        learnt = has_hints * min(tries, kept, asked.questions_left, (asked.turns_left - 1) // 2)
        tries = min(tries, asked.turns_left // 2)
    else:
        learnt = tries
    if solution.given_up in asked.unknown:
        biting, wrong = list({*biting, solution.given_up}), maxsize
    if wrong <= tries or len(biting) <= learnt:
        untold = [name for name in topics_of(subject.world).of_policies if name not in asked.topics]
        return Asking([], [], wrong if len(biting) > learnt else len(biting), asked.unknown, untold)
    uncued = [i for i in biting if not task.constraints[i].cue]
    return Asking([f"`{task.constraints[i].text}`" for i in biting], uncued)


def _ask(subject: Subject, questions: int, turns: int, confirms: bool) -> _Asked:
    topics, constraints = topics_of(subject.world), subject.task.constraints
    about = [set(topics.of_predicate(constraint.subject)) for constraint in constraints]
    on_ask = [i for i in subject.withheld if constraints[i].reveal == "on_ask"]
    if turns <= confirms:
        return _Asked(set(), on_ask, 0, turns)
    heard = set[str]().union(*(each for i, each in enumerate(about) if i not in subject.withheld))
    paid = [question for question in topics.questions if not heard.issuperset(question)]
    cues = (about[i] for i in subject.withheld if constraints[i].cue and heard.isdisjoint(about[i]))
    needed = needed_questions(paid, topics.of_policies, cues)
    others = sorted((q for q in paid if q not in needed), key=lambda q: q not in topics.likely)
    left = questions - len(needed)
    if left < 0:
        needed, left = [], 0
    elif left >= sum(question in topics.likely for question in others):
        needed, left = [*needed, *others[:left]], 0
    heard.update(*needed)
    unknown = [i for i in on_ask if heard.isdisjoint(about[i])]
    most_open = subject.world.conversation.open
    # It takes one more open question to find out that nothing is left.
    opens = min(len(unknown) + 1, left, turns - confirms, left if most_open is None else most_open)
    return _Asked(heard, unknown[opens:], left - opens, turns - max(1, opens))


def _untold_facts(subject: Subject, asked: _Asked) -> list[str]:
    """The user's facts that a scored policy turns on, and that the agent may not learn."""
    task, solution = subject.task, subject.solution
    has = {fact.name for fact in task.persona.facts} | (
        {SERVICES} if task.persona.services else set()
    )
    stated = (
        c for i, c in enumerate(task.constraints) if c.reveal != "hidden" and i not in asked.unknown
    )
    untold = has - asked.topics - {name for c in stated for name in inputs(c.subject).user}
    known = (rows for i, rows in enumerate(solution.fitting) if i not in asked.unknown)
    seeming = subject.world.engine.intersection(known)
    found: list[str] = []
    for policy in subject.world.scored_policies(task):
        if settle(policy.when, solution.scope) == NEVER:
            continue
        if policy.duties:
            found += [*inputs(policy.when).user, *inputs_of(policy.call_arguments).user]
        if policy.require is not None and seeming - solution.admitted[policy.name]:
            found += inputs(admission(policy)).user
    return [name for name in dict.fromkeys(found) if name in untold]
