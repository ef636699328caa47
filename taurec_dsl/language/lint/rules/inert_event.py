"""An event's change costs no earlier answer its place.

An agent that takes no notice of it loses nothing. An event with only a `says` changes nothing, and
is not reported. Nor may a `drop` or a `set` be idle: one must end a constraint, and the other must
change an item.

Bad:

    task comedy {
      volunteer genres contains "Comedy"

      after 1 offer {
        volunteer runtime <= 140
      }
      allow avoidable-event "No policy here asks for a yes."
    }

Good:

    task comedy {
      volunteer genres contains "Comedy"

      after 1 offer {
        volunteer runtime <= 90
      }
      allow avoidable-event "No policy here asks for a yes."
    }
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from taurec_dsl.core.predicate import mentioned_fields
from taurec_dsl.core.text import quote
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.repairs import tighten, unseat
from taurec_dsl.language.lint.subject import Subject


def check(stages: Sequence[Subject]) -> Iterator[Diagnostic]:
    for before, after in pairwise(stages):
        task, answers = after.whole_task, before.solution.answers
        idle = list(_idle_lines(before, after))
        is_change = task.changes_wishes(after.stage) or task.events[before.stage].sets
        if is_change and answers and not answers - after.solution.answers:
            yield after.report(
                "inert-event",
                f"this event costs no answer to task `{task.id}` its place",
                f"an agent that ignores it still wins with {after.titles(answers)}",
                *(found.message for found in idle),
                _advice(before, after),
                at=after.checked.events[before.stage].header,
            )
        else:
            yield from idle


def _idle_lines(before: Subject, after: Subject) -> Iterator[Diagnostic]:
    event, source = after.whole_task.events[before.stage], after.checked.events[before.stage]
    held = {name for c in before.task.constraints for name in mentioned_fields(c.whole)}
    for name, span in zip(event.drops, source.drops, strict=True):
        if name not in held:
            message = f"`drop {name}` drops nothing, as no earlier constraint mentions that field"
            yield after.report("inert-event", message, "remove it, or name another field", at=span)
    for done, (change, span) in enumerate(zip(event.sets, source.sets, strict=True)):
        # Each `set` sees what those above it have done.
        task = replace(before.task, events=(replace(event, sets=event.sets[:done]),))
        world = before.world.at(task, 1)
        chosen = world.engine.passing(change.where, world.scope(task)).rows().tolist()
        if all(world.catalog.columns[change.field].value(row) == change.value for row in chosen):
            message = f"`{change.text}` changes no {after.noun}"
            advice = "set a value that differs from the catalog's" if chosen else "mend its `where`"
            yield after.report("inert-event", message, advice, at=span)


def _advice(before: Subject, after: Subject) -> str:
    solution, answers = after.solution, before.solution.answers
    for position, place in enumerate(after.positions):
        if place not in before.positions:
            repair = tighten(solution, position, 1, len(answers) - 1) or unseat(solution, position)
            is_safe = repair and not after.spoils_another_stage(position, repair.predicate)
            if repair and is_safe and (gone := answers - repair.answers):
                return f"`{after.source(repair.predicate)}` would rule out {after.titles(gone)}"
    if after.whole_task.events[before.stage].sets:
        ids = ", ".join(quote(after.world.catalog.id_of(row)) for row in answers.first(3))
        return f"change an answer, such as {ids}, in a field that a constraint or a policy reads"
    return "add a constraint that an earlier answer breaks"
