"""A task's events, as their author wrote them."""

from taurec_dsl.core.task import Task
from taurec_dsl.core.text import quote
from taurec_dsl.english.prose import counted


def event_lines(task: Task, stage: int) -> list[str]:
    """The lines of the event that starts a stage."""
    event = task.events[stage - 1]
    return [
        *([f"says {quote(event.says)}"] if event.says else []),
        *(f"drop {name}" for name in event.drops),
        *(f"{c.reveal} {c.line}" for c in task.constraints if c.since == stage),
        *(change.text for change in event.sets),
    ]


def describe_event(task: Task, stage: int) -> str:
    event = task.events[stage - 1]
    return f"after {counted(event.count, event.after)}: {'; '.join(event_lines(task, stage))}"
