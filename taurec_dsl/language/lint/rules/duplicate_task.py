"""Two tasks have the same constraints, tags, policies and user data, in any order or spelling.

They would count twice in every figure, and make the intervals look narrower than they are. Tasks
that differ in `turns` or `patience` are not duplicates.

Bad:

    task first {
      volunteer genres contains "Comedy"
      on_ask runtime <= 100
    }

    task second {
      on_ask runtime <= 100
      volunteer genres contains "comedy"
    }

Good:

    task first {
      volunteer genres contains "Comedy"
      on_ask runtime <= 100
    }

    task second {
      hidden runtime <= 100
      volunteer genres contains "Comedy"
    }
"""

import hashlib
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import is_dataclass

from taurec_dsl.core.arithmetic import with_terms
from taurec_dsl.core.domain import Domain
from taurec_dsl.core.evaluate import collation_of
from taurec_dsl.core.normal_form import Leaf, NormalForm, normal_form
from taurec_dsl.core.operators import NEGATIVE, OPPOSITES
from taurec_dsl.core.predicate import Constant, Operand, Predicate
from taurec_dsl.core.task import Task
from taurec_dsl.core.values import Collation, Value, as_list
from taurec_dsl.language.diagnostic import Diagnostic, Label
from taurec_dsl.language.lint.proof import Verdict

_PLAINER = {"==": "in", "contains any": "contains"}
_Form = tuple[str, frozenset[Hashable]]


def check_suite(tasks: Iterable[Verdict]) -> Iterator[Diagnostic]:
    firsts: dict[str, Verdict] = {}
    for task in tasks:
        if task.identity and (first := firsts.setdefault(task.identity, task)) is not task:
            yield Diagnostic(
                "duplicate-task",
                f"task `{task.id}` is the same as task `{first.id}`",
                task.name,
                ("change a constraint, a tag or the user's data, or remove one of them",),
                (Label(first.name, "the first", False), Label(task.name, "the same again")),
                task.id,
            )


def task_identity(task: Task, domain: Domain) -> str:
    """A digest that two tasks share just if they are duplicates, and that any process agrees on."""

    def unspelt(predicate: Predicate) -> _Form:
        return _unspelt(normal_form(predicate), domain)

    user = task.persona
    demands = frozenset(
        (c.reveal, demand, c.best and c.best.highest, c.since, c.until, otherwise)
        for c in task.constraints
        for otherwise in [c.fallback and unspelt(c.fallback.predicate)]
        for demand in _members("and", unspelt(c.subject))
    )
    events = tuple(
        (
            event.count,
            event.after,
            event.says,
            *((s.field, s.value, unspelt(s.where)) for s in event.sets),
        )
        for event in task.events
    )
    parts = (
        demands,
        events,
        frozenset(task.policies),
        _unordered(user.services),
        frozenset(seen.id for seen in user.history),
        frozenset((fact.name, _unordered(fact.value)) for fact in user.facts if fact.value != ()),
        (task.turns, task.patience, task.impossible),
    )
    return hashlib.sha256(_canonical(parts).encode()).hexdigest()


def _canonical(value: object) -> str:
    """A text that is the same for equal values, as `repr` is not for sets, or for 1 and 1.0."""
    if value is None or isinstance(value, str):
        return ascii(value)
    if isinstance(value, tuple):
        return f"({','.join(map(_canonical, value))})"
    if isinstance(value, frozenset):
        return f"{{{','.join(sorted(map(_canonical, value)))}}}"
    if isinstance(value, int | float):
        return repr(value if value % 1 else int(value))
    assert is_dataclass(value)
    members = tuple(getattr(value, name) for name in value.__dataclass_fields__)
    return type(value).__name__ + _canonical(members)


def _unordered(value: Value) -> frozenset[Hashable]:
    return frozenset(map(Collation().key, as_list(value)))


def _members(word: str, form: _Form) -> frozenset[Hashable]:
    return form[1] if form[0] == word else frozenset([form])


def _joined(conjunction: bool, forms: list[_Form]) -> _Form:
    word = "and" if conjunction else "or"
    if len(set(forms)) == 1:
        return forms[0]
    return word, frozenset(member for form in forms for member in _members(word, form))


def _unspelt(form: NormalForm, domain: Domain) -> _Form:
    """A predicate without its order, its nesting or its choice among equal operators."""
    if isinstance(form, Leaf):
        return _unspelt_test(form, domain)
    return _joined(form.needs_all, [_unspelt(part, domain) for part in form.parts])


def _written_out(operand: Operand) -> Operand:
    return with_terms(operand, lambda term: term)


def _unspelt_test(leaf: Leaf, domain: Domain) -> _Form:
    left, op, right, negated = leaf.test.left, leaf.test.op, leaf.test.right, leaf.negated
    left, right = _written_out(left), right and _written_out(right)
    if op == "is true":
        op, right = "==", Constant(True)
    if op in NEGATIVE or op in (">", ">="):
        op, negated = OPPOSITES[op], not negated
    plain = _PLAINER.get(op, op)
    match right:
        case Constant(bool() as flag):
            return "test", frozenset([(left, plain, flag == negated)])
        case Constant(values):
            every, key = plain == "contains all", collation_of(leaf.test, domain).key
            tests: list[_Form] = [
                ("test", frozenset([(left, "contains" if every else plain, key(value), negated)]))
                for value in as_list(values)
            ]
            return _joined(every != negated, tests)
    return "test", frozenset([(left, plain, right, negated)])
