"""Things that are worked out once for a world, and live as long as it does."""

from collections.abc import Callable
from typing import TypeVar

from taurec_dsl.semantics.suite import World

_Built = TypeVar("_Built")


def per_world(build: Callable[[World], _Built]) -> Callable[[World], _Built]:
    """Like `cached_property`, for what a layer above `World` adds to it."""
    key = f"{build.__module__}.{build.__qualname__}"

    def built(world: World) -> _Built:
        kept: dict[str, _Built] = vars(world)
        if key not in kept:
            kept[key] = build(world)
        return kept[key]

    return built
