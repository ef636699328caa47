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

from collections.abc import Hashable, Iterable, Iterator

from taurec_dsl.core.domain import Domain
from taurec_dsl.core.evaluate import collation_of
from taurec_dsl.core.operators import MIRRORED
from taurec_dsl.core.predicate import (
    AllOf,
    Condition,
    Constant,
    Defined,
    FieldRef,
    Not,
    Predicate,
    parts,
)
from taurec_dsl.core.task import Task
from taurec_dsl.core.values import Collation, Value, as_list
from taurec_dsl.language.compiler.checked import CheckedTask
from taurec_dsl.language.diagnostic import Diagnostic, Label

# Each operator as a plainer one, and whether that is its opposite.
_PLAINER = {
    "==": ("in", False),
    "!=": ("in", True),
    "not in": ("in", True),
    ">": ("<=", True),
    ">=": ("<", True),
    "contains any": ("contains", False),
    "excludes": ("contains", True),
    "is not empty": ("is empty", True),
}
_Form = tuple[str, frozenset[Hashable]]


def check_suite(tasks: Iterable[tuple[CheckedTask, Hashable]]) -> Iterator[Diagnostic]:
    """Each task comes with its `task_identity`."""
    firsts: dict[Hashable, CheckedTask] = {}
    for checked, identity in tasks:
        first = firsts.setdefault(identity, checked)
        if first is not checked:
            yield Diagnostic(
                "duplicate-task",
                f"task `{checked.task.id}` is the same as task `{first.task.id}`",
                checked.name,
                ("change a constraint, a tag or the user's data, or remove one of them",),
                (Label(first.name, "the first", False), Label(checked.name, "the same again")),
                checked.task.id,
            )


def task_identity(task: Task, domain: Domain) -> Hashable:
    user = task.persona
    demands = frozenset(
        (constraint.reveal, demand)
        for constraint in task.constraints
        for demand in _members("and", _normal_form(constraint.predicate, domain, False))
    )
    return (
        demands,
        frozenset(task.policies),
        _unordered(user.services),
        frozenset(seen.id for seen in user.history),
        frozenset((fact.name, _unordered(fact.value)) for fact in user.facts if fact.value != ()),
        (task.turns, task.patience, task.impossible),
    )


def _unordered(value: Value) -> frozenset[Hashable]:
    return frozenset(map(Collation().key, as_list(value)))


def _members(word: str, form: _Form) -> frozenset[Hashable]:
    return form[1] if form[0] == word else frozenset([form])


def _joined(conjunction: bool, forms: list[_Form]) -> _Form:
    word = "and" if conjunction else "or"
    if len(set(forms)) == 1:
        return forms[0]
    return word, frozenset(member for form in forms for member in _members(word, form))


def _normal_form(predicate: Predicate, domain: Domain, negated: bool) -> _Form:
    if isinstance(predicate, Condition):
        return _normal_test(predicate, domain, negated)
    if isinstance(predicate, Not | Defined):
        return _normal_form(parts(predicate)[0], domain, negated != isinstance(predicate, Not))
    forms = [_normal_form(part, domain, negated) for part in parts(predicate)]
    return _joined(isinstance(predicate, AllOf) != negated, forms)


def _normal_test(condition: Condition, domain: Domain, negated: bool) -> _Form:
    left, op, right = condition.left, condition.op, condition.right
    if isinstance(right, FieldRef) and not isinstance(left, FieldRef) and op in MIRRORED:
        left, op, right = right, MIRRORED[op], left
    if op == "is true":
        op, right = "==", Constant(True)
    plain, opposite = _PLAINER.get(op, (op, False))
    negated ^= opposite
    if not isinstance(right, Constant):
        return "test", frozenset([(left, plain, right, negated)])
    if isinstance(right.value, bool):
        return "test", frozenset([(left, plain, right.value == negated)])
    every, key = plain == "contains all", collation_of(condition, domain).key
    tests: list[_Form] = [
        ("test", frozenset([(left, "contains" if every else plain, key(value), negated)]))
        for value in as_list(right.value)
    ]
    return _joined(every != negated, tests)
