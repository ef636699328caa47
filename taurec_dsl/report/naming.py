"""Telling the runs of one report apart: by name, and by the setting that they were played in."""

from collections import Counter
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from taurec_dsl.report.results import Results


def distinct_names(results: Sequence[Results]) -> list[str]:
    """A name for each run. Namesakes get their folder's name, else its path, else a number."""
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


def settings(results: Sequence[Results]) -> list[str | None]:
    keys = [(result.conditions, frozenset(result.tallies)) for result in results]
    letters = {key: _letter(number) for number, key in enumerate(dict.fromkeys(keys))}
    return [letters[key] if len(letters) > 1 else None for key in keys]


def _letter(number: int) -> str:
    rounds, place = divmod(number, len(ascii_uppercase))
    return f"{ascii_uppercase[place]}{rounds or ''}"
