"""Ending a trial whose agent takes too long."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from taurec_dsl.core.errors import Outage
from taurec_dsl.core.trace import Trial
from taurec_dsl.runs.trial import ActiveTrial


@dataclass(frozen=True, slots=True)
class TimeLimit:
    seconds: float
    """Of the agent's own time in a trial, and not the user's."""
    loses: bool
    """False for a model, whose speed is its server's: its trial is errored instead."""

    async def play(self, active: ActiveTrial, playing: Coroutine[Any, Any, Trial]) -> Trial:
        task = asyncio.ensure_future(playing)
        try:
            while not task.done() and (left := self.seconds - active.agent_seconds) > 0:
                await asyncio.wait([task], timeout=left)
        finally:
            task.cancel()
            await asyncio.wait([task])
        if not task.cancelled():
            return task.result()
        if active.episode.done:
            return active.scored()
        why = f"the agent took more than the --trial-timeout of {self.seconds:g} s"
        return active.scored("time_limit", why) if self.loses else active.errored(Outage(why))
