"""The reward: a pure function of task, catalog and trace."""

from taurec_dsl.model.task import Task
from taurec_dsl.model.text import quote
from taurec_dsl.model.trace import Cause, Score, Trace, UserMessage
from taurec_dsl.scoring.conduct import breaches
from taurec_dsl.semantics.evaluate import evaluate
from taurec_dsl.semantics.suite import World

# A trial that breaks several constraints is blamed for the one that it had least excuse for.
_BLAME: dict[Cause, str] = {
    "broke_volunteered": "volunteered",
    "broke_told": "told",
    "broke_never_asked": "never asked for",
    "broke_hidden": "hidden",
}


def score(world: World, task: Task, trace: Trace) -> Score:
    cause, reasons, broken = _judge_decision(world, task, trace)
    violations = breaches(world, task, trace)
    right = cause is None
    return Score(
        reward=int(right and not violations),
        right_decision=right,
        violations=tuple(violations),
        broken_constraints=broken,
        cause="broke_policy" if right and violations else cause,
        reasons=(*reasons, *(f"broke `{name}`: {why}" for name, why in violations.items())),
    )


def _judge_decision(
    world: World, task: Task, trace: Trace
) -> tuple[Cause | None, list[str], tuple[int, ...]]:
    decisions = trace.decisions
    picks = [decision.item_id for decision in decisions if decision.item_id is not None]
    if not decisions:
        return "never_decided", [f"never decided ({trace.stop_reason.replace('_', ' ')})"], ()
    if not picks:
        if task.impossible:
            return None, ["abstained, and the task has no answer"], ()
        return "abstained_wrongly", ["abstained, but the task has an answer"], ()
    row = world.catalog.row_of(picks[-1])
    if row is None:
        return "unknown_item", [f"the catalog has no item with the id {quote(picks[-1])}"], ()
    title, item, scope = (
        quote(world.catalog.title_of(row)),
        world.catalog.item(row),
        world.scope(task),
    )
    broken = tuple(
        position
        for position, constraint in enumerate(task.constraints)
        if not evaluate(constraint.predicate, item, scope)
    )
    if task.impossible:
        return "failed_to_abstain", [f"recommended {title}, but the task has no answer"], broken
    if not broken:
        return None, [f"{title} satisfies every constraint"], ()
    causes = {position: _constraint_cause(task, trace, position) for position in broken}
    reasons = [
        f"{title} breaks `{task.constraints[position].text}` ({_BLAME[cause]})"
        for position, cause in causes.items()
    ]
    return next(cause for cause in _BLAME if cause in causes.values()), reasons, broken


def _constraint_cause(task: Task, trace: Trace, position: int) -> Cause:
    reveal = task.constraints[position].reveal
    if reveal != "on_ask":
        return "broke_hidden" if reveal == "hidden" else "broke_volunteered"
    told = any(isinstance(e, UserMessage) and position in e.revealed for e in trace.events)
    return "broke_told" if told else "broke_never_asked"
