"""`taurec explain`: how one task narrows the catalog."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from taurec_dsl.core.engine import ItemSet
from taurec_dsl.core.policy import admission
from taurec_dsl.core.predicate import Predicate, mentioned_fields
from taurec_dsl.core.ranking import in_order, shortfalls
from taurec_dsl.core.suite import Suite, World
from taurec_dsl.core.task import Task
from taurec_dsl.core.text import one_line, quote, shortened, terminal_text
from taurec_dsl.core.trace import AgentMessage, Event, UserMessage
from taurec_dsl.core.values import Value
from taurec_dsl.english.prose import counted, join_words
from taurec_dsl.env.oracle import winning_episode
from taurec_dsl.env.user.wording import Wording
from taurec_dsl.language.analysis import CompileError, load_unproved
from taurec_dsl.language.diagnostic import ERROR_CODES
from taurec_dsl.language.lint.subject import MOST_TITLES
from taurec_dsl.language.syntax.printing import literal_source
from taurec_dsl.report.events import describe_event, event_lines
from taurec_dsl.report.tables import WIDTH, table

_MOST_ANSWERS_SHOWN = 20
_MOST_RANKED = 16
_RUNNERS_UP = 3


@dataclass(frozen=True, slots=True)
class _Step:
    kind: str
    """A reveal tag, "else" or "policy"."""
    text: str
    predicate: Predicate
    items: ItemSet
    """Those that it lets through, after the steps before it."""
    is_best: bool = False


class _Stage:
    """How one stage narrows the catalog."""

    def __init__(self, world: World, task: Task, stage: int) -> None:
        self._world = world.at(task, stage)
        self.solution = solution = world.solve(task, stage)
        self.steps = [
            _Step(
                "else" if i == solution.given_up else c.reveal,
                c.text,
                c.predicate,
                solution.fitting[i],
            )
            for i, c in solution.constraints.items()
            if not c.best
        ] + [
            _Step("policy", name, admission(world.policies[name]), items)
            for name, items in solution.admitted.items()
        ]
        self._wish = None if solution.wish is None else task.constraints[solution.wish]
        if self._wish:
            # With no answer to rank against, any item that has a value could be a near miss.
            best = solution.as_good_as(solution.answers) or solution.passing(self._wish.subject)
            self.steps.append(
                _Step(self._wish.reveal, self._wish.text, self._wish.subject, best, True)
            )

    def narrowing(self) -> Iterator[tuple[_Step, int]]:
        left = self._world.engine.everything
        for step in self.steps:
            left &= step.items
            yield step, len(left)

    def alone(self, step: _Step) -> int:
        everything = self._world.engine.everything
        return len(self.solution.best_of(everything) if step.is_best else step.items)

    def near_misses(self) -> Iterator[tuple[_Step, ItemSet]]:
        """The items that fail one step and no other."""
        for step in self.steps:
            others = self._world.engine.intersection(s.items for s in self.steps if s is not step)
            if missed := others - step.items:
                yield step, missed

    def ranking(self) -> list[tuple[int, Value, list[str]]]:
        """From the best down, each row with its value and what it fails of the withheld."""
        solution = self.solution
        if not (self._wish and (best := self._wish.best)):
            return []
        withheld = {i: c for i, c in solution.constraints.items() if c.reveal != "volunteer"}
        numbers = shortfalls(solution.engine, best, solution.scope)
        rows = in_order(solution.fits_without(withheld), numbers)
        last = max((n for n, row in enumerate(rows) if row in solution.answers), default=0)
        return [
            (
                row,
                solution.scope.value(best.of, self._world.catalog.item(row)),
                [c.text for i, c in withheld.items() if row not in solution.fitting[i]],
            )
            for row in rows[: last + 1 + _RUNNERS_UP]
        ]

    def as_json(self) -> dict[str, Any]:
        id_of, solution = self._world.catalog.id_of, self.solution
        found: dict[str, Any] = {"answers": list(map(id_of, solution.answers.rows().tolist()))}
        if self._wish:
            found["ranking"] = [
                {"id": id_of(row), "value": value, "fails": fails}
                for row, value, fails in self.ranking()
            ]
        if any(solution.task.constraints[i].fallback for i in solution.constraints):
            found["falls_back"] = solution.given_up is not None
        return found

    def sections(self) -> list[str]:
        fallback = one_line(self._fallback())
        return [self._event(), self._funnel(), fallback, self._answers(), self._ranking()]

    def _event(self) -> str:
        task, stage = self.solution.task, self.solution.stage
        if not stage:
            return "At the start:" * bool(task.events)
        event = task.events[stage - 1]
        lines = map(one_line, event_lines(task, stage))
        return "\n  ".join([f"After {counted(event.count, event.after)}:", *lines])

    def _funnel(self) -> str:
        start = ("", f"every {self._world.domain.noun}", "", len(self._world.catalog))
        rows = [(step.kind, step.text, self.alone(step), left) for step, left in self.narrowing()]
        return table(("", "", "alone", "left"), [start, *rows], left=(0, 1))

    def _fallback(self) -> str:
        for position in self.solution.constraints:
            first = self.solution.task.constraints[position]
            if first.fallback and position == self.solution.given_up:
                return f"`{first.text}` leaves no answer, so its fallback holds."
            if first.fallback:
                return f"`{first.text}` can be met, so to settle for `{first.fallback.text}` loses."
        return ""

    def _answers(self) -> str:
        answers, figures, catalog = (
            self.solution.answers,
            self.solution.figures,
            self._world.catalog,
        )
        if not answers:
            is_meant = self.solution.scope.impossible
            return "No answer" + (": abstaining is the only win." if is_meant else ".")
        rates = f"guess_rate {figures.guess_rate:.2f}, ask_rate {figures.ask_rate:.2f}"
        rows = [(catalog.id_of(r), catalog.title_of(r)) for r in answers.first(_MOST_ANSWERS_SHOWN)]
        more = [("", f"and {len(answers) - len(rows):,} more")] if len(answers) > len(rows) else []
        listing = table(("", ""), rows + more, left=(0, 1))
        return f"{counted(len(answers), 'answer')} ({rates})\n{listing}"

    def _ranking(self) -> str:
        catalog, rows = self._world.catalog, list[tuple[str, ...]]()
        for place, (row, value, fails) in enumerate(self.ranking(), 1):
            shown = (
                "missing" if value is None else f"{value:.10g}" if type(value) is float else value
            )
            note = "answer" if row in self.solution.answers else "fits, but is not the best"
            note = f"fails {join_words(fails)}" if fails else note
            rows.append((str(place), catalog.id_of(row), catalog.title_of(row), str(shown), note))
        if (skipped := len(rows) - _MOST_RANKED) > 1:
            rows[_MOST_RANKED // 2 : -_MOST_RANKED // 2] = [("", "", f"{skipped:,} more", "", "")]
        if not (self._wish and rows):
            return ""
        heading = f"The {self._wish.text} first, of what fits the volunteered and the policies:"
        return f"{one_line(heading)}\n{table(('',) * 5, rows, left=(1, 2, 4))}"

    def misses(self) -> str:
        lines = []
        for step, missed in self.near_misses():
            if step.is_best:
                continue
            lines.append(f"  {step.kind} {step.text}")
            rows = missed.first(MOST_TITLES)
            lines += [f"    {_with_values(self._world, row, step.predicate)}" for row in rows]
            lines += (
                [f"    and {len(missed) - len(rows):,} more"] if len(missed) > len(rows) else []
            )
        return terminal_text(["Near misses, which fail only this:", *lines]) if lines else ""


class Explanation:
    def __init__(self, suite: Suite, task: Task) -> None:
        self._world, self._task = suite.world, task
        self._stages = [_Stage(suite.world, task, n) for n in range(len(task.events) + 1)]
        self._last = self._stages[-1]
        self._solution = self._last.solution
        self._figures = suite.figures[task.id]
        self._episode = winning_episode(suite.world, task, self._solution)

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
                {
                    "kind": step.kind,
                    "text": step.text,
                    "alone": self._last.alone(step),
                    "left": left,
                }
                for step, left in self._last.narrowing()
            ],
            "near_misses": [
                {
                    "fails": step.text,
                    "count": len(missed),
                    "first": [*map(catalog.id_of, missed.first(MOST_TITLES))],
                }
                for step, missed in self._last.near_misses()
            ],
            "stages": [stage.as_json() for stage in self._stages],
            "diagnostics": [asdict(finding) for finding in figures.warnings],
            "oracle": {
                "reward": self._episode.score.reward,
                "events": [asdict(event) for event in self._episode.events],
            },
        }

    def as_text(self) -> str:
        labels = ", ".join(f"{name} {value}" for name, value in self._task.labels.items())
        sections = [
            one_line(f"task {self._task.id} ({labels})"),
            *(section for stage in self._stages for section in stage.sections()),
            self._last.misses(),
            self._sentences(),
            self._conversation(),
            terminal_text(
                f"{'error' if f.code in ERROR_CODES else 'warning'}[{f.code}]: {f.message}"
                for f in self._figures.warnings
            ),
        ]
        return "\n\n".join(filter(None, sections))

    def _sentences(self) -> str:
        wording = Wording(self._world, self._task.persona)
        is_vague = self._world.conversation.refusals == "vague"
        rows: list[tuple[str, str]] = []
        for c in self._task.constraints:
            if c.reveal == "on_ask":
                rows.append((c.reveal, wording.constraint(c).text))
                rows += [("  hint", c.hint or "(no hint)")] * (is_vague and not c.best)
            elif c.reveal == "hidden":
                rows.append((c.reveal, c.hint or "(no hint)"))
            rows += [("  cue", c.cue)] if c.cue and c.reveal != "volunteer" else []
            rows += [("else", wording.fallback(c.fallback, 0))] if c.fallback else []
        heading = "What the user says when asked, or on turning an item down:"
        return f"{heading}\n{table(('', ''), rows, left=(0, 1))}" if rows else ""

    def _conversation(self) -> str:
        score = self._episode.score
        rows, stage = list[tuple[str, str]](), 0
        for event in self._episode.events:
            rows += _turn(event)
            if isinstance(event, UserMessage):
                rows += [
                    ("event", describe_event(self._task, n))
                    for n in range(stage + 1, event.stage + 1)
                ]
                stage = event.stage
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
