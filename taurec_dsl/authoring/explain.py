"""`taurec explain`: how one task narrows the catalog."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from taurec_dsl.core.engine import ItemSet
from taurec_dsl.core.policy import admission
from taurec_dsl.core.predicate import Predicate, mentioned_fields
from taurec_dsl.core.suite import Suite, World
from taurec_dsl.core.task import Task
from taurec_dsl.core.text import quote, shortened
from taurec_dsl.core.trace import AgentMessage, Event, UserMessage
from taurec_dsl.english.prose import counted
from taurec_dsl.env.oracle import winning_episode
from taurec_dsl.env.user.wording import Wording
from taurec_dsl.language.analysis import CompileError, load_unproved
from taurec_dsl.language.diagnostic import ERROR_CODES
from taurec_dsl.language.lint.subject import MOST_TITLES
from taurec_dsl.language.syntax.printing import literal_source
from taurec_dsl.report.tables import WIDTH, table

_MOST_ANSWERS_SHOWN = 20


@dataclass(frozen=True, slots=True)
class _Step:
    kind: str
    """A reveal tag, or "policy"."""
    text: str
    predicate: Predicate
    items: ItemSet


class Explanation:
    def __init__(self, suite: Suite, task: Task) -> None:
        self._world, self._task = suite.world, task
        self._solution = solution = suite.world.solve(task)
        self._figures = suite.figures[task.id]
        self._episode = winning_episode(suite.world, task, solution)
        self._steps = [
            _Step(constraint.reveal, constraint.text, constraint.predicate, items)
            for constraint, items in zip(task.constraints, solution.fitting, strict=True)
        ] + [
            _Step("policy", name, admission(suite.world.policies[name]), items)
            for name, items in solution.admitted.items()
        ]

    @classmethod
    def of(cls, path: Path, task_id: str) -> "Explanation":
        """Explain a task, even one that fails a proof: that is when it helps most."""
        suite, analysis = load_unproved(path)
        if task_id not in suite.figures and analysis and analysis.errors:
            raise CompileError(
                [e for e in analysis.errors if e.task in (task_id, None)] or analysis.errors
            )
        return cls(suite, suite.task(task_id))

    @property
    def sound(self) -> bool:
        return not any(finding.code in ERROR_CODES for finding in self._figures.warnings)

    def _narrowing(self) -> Iterator[tuple[_Step, int]]:
        left = self._world.engine.everything
        for step in self._steps:
            left &= step.items
            yield step, len(left)

    def _near_misses(self) -> Iterator[tuple[_Step, ItemSet]]:
        """The items that fail one step and no other."""
        for step in self._steps:
            others = self._world.engine.intersection(s.items for s in self._steps if s is not step)
            if missed := others - step.items:
                yield step, missed

    def as_json(self) -> dict[str, Any]:
        catalog, figures = self._world.catalog, self._figures
        return {
            "id": self._task.id,
            "answers": [catalog.id_of(row) for row in self._solution.answers.rows().tolist()],
            "matches": [catalog.id_of(row) for row in self._solution.matches.rows().tolist()],
            "guess_rate": figures.guess_rate,
            "ask_rate": figures.ask_rate,
            "labels": self._task.labels,
            "steps": [
                {"kind": step.kind, "text": step.text, "alone": len(step.items), "left": left}
                for step, left in self._narrowing()
            ],
            "near_misses": [
                {
                    "fails": step.text,
                    "count": len(missed),
                    "first": [*map(catalog.id_of, missed.first(MOST_TITLES))],
                }
                for step, missed in self._near_misses()
            ],
            "diagnostics": [asdict(finding) for finding in figures.warnings],
            "oracle": {
                "reward": self._episode.score.reward,
                "events": [asdict(event) for event in self._episode.events],
            },
        }

    def as_text(self) -> str:
        labels = ", ".join(f"{name} {value}" for name, value in self._task.labels.items())
        sections = [
            f"task {self._task.id} ({labels})",
            self._funnel(),
            self._answers(),
            self._misses(),
            self._sentences(),
            self._conversation(),
            "\n".join(
                f"{'error' if f.code in ERROR_CODES else 'warning'}[{f.code}]: {f.message}"
                for f in self._figures.warnings
            ),
        ]
        return "\n\n".join(filter(None, sections))

    def _funnel(self) -> str:
        start = ("", f"every {self._world.domain.noun}", "", len(self._world.catalog))
        rows = [(step.kind, step.text, len(step.items), left) for step, left in self._narrowing()]
        return table(("", "", "alone", "left"), [start, *rows], left=(0, 1))

    def _answers(self) -> str:
        answers, figures, catalog = self._solution.answers, self._figures, self._world.catalog
        if not answers:
            return "No answer" + (": abstaining is the only win." if self._task.impossible else ".")
        rates = f"guess_rate {figures.guess_rate:.2f}, ask_rate {figures.ask_rate:.2f}"
        rows = [(catalog.id_of(r), catalog.title_of(r)) for r in answers.first(_MOST_ANSWERS_SHOWN)]
        more = [("", f"and {len(answers) - len(rows):,} more")] if len(answers) > len(rows) else []
        listing = table(("", ""), rows + more, left=(0, 1))
        return f"{counted(len(answers), 'answer')} ({rates})\n{listing}"

    def _misses(self) -> str:
        lines = []
        for step, missed in self._near_misses():
            lines.append(f"  {step.kind} {step.text}")
            rows = missed.first(MOST_TITLES)
            lines += [f"    {_with_values(self._world, row, step.predicate)}" for row in rows]
            lines += (
                [f"    and {len(missed) - len(rows):,} more"] if len(missed) > len(rows) else []
            )
        return "\n".join(["Near misses, which fail only this:", *lines]) if lines else ""

    def _sentences(self) -> str:
        wording = Wording(self._world, self._task.persona)
        is_vague = self._world.conversation.refusals == "vague"
        rows: list[tuple[str, str]] = []
        for c in self._task.constraints:
            if c.reveal == "on_ask":
                rows.append((c.reveal, wording.constraint(c).text))
                rows += [("  hint", c.hint or "(no hint)")] * is_vague
            elif c.reveal == "hidden":
                rows.append((c.reveal, c.hint or "(no hint)"))
            rows += [("  cue", c.cue)] if c.cue and c.reveal != "volunteer" else []
        heading = "What the user says when asked, or on turning an item down:"
        return f"{heading}\n{table(('', ''), rows, left=(0, 1))}" if rows else ""

    def _conversation(self) -> str:
        score = self._episode.score
        rows = [row for event in self._episode.events for row in _turn(event)]
        lines = table(
            ("", ""), [*rows, ("reward", f"{score.reward}: {'; '.join(score.reasons)}")], (0, 1)
        )
        return f"The oracle's conversation:\n{lines}"


def _with_values(world: World, row: int, predicate: Predicate) -> str:
    item, values = world.catalog.item(row), []
    for name in mentioned_fields(predicate):
        value, kind = item[name], world.domain.field[name].type
        values.append(f"{name} {'missing' if value is None else literal_source(value, kind)}")
    line = f"{quote(world.catalog.title_of(row))}: {', '.join(values)}".removesuffix(": ")
    return shortened(line, WIDTH - 4)


def _turn(event: Event) -> Iterator[tuple[str, str]]:
    if isinstance(event, UserMessage | AgentMessage):
        yield event.type, event.text
    else:
        yield "agent", f"{event.name}({json.dumps(event.arguments, ensure_ascii=False)})"
        yield "tool", shortened(event.result, WIDTH - 14)
