"""The dataset card: a README whose front matter tells `datasets` where the files are."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from taurec_dsl.authoring import audit as auditing
from taurec_dsl.authoring.hub.folder import BUNDLE, CATALOG_FILE, DATA, split_file
from taurec_dsl.authoring.hub.splits import LABEL
from taurec_dsl.authoring.templating import render
from taurec_dsl.core.bundle import bundle_digest
from taurec_dsl.core.bundling import MOST_ANSWERS
from taurec_dsl.core.suite import Suite
from taurec_dsl.core.task import COMPLEXITIES, REVEAL_DIFFICULTIES, Task
from taurec_dsl.core.text import quote
from taurec_dsl.english.prose import counted
from taurec_dsl.env.rules import conversation_rules
from taurec_dsl.report.markdown import escape
from taurec_dsl.report.wording import rate
from taurec_dsl.runs.agents import LAZY_NAMES
from taurec_dsl.runs.store import BEHAVIOUR_VERSION

_BLOCK_MARK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))(.)")


def render_card(
    suite: Suite,
    splits: Mapping[str, Sequence[Task]],
    licence: Mapping[str, str],
    selection: Sequence[str],
    audit: Mapping[str, Any] | None,
) -> str:
    """The card. `selection` has the labels that chose the tasks, if any were left out."""
    world, tasks = suite.world, suite.tasks
    cells = Counter((task.labels["complexity"], task.labels["reveal_difficulty"]) for task in tasks)
    return render(
        __package__,
        "card.md",
        suite=suite,
        domain=world.domain,
        about=[_text(part) for part in re.split(r"\n\s*\n", world.domain.about or "") if part],
        licence=licence,
        selection=selection,
        digest=bundle_digest(suite),
        behaviour=BEHAVIOUR_VERSION,
        splits=splits,
        shown="test" if "test" in splits else next(iter(splits)),
        labelled={task.labels.get(LABEL) for task in tasks},
        files={name: f"{DATA}/{split_file(name)}" for name in splits},
        catalog_file=f"{DATA}/{CATALOG_FILE}",
        bundle=BUNDLE,
        cells=cells,
        rows=dict.fromkeys([*COMPLEXITIES, *(row for row, _ in cells)]),
        columns=dict.fromkeys([*REVEAL_DIFFICULTIES, *(column for _, column in cells)]),
        impossible=sum(task.impossible for task in tasks),
        scored=Counter(name for task in tasks for name in task.policies),
        rules=list(conversation_rules(world)),
        turns=_span([task.turns for task in tasks]),
        patience=_span([task.patience for task in tasks]),
        most_answers=MOST_ANSWERS,
        audit=audit,
        auditing=auditing,
        lazy_names=LAZY_NAMES,
        counted=counted,
        rate=rate,
        text=_text,
        yaml=quote,
    )


def _text(text: str) -> str:
    """Users' text as Markdown that shows it as it is, even at the start of a line."""
    return _BLOCK_MARK.sub(r"\1\\\2", escape(" ".join(text.split())))


def _span(numbers: Sequence[int]) -> str:
    least, most = min(numbers), max(numbers)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}, by task"
