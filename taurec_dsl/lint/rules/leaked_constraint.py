"""`about`, `likes`, a `hint` or another constraint's `says` gives away what the task withholds.

It states a value of an `on_ask` or `hidden` constraint, or the title of an answer. A number counts
only beside its unit, or in a sentence that names its field.

Bad:

    task gentle_drama {
      about "Horror films keep you up at night."
      volunteer genres contains "Drama"
      hidden genres excludes "Horror"
    }

Good:

    task gentle_drama {
      about "You sleep badly, and startle easily."
      volunteer genres contains "Drama"
      hidden genres excludes "Horror"
    }
"""

from collections.abc import Iterator

from taurec_dsl.compiler.literals import Text
from taurec_dsl.lint.stated import states_value, titles_in
from taurec_dsl.lint.subject import Subject
from taurec_dsl.model.diagnostic import Diagnostic, Label
from taurec_dsl.model.predicate import Constant, FieldRef, Scalar, as_list, conditions
from taurec_dsl.model.text import fold, quote


def check(subject: Subject) -> Iterator[Diagnostic]:
    if not (texts := list(_spoken_texts(subject))):
        return
    values = [_values(subject, position) for position in range(len(subject.task.constraints))]
    volunteered = [i for i in range(len(values)) if i not in subject.withheld]
    for text, owner in texts:
        known = {key for i in [*volunteered, *owner] for key in values[i]}
        yield from _leaked_values(subject, text, values, known)
        for row in titles_in(subject.world.catalog, text.value):
            title = subject.world.catalog.title_of(row)
            asked_for = any(value == fold(title) for _, value in known)
            if row in subject.solution.answers and not asked_for:
                message = f"this names {quote(title)}, an answer to {subject.name}"
                yield subject.report("leaked-constraint", message, "leave it out", at=text.span)
                break


def _leaked_values(
    subject: Subject,
    text: Text,
    values: list[dict[tuple[str, Scalar], Scalar]],
    known: set[tuple[str, Scalar]],
) -> Iterator[Diagnostic]:
    for position in subject.withheld:
        for key, value in values[position].items():
            if key not in known and states_value(
                text.value, subject.world.domain.field[key[0]], value
            ):
                reveal = subject.task.constraints[position].reveal
                source = subject.checked.constraints[position].predicate
                shown = quote(value) if isinstance(value, str) else value
                yield subject.report(
                    "leaked-constraint",
                    f"this states {shown}, which {subject.name} withholds",
                    "reword it without the value, or volunteer the constraint",
                    at=text.span,
                    labels=(Label(text.span), Label(source, f"tagged `{reveal}`", culprit=False)),
                )
                break


def _spoken_texts(subject: Subject) -> Iterator[tuple[Text, list[int]]]:
    """Each text that may reach the agent, with the constraint whose values it is free to state."""
    yield from ((text, []) for text in subject.checked.prose)
    for position, source in enumerate(subject.checked.constraints):
        hidden = subject.task.constraints[position].reveal == "hidden"
        if source.hint:
            yield source.hint, [] if hidden else [position]
        if source.says and not hidden:
            yield source.says, [position]


def _values(subject: Subject, position: int) -> dict[tuple[str, Scalar], Scalar]:
    """A constraint's literals, by field and folded value."""
    found = {}
    for condition in conditions(subject.task.constraints[position].predicate):
        fields = [o.field for o in condition.operands if isinstance(o, FieldRef)]
        literals = [
            v for o in condition.operands if isinstance(o, Constant) for v in as_list(o.value)
        ]
        for value in literals if fields else ():
            found[fields[0], fold(value) if isinstance(value, str) else value] = value
    return found
