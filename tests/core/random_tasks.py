"""Random tasks with best-of wishes, fallbacks and events, in the naive model's terms.

They come from a plain `Random`, which is fast enough to draw again until a task has answers.
"""

import datetime

from tests.core.naive_trial import Constraint, Event, Task

VALUES = {
    "price": [0, 0.1, 0.2, 0.3, 1, 3],
    "weight": [-1, 0, 0.1, 0.2, 0.3, 3],
    "made": [datetime.date(2025, 1, day) for day in (1, 2, 3)],
    "size": ["S", "M", "L"],
    "sale": [True, False],
    "note": ["red", "blue"],
    "tags": [[], ["red"], ["red", "blue"]],
    "extras": [["blue"]],
}
FIELDS = ["price", "weight", "made", "size", "sale", "tags"]
PRICE, WEIGHT = ("field", "price"), ("field", "weight")


def _item(rng, row):
    item = {name: rng.choice(VALUES[name]) if rng.random() < 0.88 else None for name in VALUES}
    if rng.random() < 0.1:
        item["size"] = "XL"
    return {"id": f"i{row}", "title": f"Thing {row}", **item}


def _calculation(rng):
    return (rng.choice("+-*/"), PRICE, rng.choice([WEIGHT, WEIGHT, ("user", "copies")]))


def _test(rng, name=None):
    name = name or rng.choice(FIELDS)
    subject, value = ("field", name), ("value", rng.choice(VALUES[name]))
    if name == "tags":
        return (rng.choice(["contains", "excludes"]), subject, ("value", "red"))
    if name == "sale":
        return ("==", subject, value)
    if name == "price" and rng.random() < 0.3:
        subject = _calculation(rng)
    if rng.random() < 0.15:
        value = ("item", "i0", name)
    return (rng.choice(["<", "<=", ">", ">=", "!="]), subject, value)


def _constraints(rng, in_force, most):
    """At most one best-of wish and one fallback may be in force."""
    tags = ["volunteer", "on_ask"]
    found = []
    for _ in range(rng.randint(0, most)):
        test = _test(rng) if rng.random() < 0.8 else ("or", _test(rng), _test(rng))
        found.append(Constraint(rng.choice([*tags, "hidden"]), test))
    if not any(c.is_best_of for c in in_force) and rng.random() < 0.5:
        operand = rng.choice([PRICE, ("field", "made"), ("field", "size"), _calculation(rng)])
        found.append(Constraint(rng.choice(tags), (rng.choice(["lowest", "highest"]), operand)))
    if not any(c.fallback for c in in_force) and rng.random() < 0.55:
        name = rng.choice(FIELDS[:4])
        exact = ("==", ("field", name), ("value", rng.choice(VALUES[name])))
        fallback = _test(rng, rng.choice([name, name, None]))
        found.append(Constraint(rng.choice(tags), rng.choice([exact, _test(rng, name)]), fallback))
    rng.shuffle(found)
    return found


def _event(rng, in_force):
    event = Event(rng.choice([1, 1, 2, 3]), rng.choice(["offer", "message"]))
    mentioned = sorted({name for c in in_force for name in c.fields})
    if mentioned and rng.random() < 0.35:
        event.drops = rng.sample(mentioned, min(len(mentioned), rng.choice([1, 1, 2])))
    if rng.random() < 0.45:
        kept = [c for c in in_force if not c.fields & set(event.drops)]
        event.constraints = _constraints(rng, kept, most=1)
    for name in rng.sample(FIELDS, rng.choice([0, 0, 1, 2])):
        one = ("==", ("field", "id"), ("value", f"i{rng.randrange(3)}"))
        event.sets.append((name, rng.choice(VALUES[name]), rng.choice([one, _test(rng)])))
    return event


def _draft(rng, events, expect_none):
    task = Task(
        items=[_item(rng, row) for row in range(rng.randint(4, 10))],
        constraints=_constraints(rng, [], most=2) or [Constraint("volunteer", _test(rng))],
        events=[],
        require=_test(rng) if rng.random() < 0.4 else None,
        lifted=rng.random() < 0.5,
        confirm=rng.random() < 0.5,
        patience=rng.randint(1, 3),
        expect_none=expect_none,
    )
    for _ in range(events):
        task.events.append(_event(rng, task.stages()[-1].constraints))
    return task


def task(rng):
    """Nine in ten are made to be sound. The rest are left to chance."""
    events, expect_none = rng.randint(0, 3), rng.random() < 0.15
    any_will_do = rng.random() < 0.1
    while True:
        draft = _draft(rng, events, expect_none)
        if any_will_do or draft.is_sound():
            return draft
