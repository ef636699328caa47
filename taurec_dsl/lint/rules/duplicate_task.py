"""Two tasks have the same constraints, tags, policies and user data, in any order or spelling.

They would count twice in every figure, and make the intervals look narrower than they are. Tasks
that differ in `turns` or `patience` are not duplicates.

Bad:

    task first {
      volunteer genres contains "Comedy"
      on_ask runtime <= 100
    }

    task second {
      on_ask runtime <= 100
      volunteer genres contains "comedy"
    }

Good:

    task first {
      volunteer genres contains "Comedy"
      on_ask runtime <= 100
    }

    task second {
      hidden runtime <= 100
      volunteer genres contains "Comedy"
    }
"""

from collections.abc import Hashable, Iterable, Iterator

from taurec_dsl.compiler.checked import CheckedTask
from taurec_dsl.model.diagnostic import Diagnostic, Label


def check_suite(tasks: Iterable[tuple[CheckedTask, Hashable]]) -> Iterator[Diagnostic]:
    """Each task comes with its `task_identity`."""
    firsts: dict[Hashable, CheckedTask] = {}
    for checked, identity in tasks:
        first = firsts.setdefault(identity, checked)
        if first is not checked:
            yield Diagnostic(
                "duplicate-task",
                f"task `{checked.task.id}` is the same as task `{first.task.id}`",
                checked.name,
                ("change a constraint, a tag or the user's data, or remove one of them",),
                (Label(first.name, "the first", False), Label(checked.name, "the same again")),
                checked.task.id,
            )
