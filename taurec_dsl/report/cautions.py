"""What a reader must know before trusting a report's figures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from taurec_dsl.model.text import counted, join_words
from taurec_dsl.report.figures import RunFigures
from taurec_dsl.scoring.intervals import FEW_CLUSTERS

_NAMED_AT_MOST = 3
_DIGEST_SHOWN = 12


@dataclass(frozen=True, slots=True)
class Caution:
    code: str
    message: str


def cautions(runs: Sequence[RunFigures]) -> list[Caution]:
    of_runs = (caution for run in runs for caution in _of_run(run))
    return list(dict.fromkeys([*_unlike(runs), *of_runs]))


def _unlike(runs: Sequence[RunFigures]) -> Iterator[Caution]:
    ours = [run for run in runs if run.results.run]
    theirs = [run for run in runs if not run.results.run]
    checks: list[tuple[str, str, Sequence[RunFigures], Callable[[RunFigures], str | None]]] = [
        ("runners", "runners, whose search and user differ", runs, _runner),
        ("bundles", "bundles", ours, _bundle),
        ("users", "simulated users", ours, _user),
        ("versions", "versions of the user's and the tools' behaviour", ours, _version),
        ("bundles", "task, catalog or policy files", theirs, _bundle),
        ("users", "user simulators", theirs, _user),
        ("versions", "harness generations", theirs, _version),
        ("tasks", "selections of tasks", runs, _selection(runs)),
    ]
    for code, what, among, describe in checks:
        groups: dict[str | None, list[RunFigures]] = {}
        for run in among:
            groups.setdefault(describe(run), []).append(run)
        if len(groups) > 1:
            sides = "; ".join(f"{key or 'not recorded'} ({_names(g)})" for key, g in groups.items())
            yield Caution(f"different-{code}", f"Not comparable: different {what}: {sides}.")
    unknown = [run for run in theirs if None in (_user(run), _version(run))]
    if len(unknown) == len(runs) > 1:
        yield Caution(
            "unknown-conditions",
            "These results do not say which harness and user simulator made them. "
            "They are comparable only if those were the same.",
        )


def _runner(run: RunFigures) -> str:
    return run.results.conditions.runner


def _bundle(run: RunFigures) -> str:
    return (run.results.conditions.bundle or "").rpartition(":")[2][:_DIGEST_SHOWN]


def _user(run: RunFigures) -> str | None:
    return run.results.conditions.user


def _version(run: RunFigures) -> str | None:
    return run.results.conditions.version


def _selection(runs: Sequence[RunFigures]) -> Callable[[RunFigures], str]:
    selections = list(dict.fromkeys(frozenset(run.results.tallies) for run in runs))

    def describe(run: RunFigures) -> str:
        tasks = frozenset(run.results.tallies)
        earlier = sum(len(s) == len(tasks) for s in selections[: selections.index(tasks)])
        return counted(len(tasks), "task") + (f", set {earlier + 1}" if earlier else "")

    return describe


def _names(runs: Sequence[RunFigures]) -> str:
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
    if results.shared_connection:
        yield Caution(
            "shared-connection",
            f"{run.name} played {counted(results.shared_connection, 'trial')} on a shared MCP "
            "connection, so its client may have remembered earlier ones.",
        )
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
