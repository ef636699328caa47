"""The catalog as a task's `set` lines leave it. The suite's own catalog is never changed."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import lru_cache

import numpy as np

from taurec_dsl.core.catalog import Column, ListColumn, NumericColumn, build_column, take_rows
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.task import Change, Persona, Task

_CACHED_WORLDS = 32


def changed_world(world: World, task: Task, stage: int) -> World:
    changes = tuple(change for event in task.events[:stage] for change in event.sets)
    return _cached(world)(changes, task.persona)


@per_world
def _cached(world: World) -> Callable[[tuple[Change, ...], Persona], World]:
    @lru_cache(_CACHED_WORLDS)
    def changed(changes: tuple[Change, ...], persona: Persona) -> World:
        before = changed(changes[:-1], persona) if changes[1:] else world
        return _apply(before, changes[-1], persona)

    return changed


def _apply(world: World, change: Change, persona: Persona) -> World:
    catalog, name = world.catalog, change.field
    chosen = world.engine.passing(change.where, Scope(world.domain, persona, catalog=catalog))
    rows = np.arange(len(catalog), dtype=np.int32)
    rows[chosen.rows()] = len(catalog)
    added = build_column(world.domain.field[name].type, [change.value])
    columns = {**catalog.columns, name: take_rows(_joined(catalog.columns[name], added), rows)}
    changed = copy(catalog)  # No `set` changes an id, so a copy can keep the index of ids.
    changed.columns, changed.digest = columns, None
    after = replace(world, catalog=changed)
    if name not in world.domain.search:
        after.search_index = world.search_index
    return after


def _joined(column: Column, added: Column) -> Column:
    """One column with the rows of both."""
    if isinstance(column, NumericColumn):
        assert isinstance(added, NumericColumn)
        return replace(column, numbers=np.append(column.numbers, added.numbers))
    assert not isinstance(added, NumericColumn)
    vocabulary = list(dict.fromkeys([*column.vocabulary, *added.vocabulary]))
    new = [vocabulary.index(added.vocabulary[code]) for code in added.codes]
    codes = np.append(column.codes, np.array(new, dtype=np.int32))
    if isinstance(column, ListColumn):
        offsets, missing = np.append(column.offsets, len(codes)), np.append(column.missing, False)
        return ListColumn(vocabulary, codes, offsets, missing)
    return replace(column, vocabulary=vocabulary, codes=codes)
