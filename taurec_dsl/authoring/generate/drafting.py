"""From an order to a task: its user, its constraints and tags, and the policies that it tests."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle
from random import Random

from taurec_dsl.authoring.generate.plan import Order
from taurec_dsl.authoring.generate.search import Goal, Miss, Narrowing, Search
from taurec_dsl.authoring.generate.users import Users
from taurec_dsl.authoring.generate.wishes import Trait, Wish
from taurec_dsl.core.domain import is_numbered
from taurec_dsl.core.evaluate import Scope, settle
from taurec_dsl.core.policy import Policy, admission
from taurec_dsl.core.predicate import NEVER, Predicate, mentioned_fields
from taurec_dsl.core.suite import Solution, World
from taurec_dsl.core.task import Constraint, Expect, Persona, Reveal, Seen, Task
from taurec_dsl.language.lint.rules.untested_policy import sets_trap

MOST_GUESS_RATE = 0.5
_PERSISTENCE = 6
_SIZES = {"simple": (2,), "medium": (3, 4), "complex": (5, 5, 6)}


@dataclass(frozen=True, slots=True)
class _Standard:
    """What is asked of a task beyond soundness. It is lowered when the catalog cannot meet it."""

    attempts: int
    trap: bool
    ask_rate: float
    """The least ask rate, so that a few offers can find out what is hidden."""
    reach: float
    freely: bool


_STANDARDS = (
    _Standard(40, True, 0.25, 8, False),
    _Standard(40, True, 0.2, 30, False),
    _Standard(60, False, 0.2, 30, False),
    _Standard(200, False, 0.2, 100, True),
    _Standard(600, False, 0.1, 1000, True),
)


@dataclass(frozen=True, slots=True)
class Draft:
    order: Order
    wishes: tuple[Wish, ...]
    task: Task
    """The task, without a name or prose. Of a family, the member that withholds most."""


class Drafter:
    def __init__(
        self, world: World, traits: list[Trait], tasks: list[Task], answers: Expect, random: Random
    ) -> None:
        """Start drafting. `tasks` are the suite's own, which are not to be made again."""
        self._world = world
        self._answers = answers
        self._random = random
        self._search = Search(world, traits, random)
        self._users = Users(world, tasks)
        self._used = {frozenset(c.predicate for c in task.constraints) for task in tasks}
        self._met: set[Order] = set()
        self._exhausted: dict[Order, str] = {}
        self._traps: dict[Order, Iterator[Policy | None]] = {}

    def draft(self, order: Order, with_every_fact: bool) -> Draft:
        """Draft a task for an order. Raises Miss, with the commonest reason.

        One user of a file has every fact, since a policy can read only one that somebody has.
        """
        facts = self._users.facts if with_every_fact else []
        if order not in self._exhausted:
            trap = None if order.impossible else self._next_trap(order)
            reasons = Counter[str]()
            # A kind of task that has been made before is given up less readily.
            persistence = _PERSISTENCE if order in self._met else 0
            for standard in (*_STANDARDS, *_STANDARDS[-1:] * persistence):
                for _ in range(standard.attempts):
                    try:
                        return self._attempt(
                            order, standard, trap if standard.trap else None, facts
                        )
                    except Miss as miss:
                        reasons[str(miss)] += standard.freely
            self._exhausted[order] = reasons.most_common(1)[0][0]
        raise Miss(self._exhausted[order])

    def _next_trap(self, order: Order) -> Policy | None:
        """The policy to test next. Each kind of task takes turns, so none goes with one label."""
        if order not in self._traps:
            policies = self._world.policies.values()
            traps = [p for p in policies if p.require is not None or mentioned_fields(p.when)]
            turns: list[Policy | None] = [*traps, None]
            first = len(self._traps) % len(turns)
            self._traps[order] = cycle(turns[first:] + turns[:first])
        return next(self._traps[order])

    def _attempt(
        self, order: Order, standard: _Standard, trap: Policy | None, facts: list[str]
    ) -> Draft:
        reads = self._users.reads[trap.name] if trap else []
        user = self._users.draw({*reads, *facts}, self._random)
        seen_one = "history" in reads
        found = self._narrow(self._goal(order, standard, seen_one), standard, user, trap)
        predicates = [wish.predicate for wish in found.wishes]
        if frozenset(predicates) in self._used:
            raise Miss("the suite already has every such task that the catalog allows")
        for history in self._histories(found, seen_one):
            blank = Task("", (), replace(user, history=history))
            if order.impossible:
                blank = replace(blank, expect=Expect(0, 0))
            for tags in self._taggings(order, len(predicates)):
                task = self._proved(blank, predicates, tags, standard, trap)
                if task is not None:
                    self._used.add(frozenset(predicates))
                    self._met.add(order)
                    return Draft(order, found.wishes, task)
        raise Miss("what is volunteered and the policies leave too little to withhold")

    def _goal(self, order: Order, standard: _Standard, seen_one: bool) -> Goal:
        size = self._random.choice(_SIZES[order.complexity])
        if standard.freely and order.complexity == "complex":
            size = min(_SIZES["complex"])
        if order.impossible:
            return Goal(size, 0, 0, (0, 0), standard.reach)
        if size == 2 and order.tags == ("volunteer",) and standard.freely:
            size = self._random.choice((1, 2))
        alone = order.tags[-1] != "volunteer" and (size == 2 or len(order.tags) > 1)
        keeps = standard.ask_rate if "hidden" in order.tags else 0, MOST_GUESS_RATE if alone else 1
        most = self._answers.most or len(self._world.catalog)
        return Goal(size, self._answers.least + seen_one, most + seen_one, keeps, standard.reach)

    def _narrow(
        self, goal: Goal, standard: _Standard, user: Persona, trap: Policy | None
    ) -> Narrowing:
        engine, scope = self._world.engine, Scope(self._world.domain, user)
        admitted = {
            name: engine.passing(admission(policy), scope)
            for name, policy in self._world.policies.items()
            if policy.require is not None and "history" not in self._users.reads[name]
        }
        if not (allowed := engine.intersection(admitted.values())):
            raise Miss("the policies leave no item")
        start, favoured = Narrowing((), allowed, ()), allowed
        if trap and trap.name in admitted:
            others = (items for name, items in admitted.items() if name != trap.name)
            start = Narrowing((), allowed, (engine.intersection(others),))
        elif trap and "history" not in self._users.reads[trap.name]:
            favoured = engine.passing(trap.when, scope)
        return self._search.find(goal, start, favoured, standard.freely)

    def _histories(self, found: Narrowing, seen_one: bool) -> Iterator[tuple[Seen, ...]]:
        catalog, random = self._world.catalog, self._random
        if is_numbered(self._world.domain) or not any(
            "history" in names for names in self._users.reads.values()
        ):
            yield ()
            return

        def history(rows: list[int]) -> tuple[Seen, ...]:
            ids = [catalog.id_of(row) for row in sorted(set(rows))]
            return tuple(Seen(id, random.choice((None, 6, 7, 8, 9))) for id in ids)

        winners = found.left.first(len(found.left))
        seen = [winners.pop(random.randrange(len(winners)))] if seen_one else []
        # Users without a trap have a history too, or having one would give the trap away.
        others = [random.randrange(len(catalog)) for _ in range(random.randint(0, 3))]
        yield history(seen + [row for row in others if row not in found.left])
        if self._users.need_history:
            near_misses = [row for wider in found.without for row in (wider - found.left).first(2)]
            yield history(winners + near_misses)

    def _taggings(self, order: Order, size: int) -> Iterator[list[Reveal]]:
        """Tags for the constraints: the first is volunteered, and the last the most reticent."""
        last, between = order.tags[-1], range(size - 2)
        if last == "volunteer" or len(order.tags) > 1:
            yield ["volunteer" if position < size - 1 else last for position in range(size)]
            return
        for told in dict.fromkeys([self._random.randint(0, (size - 1) // 2), 0]):
            middle: list[Reveal] = ["volunteer" if i < told else "on_ask" for i in between]
            yield ["volunteer", *middle, last]

    def _proved(
        self,
        blank: Task,
        predicates: list[Predicate],
        tags: list[Reveal],
        standard: _Standard,
        trap: Policy | None,
    ) -> Task | None:
        pairs = zip(tags, predicates, strict=True)
        task = replace(blank, constraints=tuple(Constraint(tag, p, "") for tag, p in pairs))
        solution = self._with_tested_policies(task)
        count = len(solution.answers)
        if any(len(solution.answers_without([i])) == count for i in range(len(tags))):
            return None
        if task.impossible:
            return None if solution.matches else solution.task
        figures = solution.figures
        if (
            not self._answers.admits(count)
            or (trap and trap.name not in solution.task.policies)
            or (tags[-1] != "volunteer" and (figures.guess_rate or 0) > MOST_GUESS_RATE)
            or (figures.ask_rate or 0) < standard.ask_rate
        ):
            return None
        return replace(solution.task, expect=Expect(count, count))

    def _with_tested_policies(self, task: Task) -> Solution:
        """The solution with only the policies that set a trap. Its answers keep the rest too."""
        world, scope = self._world, self._world.scope(task)
        names = [name for name, p in world.policies.items() if settle(p.when, scope) != NEVER]
        solution = world.solve(replace(task, policies=tuple(names)))
        for name in list(names):
            if sets_trap(solution, world.policies[name]) is False:
                names.remove(name)
                solution = world.solve(replace(task, policies=tuple(names)))
        return solution
