"""Ending a trial whose agent takes too long."""

import asyncio
import time
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from taurec_dsl.core.errors import Outage
from taurec_dsl.core.trace import UNCOUNTED_REQUEST, ModelReply, Trial
from taurec_dsl.runs.trial import ActiveTrial


@dataclass(frozen=True, slots=True)
class TimeLimit:
    seconds: float
    """Of the agent's own time in a trial: not the user's, nor a model's waits for its turn."""
    is_for_a_model: bool
    """A model's speed is its server's, so its trial is errored, and not lost."""

    async def play(self, active: ActiveTrial, playing: Coroutine[Any, Any, Trial]) -> Trial:
        task, context = asyncio.ensure_future(playing), active.context
        try:
            while not task.done() and (left := self.seconds - self._taken(active)) > 0:
                await asyncio.wait([task], timeout=left)
            if context.asked_at:
                context.replies.append(ModelReply("agent", "timed_out"))
                context.spend("agent", UNCOUNTED_REQUEST)
        finally:
            task.cancel()
            await asyncio.wait([task])
        if not task.cancelled():
            return task.result()
        if active.episode.done:
            return active.scored()
        why = f"the agent took more than the --trial-timeout of {self.seconds:g} s"
        if self.is_for_a_model:
            return active.errored(Outage(why))
        return active.scored("time_limit", why)

    def _taken(self, active: ActiveTrial) -> float:
        began = active.context.asked_at if self.is_for_a_model else [active.turn_began]
        running = (time.perf_counter() - start for start in began if start is not None)
        return sum(active.reply_seconds) + sum(running)
