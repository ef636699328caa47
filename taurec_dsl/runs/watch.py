"""Noticing early that an agent fails for a reason that no task is to blame for."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

from taurec_dsl.core.errors import RunAborted
from taurec_dsl.core.trace import Trial
from taurec_dsl.english.prose import counted
from taurec_dsl.runs.recorder import Tally
from taurec_dsl.runs.trial import Job

CRASHES_OF_A_FALSE_START = 5
"""A run with this many scored trials, in all of which the agent raised, holds no result."""
_PROBES = 8
_JOBS_PROBED_AMONG = 1000
CALL_IN_TEXT = (
    "Check the server's tool parser: --enable-auto-tool-choice and --tool-call-parser for vLLM, "
    "--jinja and the chat template for llama.cpp"
)


class Watch:
    def __init__(self, tally: Tally, note: Callable[[str], None]) -> None:
        self._tally = tally
        self._note = note
        self._has_warned = False
        self._traceback = ""

    def see(self, trial: Trial) -> None:
        self._traceback = self._traceback or getattr(trial.error, "traceback", "")
        replies = () if self._has_warned else trial.model_replies
        if any(reply.outcome == "call_in_text" for reply in replies):
            self._has_warned = True
            self._note(f"warning: a tool call was left in a reply's text. {CALL_IN_TEXT}.")

    @property
    def _only_crashes(self) -> bool:
        return self._tally.scored == self._tally.crashes >= CRASHES_OF_A_FALSE_START

    def stages(self, jobs: Iterator[Job]) -> Iterator[Iterator[Job]]:
        """The jobs in stages, each to be played out before the next is asked for.

        The first trials to end prove little, because crashes are quick and a suite's first tasks
        are akin. So those in play are awaited, and a few more are tried from all over the suite.
        """
        yield iter(lambda: None if self._only_crashes else next(jobs, None), None)
        if self._only_crashes:
            ahead = list(islice(jobs, _JOBS_PROBED_AMONG))
            one_a_task = list({job[0]: job for job in reversed(ahead)}.values())
            probes = one_a_task[:: len(one_a_task) // _PROBES + 1]
            yield iter(probes)
            jobs = chain((job for job in ahead if job not in probes), jobs)
        if self._only_crashes:
            raise RunAborted(
                f"the agent raised in all of its {counted(self._tally.scored, 'trial')}, so the "
                "run is stopped. Mend it, and the same -o starts afresh.",
                *f"\n{self._traceback}".split("\n"),
            )
        yield jobs
