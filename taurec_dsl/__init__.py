"""Verifiable conversational-recommendation benchmarks.

The names in `__all__` are the public API; every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from taurec_dsl.analysis import load_suite
    from taurec_dsl.api import (
        check_suite,
        compile_suite,
        make_episode,
        render_report,
        report_runs,
        run_suite,
        score_trace,
    )
    from taurec_dsl.model.diagnostic import Diagnostic
    from taurec_dsl.model.errors import Outage, RunAborted, TaurecError, UsageError
    from taurec_dsl.model.trace import Score, Trace, Trial
    from taurec_dsl.runner.episode import Episode
    from taurec_dsl.runner.llm.options import ModelOptions
    from taurec_dsl.runner.protocol import Briefing, ContextFull, Observation, Reply, ToolCall
    from taurec_dsl.runner.store import StoredRun, read_run
    from taurec_dsl.semantics.suite import Suite

__all__ = [
    "Briefing",
    "ContextFull",
    "Diagnostic",
    "Episode",
    "ModelOptions",
    "Observation",
    "Outage",
    "Reply",
    "RunAborted",
    "Score",
    "StoredRun",
    "Suite",
    "TaurecError",
    "ToolCall",
    "Trace",
    "Trial",
    "UsageError",
    "check_suite",
    "compile_suite",
    "load_suite",
    "make_episode",
    "read_run",
    "render_report",
    "report_runs",
    "run_suite",
    "score_trace",
]

# Each name comes from the first of these that has it. The light ones lead, so that an agent's
# `from taurec_dsl import Reply` does not load the compiler.
_SOURCES = ("model.errors", "model.trace", "runner.protocol", "runner.llm.options", "api")

if not TYPE_CHECKING:  # Or a type checker would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name in __all__:
            for source in _SOURCES:
                if found := getattr(import_module(f"{__name__}.{source}"), name, None):
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
