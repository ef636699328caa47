"""Everything that a report says, with its cautions, for any format to show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from taurec_dsl.core.errors import UsageError
from taurec_dsl.english.prose import counted, join_words
from taurec_dsl.report.health import FlatTask, Outcome, flat_tasks
from taurec_dsl.report.results import Results, RunFigures
from taurec_dsl.report.statistics import FEW_CLUSTERS, ranks
from taurec_dsl.report.wording import description, edition, health_title
from taurec_dsl.runs.models.options import is_model_spec

if TYPE_CHECKING:
    from taurec_dsl.report.comparison import Pair

_NAMED_AT_MOST = 3


@dataclass(frozen=True, slots=True)
class Caution:
    code: str
    message: str


def cautions(runs: Sequence[RunFigures]) -> list[Caution]:
    found = [caution for run in runs for caution in _of_run(run)]
    if len(runs) > 1:
        from taurec_dsl.report.comparison import unlike

        found[:0] = unlike(runs)
    return list(dict.fromkeys(found))


def names_of(runs: Sequence[RunFigures]) -> str:
    if len(runs) <= _NAMED_AT_MOST:
        return join_words(run.name for run in runs)
    settings = join_words(sorted({run.setting or "" for run in runs}))
    return f"{len(runs)} runs, setting {settings}"


def _of_run(run: RunFigures) -> Iterator[Caution]:
    results = run.results
    if not results.complete:
        gaps = {"errored": results.errored, "missing": results.missing}
        why = ", ".join(f"{count:,} {word}" for word, count in gaps.items() if count)
        scored = f"{results.scored:,} of {counted(results.planned, 'trial')} scored"
        yield Caution("incomplete", f"{run.name} is incomplete: {scored}, {why}.")
    if results.is_oracle:
        yield Caution("oracle", f"{run.name} is no real agent: it is given the answers.")
    if results.conditions.no_tools:
        unseen = sum(any(event.sets for event in task.events) for task in results.tasks.values())
        changes = f" It could not see the catalog change in {counted(unseen, 'task')}."
        said = f"{run.name} had no tools but `recommend`, and `must call` was not scored."
        yield Caution("no-tools", said + changes * bool(unseen))
    if results.shared_connection:
        yield Caution(
            "shared-connection",
            f"{run.name} played {counted(results.shared_connection, 'trial')} on a shared MCP "
            "connection, so its client may have remembered earlier ones.",
        )
    yield from (Caution(*caution) for caution in run.serving)
    if (seen := results.behaviour) and seen.without_calls * 2 > seen.trials:
        share = f"{seen.without_calls:,} of {counted(seen.trials, 'trial')}"
        advice = " Check that its server has tool calling on." * is_model_spec(results.agent or "")
        yield Caution("no-calls", f"{run.name} never called a tool in {share}.{advice}")
    if seen and seen.other_code:
        share = f"{seen.other_code:,} of its {counted(seen.trials, 'trial')}"
        yield Caution("code-changed", f"The code of {run.name} changed in mid-run, for {share}.")
    if (units := len(results.clusters(results.tallies))) < FEW_CLUSTERS <= len(results.tallies):
        yield Caution(
            "few-families",
            f"The intervals are wide because a family's tasks are resampled together, which makes "
            f"the {len(results.tallies):,} tasks only {counted(units, 'independent unit')}.",
        )
    if results.suite and not results.run and len(results.tallies) < len(results.suite.tasks):
        yield Caution(
            "part-of-suite",
            f"{run.name} has results for only {len(results.tallies):,} of the suite's "
            f"{len(results.suite.tasks):,} tasks, and its figures are over those alone.",
        )


@dataclass(eq=False)
class Summary:
    runs: tuple[RunFigures, ...]
    """In the order given."""

    @property
    def complete(self) -> bool:
        return all(run.results.complete for run in self.runs)

    @property
    def comparable(self) -> bool:
        return self.runs[0].setting is None

    @cached_property
    def ks(self) -> list[int]:
        return sorted({k for run in self.runs for k in run.ks})

    @cached_property
    def cautions(self) -> list[Caution]:
        return cautions(self.runs)

    @cached_property
    def flat_tasks(self) -> dict[Outcome, list[FlatTask]]:
        return flat_tasks(self.runs)

    @property
    def health(self) -> Iterator[tuple[Outcome, str, list[FlatTask]]]:
        """The flat tasks with a title, for each bundle apart: in two, one id is two tasks."""
        groups: dict[str | None, list[RunFigures]] = {}
        for run in (run for run in self.runs if not run.results.is_oracle):
            groups.setdefault(run.results.conditions.bundle, []).append(run)
        for outcome, tasks in self.flat_tasks.items():
            for runs in groups.values():
                own = [task for task in tasks if task.runs[0] in runs]
                by = f" by {names_of(runs)}" * (len(groups) > 1)
                yield outcome, health_title(outcome, own) + by, own

    @property
    def description(self) -> str | None:
        """What was played, if it is the same for all the runs."""
        first, *others = map(description, self.runs)
        return first if all(other == first for other in others) else None

    @property
    def editions(self) -> list[str]:
        """What each suite says of itself, with its runs unless they are all."""
        found: dict[str, list[RunFigures]] = {}
        for run in self.runs:
            if (suite := run.results.suite) and (text := edition(suite.world.domain)):
                found.setdefault(text, []).append(run)
        return [
            f"Suite {text}" if len(runs) == len(self.runs) else f"Suite of {names_of(runs)}: {text}"
            for text, runs in found.items()
        ]

    def ranking(self, k: int) -> dict[RunFigures, int | None]:
        """The ranks by pass^k of the runs that have at least k trials a task."""
        return ranked({run: run.value(k) for run in self.runs if k <= run.results.trials_per_task})

    def pairs(self, k: int) -> list["Pair"]:
        """Every two runs, with the one that `ranking` lists earlier first."""
        if len(self.runs) == 1:
            return []
        from taurec_dsl.report.comparison import compare_all

        return compare_all(self.ranking(k), k)


def summarize(*results: Results) -> Summary:
    if not results:
        raise UsageError("a report needs at least one result")
    if len(results) == 1:
        return Summary((RunFigures(results[0].name, None, results[0]),))
    from taurec_dsl.report.naming import distinct_names, settings

    return Summary(tuple(map(RunFigures, distinct_names(results), settings(results), results)))


def ranked(values: Mapping[RunFigures, float]) -> dict[RunFigures, int | None]:
    """Each run's rank, best first. An oracle has none, nor has a run without tools among others."""
    agents = [run for run in values if not run.results.is_oracle]
    real = [run for run in agents if not run.results.conditions.no_tools] or agents
    places = zip(real, ranks([values[run] for run in real]), strict=True)
    ranking: dict[RunFigures, int | None] = dict(sorted(places, key=lambda entry: entry[1]))
    return ranking | {run: None for run in (*agents, *values) if run not in ranking}
