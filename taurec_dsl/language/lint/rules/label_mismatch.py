"""A given `reveal_difficulty` label disagrees with the task's tags.

Reports would put the task in the wrong group. Left out, the label is derived: `hidden` if any
constraint is, else `mixed` if any is `on_ask`, else `volunteer`.

Bad:

    task short_comedy {
      volunteer genres contains "Comedy"
      hidden runtime <= 100
      label reveal_difficulty = "mixed"
    }

Good:

    task short_comedy {
      volunteer genres contains "Comedy"
      hidden runtime <= 100
    }
"""

from collections.abc import Iterator

from taurec_dsl.core.task import derived_labels
from taurec_dsl.core.text import quote
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    given = subject.task.labels["reveal_difficulty"]
    derived = derived_labels(subject.whole_task.constraints)["reveal_difficulty"]
    if given != derived:
        yield subject.report(
            "label-mismatch",
            f"task `{subject.task.id}` is labelled {quote(given)}, "
            f"but its tags make it {quote(derived)}",
            "remove the line, and the label is derived from the tags",
            at=subject.checked.lines["label reveal_difficulty"],
        )
