"""Opening whatever a path holds. The compiler and τ-Rec's readers are imported only if needed."""

from pathlib import Path
from typing import TYPE_CHECKING

from taurec_dsl.core.bundle import is_bundle, read_bundle
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.suite import Suite

if TYPE_CHECKING:
    from taurec_dsl.report.rescoring import Rescored
    from taurec_dsl.report.results import Results


def load_suite(path: Path | str) -> Suite:
    """The suite in a bundle, or in sources, which must have no errors."""
    return load_suite_and_inputs(Path(path))[0]


def load_suite_and_inputs(path: Path) -> tuple[Suite, list[Path]]:
    """The suite, and the files that it was compiled from."""
    if is_bundle(path):
        return read_bundle(path), []
    from taurec_dsl.language.analysis import analyze

    analysis = analyze(path)
    return analysis.require_suite(), analysis.compilation.input_files


def load_results(path: Path, suite: Suite | None = None) -> "Results":
    """The results in a run, or in τ-Rec's files, whose tasks `suite` describes."""
    from taurec_dsl.report.results import run_results
    from taurec_dsl.runs.store import is_run

    if is_run(path):
        return run_results(path)
    from taurec_dsl.tau_rec.results import read_tau_rec_results

    return read_tau_rec_results(path, suite)


def rescore(suite: Suite, path: Path) -> "Rescored":
    """Score the conversations in a run, or in τ-Rec's traces."""
    from taurec_dsl.report.rescoring import rescore_run
    from taurec_dsl.runs.store import TRIALS_FILE, is_run, read_run

    if not path.exists():
        raise UsageError(f"{path}: there is no such file or folder")
    if path.name == TRIALS_FILE and is_run(path.parent):
        path = path.parent
    if is_run(path):
        result = rescore_run(suite, read_run(path))
    else:
        from taurec_dsl.tau_rec.traces import score_traces

        result = score_traces(suite, path)
    result.warn_of_changes()
    return result
