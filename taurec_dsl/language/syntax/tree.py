"""The syntax tree. Every node knows its place in the source."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from taurec_dsl.core.operators import Operator
from taurec_dsl.core.values import Scalar
from taurec_dsl.language.source import Span

BlockKind: TypeAlias = Literal["domain", "conversation", "tool", "policy", "persona", "task"]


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


ValueNode: TypeAlias = Atom | ListLiteral | Parameter
OperandNode: TypeAlias = ValueNode | Name | Reference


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
class Junction:
    """An `and` or an `or`. Parentheses are an `and` of one part."""

    word: Literal["and", "or"]
    parts: tuple[Expression, ...]
    span: Span


Expression: TypeAlias = Comparison | Range | Negation | Junction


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
    """A `when`, `require` or `tells` line."""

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
    options: tuple[Setting, ...]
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
