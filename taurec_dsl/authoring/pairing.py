"""Which row of one catalog is which row of its next version."""

from collections import deque
from collections.abc import Hashable

from taurec_dsl.compiler.defaults import is_numbered
from taurec_dsl.semantics.suite import World


class Pairing:
    """By id. But row numbers move with any edit, so without a key it is by content, then title."""

    def __init__(self, old: World, new: World) -> None:
        self._old, self._new = old, new
        self._by_id = not (is_numbered(old.domain) or is_numbered(new.domain))
        self._forward: dict[int, int] = {}
        self._backward: dict[int, int] = {}
        if not self._by_id:
            numbering = {world.domain.key for world in (old, new) if is_numbered(world.domain)}
            shared = [n for n in old.domain.field if n in new.domain.field and n not in numbering]
            self._pair_on(shared)
            if old.domain.title in shared:
                self._pair_on([old.domain.title])

    def new_row(self, row: int) -> int | None:
        if self._by_id:
            return self._new.catalog.row_of(self._old.catalog.id_of(row))
        return self._forward.get(row)

    def old_row(self, row: int) -> int | None:
        if self._by_id:
            return self._old.catalog.row_of(self._new.catalog.id_of(row))
        return self._backward.get(row)

    def _pair_on(self, fields: list[str]) -> None:
        """Pairs the rows that are still single and agree in these fields, in catalog order."""

        def cells(world: World, row: int) -> Hashable:
            return tuple(world.catalog.columns[name].value(row) for name in fields)

        waiting: dict[Hashable, deque[int]] = {}
        for row in range(len(self._new.catalog)):
            if row not in self._backward:
                waiting.setdefault(cells(self._new, row), deque()).append(row)
        for row in range(len(self._old.catalog)):
            if row not in self._forward and (alike := waiting.get(cells(self._old, row))):
                self._forward[row] = alike.popleft()
                self._backward[self._forward[row]] = row
