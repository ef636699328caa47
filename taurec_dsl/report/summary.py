"""Everything that a report says, for any format to show."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from string import ascii_uppercase

from taurec_dsl.model.errors import UsageError
from taurec_dsl.report.cautions import Caution, cautions
from taurec_dsl.report.figures import RunFigures
from taurec_dsl.report.health import FlatTask, Outcome, flat_tasks
from taurec_dsl.report.pairs import Pair, compare
from taurec_dsl.report.results import Results
from taurec_dsl.report.wording import description
from taurec_dsl.scoring.comparison import ranks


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
    def description(self) -> str | None:
        """What was played, if it is the same for all the runs."""
        first, *others = map(description, self.runs)
        return first if all(other == first for other in others) else None

    def ranking(self, k: int) -> dict[RunFigures, int | None]:
        """Of the runs that have at least k trials a task."""
        return ranked({run: run.value(k) for run in self.runs if k <= run.results.trials_per_task})

    def pairs(self, k: int) -> list[Pair]:
        """Every two runs, with the one that `ranking` lists earlier first."""
        return [compare(first, second, k) for first, second in combinations(self.ranking(k), 2)]


def summarize(*results: Results) -> Summary:
    if not results:
        raise UsageError("a report needs at least one result")
    return Summary(tuple(map(RunFigures, _distinct_names(results), _settings(results), results)))


def ranked(values: Mapping[RunFigures, float]) -> dict[RunFigures, int | None]:
    """Each run's rank, best first. An oracle comes last, and has none."""
    real = [run for run in values if not run.results.is_oracle]
    places = zip(real, ranks([values[run] for run in real]), strict=True)
    ranking: dict[RunFigures, int | None] = dict(sorted(places, key=lambda entry: entry[1]))
    return ranking | {run: None for run in values if run.results.is_oracle}


def _distinct_names(results: Sequence[Results]) -> list[str]:
    """Runs of one name are told apart by their folder's name, else its path, else a number."""
    attempts: list[Callable[[int, Results], str]] = [
        lambda _, result: f"{result.name} ({result.path.absolute().name})",
        lambda _, result: f"{result.name} ({result.path})",
        lambda position, result: f"{result.name} #{position + 1}",
    ]
    names = [result.name for result in results]
    for rename in attempts:
        uses = Counter(names)
        names = [rename(i, results[i]) if uses[name] > 1 else name for i, name in enumerate(names)]
    if len(set(names)) < len(names):
        return [attempts[-1](position, result) for position, result in enumerate(results)]
    return names


def _settings(results: Sequence[Results]) -> list[str | None]:
    keys = [(result.conditions, frozenset(result.tallies)) for result in results]
    letters = {key: _letter(number) for number, key in enumerate(dict.fromkeys(keys))}
    return [letters[key] if len(letters) > 1 else None for key in keys]


def _letter(number: int) -> str:
    rounds, place = divmod(number, len(ascii_uppercase))
    return f"{ascii_uppercase[place]}{rounds or ''}"
