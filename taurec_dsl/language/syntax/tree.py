"""The syntax tree. Every node knows its place in the source."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from typing import Literal, TypeAlias

from taurec_dsl.core.operators import Operator
from taurec_dsl.core.values import Scalar
from taurec_dsl.language.source import Span

BlockKind: TypeAlias = Literal[
    "domain", "conversation", "wish", "tool", "policy", "persona", "task"
]


@dataclass(frozen=True, slots=True)
class Name:
    text: str
    span: Span


@dataclass(frozen=True, slots=True)
class Atom:
    """A literal that is not a list, or a reveal tag."""

    kind: Literal["text", "number", "date", "bool", "tag"]
    value: Scalar
    span: Span


@dataclass(frozen=True, slots=True)
class ListLiteral:
    items: tuple[ValueNode, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    span: Span


@dataclass(frozen=True, slots=True)
class Reference:
    """A reference to `user.name` or `task.name`."""

    owner: str
    name: Name
    span: Span


@dataclass(frozen=True, slots=True)
class OtherItem:
    """A value such as `item("m06").director`."""

    id: ValueNode
    field: Name
    span: Span


@dataclass(frozen=True, slots=True)
class Calculation:
    """Terms with signs of one precedence between them, from left to right."""

    terms: tuple[OperandNode, ...]
    signs: tuple[Atom, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Junction:
    """An `and` or an `or`. Parentheses are an `and` of one part, also round a number."""

    word: Literal["and", "or"]
    parts: tuple[Expression, ...]
    span: Span


ValueNode: TypeAlias = Atom | ListLiteral | Parameter
OperandNode: TypeAlias = ValueNode | Name | Reference | OtherItem | Calculation | Junction


@dataclass(frozen=True, slots=True)
class Comparison:
    left: OperandNode
    op: Operator
    right: OperandNode | None
    span: Span


@dataclass(frozen=True, slots=True)
class Range:
    subject: OperandNode
    negated: bool
    low: OperandNode
    high: OperandNode
    span: Span


@dataclass(frozen=True, slots=True)
class Negation:
    inner: Expression
    span: Span


@dataclass(frozen=True, slots=True)
class BestOf:
    """A best-of wish, which stands only as the whole of a constraint or of a `wish`."""

    highest: bool
    of: OperandNode
    span: Span


Expression: TypeAlias = Comparison | Range | Negation | Junction | BestOf


@dataclass(frozen=True, slots=True)
class Setting:
    """A keyword and the values or names after it, as a line or as an option of one."""

    keyword: str
    values: tuple[ValueNode, ...]
    names: tuple[Name, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class AllowLine:
    code: Name
    reason: Atom
    span: Span


@dataclass(frozen=True, slots=True)
class FieldLine:
    name: Name
    type: str
    options: tuple[Setting, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class PredicateLine:
    """A `when`, `require`, `tells` or `only` line, or a constraint's `else`."""

    keyword: str
    predicate: Expression
    span: Span


@dataclass(frozen=True, slots=True)
class Call:
    tool: Name
    arguments: tuple[tuple[Name, OperandNode], ...]
    span: Span


@dataclass(frozen=True, slots=True)
class MustCallLine:
    calls: tuple[Call, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class MustSayLine:
    negated: bool
    phrases: tuple[ValueNode, ...]
    within: ValueNode | None
    span: Span


@dataclass(frozen=True, slots=True)
class MustLimitLine:
    limit: ValueNode
    span: Span


@dataclass(frozen=True, slots=True)
class MustEndLine:
    abstain: bool
    span: Span


@dataclass(frozen=True, slots=True)
class MustConfirmLine:
    span: Span


@dataclass(frozen=True, slots=True)
class HistoryLine:
    entries: tuple[tuple[ValueNode, ValueNode | None], ...]
    """Ids, each with its rating."""
    span: Span


@dataclass(frozen=True, slots=True)
class FactLine:
    name: Name
    value: ValueNode
    options: tuple[Setting, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class ConstraintLine:
    tag: Atom | Parameter
    predicate: Expression
    options: tuple[Setting | PredicateLine, ...]
    """Its wording and its `else`, in the order written."""
    span: Span


@dataclass(frozen=True, slots=True)
class SetLine:
    field: Name
    value: ValueNode
    predicate: Expression
    span: Span


@dataclass(frozen=True, slots=True)
class EventBlock:
    count: ValueNode
    after: Literal["offer", "message"]
    lines: tuple[Line, ...]
    header: Span
    span: Span


@dataclass(frozen=True, slots=True)
class ExpectLine:
    """An `expect` line, in which `unique` is 1..1, and `none` is 0..0."""

    least: ValueNode
    most: ValueNode
    span: Span


@dataclass(frozen=True, slots=True)
class LabelLine:
    name: Name
    value: ValueNode
    span: Span


Line: TypeAlias = (
    Setting
    | AllowLine
    | FieldLine
    | PredicateLine
    | MustCallLine
    | MustSayLine
    | MustLimitLine
    | MustEndLine
    | MustConfirmLine
    | HistoryLine
    | FactLine
    | ConstraintLine
    | SetLine
    | EventBlock
    | ExpectLine
    | LabelLine
)


@dataclass(frozen=True, slots=True)
class Axis:
    """One `$name in [...]` of a family."""

    parameter: Parameter
    choices: tuple[ValueNode, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    kind: BlockKind
    name: Name
    """For a `conversation`, which has none, its keyword."""
    lines: tuple[Line, ...]
    span: Span
    arguments: tuple[Name, ...] = ()
    """A tool's arguments."""
    axes: tuple[Axis, ...] = ()
    """A family's axes."""
    damaged: bool = False
    """A syntax error cost it a line, so nothing may be concluded from what it lacks."""
    predicate: Expression | None = None
    """What a wish asks for; None after a syntax error in it."""
    is_outline: bool = False
    """It is a task from the cache, with only the lines that bear on the rest of the suite."""


@dataclass(frozen=True, slots=True, eq=False)
class Define:
    name: Name
    predicate: Expression | None
    """The predicate; None after a syntax error."""
    says: Setting | None
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Include:
    path: Atom
    span: Span


Declaration: TypeAlias = Block | Define | Include


def all_lines(lines: Iterable[Line]) -> Iterator[Line]:
    """These lines, each followed by those that it holds: an event's, or a constraint's `else`."""
    for line in lines:
        yield line
        if isinstance(line, EventBlock):
            yield from all_lines(line.lines)
        elif isinstance(line, ConstraintLine):
            yield from (option for option in line.options if isinstance(option, PredicateLine))


def lone_operand(node: Expression | OperandNode) -> OperandNode | None:
    """The operand that stands by itself here, without its brackets; None if this is a test."""
    if isinstance(node, Junction):
        return lone_operand(node.parts[0]) if len(node.parts) == 1 else None
    if isinstance(node, Comparison):
        return lone_operand(node.left) if node.op == "is true" else None
    return None if isinstance(node, Range | Negation | BestOf) else node


def walk(node: object) -> Iterator[object]:
    """A node and all the nodes in it."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if type(node) is tuple:
            waiting += reversed(node)
        elif is_dataclass(node):
            yield node
            waiting += (getattr(node, name) for name in reversed(node.__dataclass_fields__))
