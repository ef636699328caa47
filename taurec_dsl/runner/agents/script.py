"""Agents written as generators, which yield a reply and are sent the next observation."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

from taurec_dsl.runner.protocol import Observation, Reply

_Result = TypeVar("_Result")

Steps: TypeAlias = Generator[Reply, Observation, _Result]


class Scripted:
    """An `Agent` that follows such a generator. Its first observation is not passed on."""

    def __init__(self, steps: Steps[None]) -> None:
        self._steps = steps
        self._started = False

    def __call__(self, observation: Observation, /) -> Reply:
        if self._started:
            return self._steps.send(observation)
        self._started = True
        return next(self._steps)
