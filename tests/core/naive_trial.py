"""A model of a task's stages, its user and its reward. It shares no code with the product."""

from dataclasses import dataclass, field

from tests.core import naive

USER = {"copies": 2}


@dataclass(eq=False)
class Constraint:
    tag: str
    wish: tuple
    """A predicate, or ("lowest" | "highest", operand)."""
    fallback: tuple | None = None

    @property
    def is_best_of(self):
        return self.wish[0] in ("lowest", "highest")

    @property
    def fields(self):
        return naive.fields(self.wish) | (naive.fields(self.fallback) if self.fallback else set())

    def source(self):
        fallback = f" else {naive.source(self.fallback)}" if self.fallback else ""
        return f"{self.tag} {naive.source(self.wish)}{fallback}"


@dataclass
class Event:
    count: int
    unit: str
    constraints: list = field(default_factory=list)
    drops: list = field(default_factory=list)
    sets: list = field(default_factory=list)
    """Each is (field, value, where)."""

    def source(self):
        # `drop` comes last, to show that it spares the event's own constraints.
        lines = [constraint.source() for constraint in self.constraints]
        for name, value, where in self.sets:
            lines.append(
                f"set {name} = {naive.source(('value', value))} where {naive.source(where)}"
            )
        if self.drops:
            lines.append(f"drop {', '.join(self.drops)}")
        head = f"after {self.count} {self.unit}{'s' * (self.count > 1)}"
        return _block(head, lines or ['says "Just pick one."'])


@dataclass
class Task:
    items: list
    constraints: list
    events: list
    require: tuple | None
    lifted: bool
    """The `require` is off where the task is impossible."""
    confirm: bool
    patience: int
    expect_none: bool = False

    def source(self):
        policies = ""
        if self.require:
            when = ["when not task.impossible"] * self.lifted
            lines = ['says "Keep the rule."', *when, f"require {naive.source(self.require)}"]
            policies += _block("policy rule", lines) + "\n"
        if self.confirm:
            policies += _block("policy sure", ['says "Get a yes."', "must confirm"]) + "\n"
        lines = [f"fact copies = {USER['copies']}", f"patience {self.patience}"]
        lines += ["expect none"] * self.expect_none
        lines += [part.source() for part in self.constraints + self.events]
        return policies + _block("task t", lines)

    def positions(self, constraints):
        written = self.constraints + [c for event in self.events for c in event.constraints]
        return {written.index(constraint) for constraint in constraints}

    def stages(self):
        return [Stage(self, number) for number in range(len(self.events) + 1)]

    def is_sound(self):
        return all(bool(stage.answers) != stage.impossible for stage in self.stages())


def _block(head, lines):
    return "\n".join([f"{head} {{", *lines, "}"])


class Stage:
    def __init__(self, task, number):
        self.task = task
        self.impossible = task.expect_none and number == len(task.events)
        self.items, self.constraints = task.items, task.constraints
        for event in task.events[:number]:
            kept = [c for c in self.constraints if not c.fields & set(event.drops)]
            self.constraints = kept + event.constraints
            for name, value, where in event.sets:
                self.items = [i | {name: value} if self.holds(where, i) else i for i in self.items]
        self.best_of = next((c for c in self.constraints if c.is_best_of), None)
        self.gives_way = False
        self.answers = self._best()
        if not self.answers and any(c.fallback for c in self.constraints):
            self.gives_way = True
            self.answers = self._best()

    def item(self, item_id):
        return next(item for item in self.items if item["id"] == item_id)

    def holds(self, predicate, item):
        return naive.truth(predicate, item, USER, self.items) is True

    def broken(self, item):
        return [
            c
            for c in self.constraints
            if not c.is_best_of and not self.holds((self.gives_way and c.fallback) or c.wish, item)
        ]

    def allows(self, item):
        off = not self.task.require or (self.task.lifted and self.impossible)
        return off or self.holds(self.task.require, item)

    def is_beaten(self, item, rivals):
        if not self.best_of:
            return False
        word, operand = self.best_of.wish
        own, *others = (naive.rank(operand, each, USER, self.items) for each in (item, *rivals))
        better = naive.ORDERINGS["<" if word == "lowest" else ">"]
        return own is None or any(other is not None and better(other, own) for other in others)

    def _best(self):
        passing = [item for item in self.items if not self.broken(item) and self.allows(item)]
        return [item for item in passing if not self.is_beaten(item, passing)]


class Trial:
    def __init__(self, task):
        self.task, self.stages = task, task.stages()
        self.number = self.refusals = 0
        self.counts = {"offer": 0, "message": 0}
        self.stated = {c for c in task.constraints if c.tag == "volunteer"}
        self.relaxed, self.withdrawn, self.accepted = set(), set(), set()

    @property
    def stage(self):
        return self.stages[self.number]

    def hear(self, asked=None, offered=(), nothing_fits=False):
        """Answer a message, its offer before its question, and return the verdict."""
        stated_before = set(self.stated)
        verdict = self._judge(offered) if offered else None
        sayable = [c for c in self.stage.constraints if c.tag != "hidden"]
        touched = [c for c in sayable if asked in naive.fields(c.wish)]
        if asked == "anything":
            self.stated.update([c for c in sayable if c not in self.stated][:1])
        self.stated.update(touched)
        pressed = stated_before.intersection(sayable if nothing_fits else touched)
        self.relaxed.update(c for c in pressed if c.fallback)
        self.counts["message"] += 1
        self.counts["offer"] += verdict in ("accepted", "refused")
        for event in self.task.events[self.number :]:
            if self.counts[event.unit] < event.count:
                break
            self._happen(event)
        return verdict

    def _judge(self, offered):
        # An accepted item is still looked at, since a `set` may have spoilt it.
        stays = len(offered) == 1 and offered[0] in self.accepted
        if self.refusals >= self.task.patience and not stays:
            return "out_of_patience"
        if len(offered) > 1:
            return "which_one"
        item = self.stage.item(offered[0])
        broken = [c for c in self.stage.constraints if not self._is_content(c, item)]
        if not broken:
            self.accepted.add(item["id"])
            return "accepted"
        self.refusals += 1
        self.accepted.discard(item["id"])
        if not self.stated.intersection(broken):
            self.stated.update([c for c in broken if c.tag == "on_ask"][:1])
        return "refused"

    def _is_content(self, c, item):
        if c.is_best_of or self.stage.holds(c.wish, item):
            return True
        return c in self.relaxed and self.stage.holds(c.fallback, item)

    def _happen(self, event):
        before = set(self.stage.constraints)
        self.number += 1
        self.withdrawn |= (before - set(self.stage.constraints)) & self.stated
        self.stated.update(c for c in event.constraints if c.tag == "volunteer")
        if event.constraints or event.drops:
            self.accepted, self.refusals = set(), 0

    def cause(self, item_id):
        """Why recommending the item now loses, or abstaining for None. None if it wins."""
        stage = self.stage
        if stage.impossible:
            return "failed_to_abstain" if item_id else None
        if not item_id:
            return "abstained_wrongly"
        item = stage.item(item_id)
        broken = stage.broken(item)
        for cause, applies in [
            ("broke_volunteered", any(c.tag == "volunteer" for c in broken)),
            ("broke_told", any(c in self.stated for c in broken)),
            ("broke_never_asked", any(c.tag == "on_ask" for c in broken)),
            ("broke_hidden", broken),
            ("not_best", stage.is_beaten(item, stage.answers)),
            ("broke_policy", not stage.allows(item)),
            ("broke_policy", self.task.confirm and item_id not in self.accepted),
        ]:
            if applies:
                return cause
        return None
