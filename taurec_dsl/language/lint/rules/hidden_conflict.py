"""An `expect none` task is impossible only because of a hidden constraint.

The user never states that constraint and turns down only a few offers, so the agent has no fair way
to learn that nothing fits.

Bad:

    task no_short_thriller {
      volunteer genres contains "Thriller"
      hidden runtime <= 100
      expect none
    }

Good:

    task no_short_thriller {
      volunteer genres contains "Thriller"
      on_ask runtime <= 100
      expect none
    }
"""

from collections.abc import Iterator

from taurec_dsl.language.diagnostic import Diagnostic, Label
from taurec_dsl.language.lint.subject import Subject


def check(subject: Subject) -> Iterator[Diagnostic]:
    if not subject.task.impossible or subject.solution.answers:
        return
    if not (plausible := subject.solution.candidates("volunteer", "on_ask")):
        return
    labels = tuple(
        Label(subject.place(position), f"rules out {subject.count(gone)}")
        for position in subject.withheld
        if (gone := plausible - subject.solution.fitting[position])
    )
    yield subject.report(
        "hidden-conflict",
        f"{subject.name} is impossible only because of what the user never says",
        f"everything that the user will say fits {subject.titles(plausible)}",
        "tag what rules them out `on_ask`, so that an agent can know to abstain",
        labels=labels,
    )
