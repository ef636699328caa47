"""Finding the best item that fits, through the tools."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from taurec_dsl.core.domain import PAGE_SIZE
from taurec_dsl.core.evaluate import Scope, collation_of, evaluate
from taurec_dsl.core.predicate import AllOf, Condition, Predicate, inputs_of, mentioned_fields
from taurec_dsl.core.task import Best
from taurec_dsl.env.scripting import Steps
from taurec_dsl.env.search.finder import Finder
from taurec_dsl.env.search.needs import Item, Knowledge
from taurec_dsl.env.search.solving import sort_for


def beats(item: Item, other: Item | None, wish: Best, scope: Scope) -> bool:
    """Whether an item is strictly better. One whose value is missing never is."""
    return _is_ahead(_rank(item, wish, scope), _rank(other or {}, wish, scope), wish)


def _is_ahead(ours: Any, theirs: Any, wish: Best) -> bool:
    return ours is not None and (
        theirs is None or bool(ours > theirs if wish.highest else ours < theirs)
    )


def _rank(item: Item, wish: Best, scope: Scope) -> Any:
    value = scope.value(wish.of, item)
    if not isinstance(value, str):
        return value
    return collation_of(Condition(wish.of, "is empty"), scope.domain).rank(value)


def best_fitting(finder: Finder, known: Knowledge) -> Steps[Item | None]:
    """The best item that fits, verified."""
    while item := (yield from Contest(finder, known).run()):
        if verified := (yield from finder.verify(item)):
            return verified
    return None


class Contest:
    """One search for the best item that fits and meets some further tests."""

    def __init__(
        self,
        finder: Finder,
        known: Knowledge,
        to_beat: Item | None = None,
        bounds: Sequence[Predicate] = (),
        keep: Callable[[Item], bool] = bool,
        fields: Sequence[str] = (),
    ) -> None:
        """`keep` may read `fields`, and must take an item that lacks them."""
        assert known.best
        self._finder, self._known, self._wish = finder, known, known.best
        self._to_beat = self._leader = to_beat
        self._leading: Any = None
        """The leader's rank."""
        self._bounds, self._keep = AllOf(tuple(bounds)), keep
        self._ranked_by = set(inputs_of([known.best.of]).fields)
        self._fields = {*self._ranked_by, *fields, *mentioned_fields(self._bounds)}

    def run(self) -> Steps[Item | None]:
        finder = self._finder
        yield from finder.catch_up()
        scope = finder.needs.scope
        self._leading = _rank(self._leader or {}, self._wish, scope)
        if "filter_catalog" in self._known.signatures:
            choices, are_exact = finder.needs.filters_with(self._bounds)
            for filters in choices:
                yield from self._go_down(
                    {"filters": filters, **sort_for(self._wish, scope)}, are_exact
                )
        else:
            items = yield from finder.list_all()
            ranks = [(_rank(item, self._wish, scope), n) for n, item in enumerate(items)]
            order = sorted((r for r in ranks if r[0] is not None), reverse=self._wish.highest)
            for _, n in [*order, *(r for r in ranks if r[0] is None)]:
                yield from self._enter(items[n])
        return None if self._leader is self._to_beat else self._leader

    def _go_down(self, arguments: dict[str, Any], is_exact: bool) -> Steps[None]:
        """Read a listing until nothing further down can beat the leader."""
        for offset in count(0, PAGE_SIZE):
            if not self._finder.can_call(self._leader is not None):
                return
            page = {**arguments, "offset": offset} if offset else arguments
            items, goes_on = yield from self._finder.page(page, is_exact)
            for item in items:
                if name := arguments.get("sort"):
                    at_best = {**dict.fromkeys(self._ranked_by, 0), name: item[name]}
                    if not self._leads(at_best):
                        return
                yield from self._enter(item)
            if not goes_on:
                return

    def _leads(self, item: Item) -> bool:
        return _is_ahead(
            _rank(item, self._wish, self._finder.needs.scope), self._leading, self._wish
        )

    def _enter(self, item: Item) -> Steps[None]:
        if self._keep(item) and (self._leads(item) or self._ranked_by - item.keys()):
            whole = yield from self._finder.examine(item, self._fields, self._leader is not None)
            if whole and self._leads(whole) and self._keep(whole):
                scope = self._finder.needs.scope
                if evaluate(self._bounds, whole, scope):
                    self._leader, self._leading = whole, _rank(whole, self._wish, scope)
