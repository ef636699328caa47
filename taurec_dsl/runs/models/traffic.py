"""The requests that this process has at one server, over all roles and trials."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache

_SECONDS_BETWEEN_LOOKS = 0.05


class Traffic:
    """Spaces requests out, and lets one go alone. It polls, since its users' event loops differ."""

    def __init__(self) -> None:
        self._last_start = -float("inf")
        self._started = self._running = self._wanting_it_alone = 0

    @asynccontextmanager
    async def request(self, gap: float, alone: bool) -> AsyncIterator[Callable[[], bool]]:
        """Wait for a request's turn. What it gives tells whether no other has overlapped it."""
        self._wanting_it_alone += alone
        try:
            while (wait := self._wait(gap, alone)) > 0:
                await asyncio.sleep(wait)
            self._last_start, found_it_idle = time.monotonic(), not self._running
            self._started = number = self._started + 1
            self._running += 1
            try:
                yield lambda: found_it_idle and self._started == number
            finally:
                self._running -= 1
        finally:
            self._wanting_it_alone -= alone

    def _wait(self, gap: float, alone: bool) -> float:
        if self._running if alone else self._wanting_it_alone:
            return _SECONDS_BETWEEN_LOOKS
        return self._last_start + gap - time.monotonic()


@cache
def traffic_at(_address: str) -> Traffic:
    return Traffic()
