"""The kind of item that a suite is about, and the tools that an agent gets."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from taurec_dsl.core.operators import Operator, operators_for
from taurec_dsl.core.predicate import Predicate
from taurec_dsl.core.stored import Stored
from taurec_dsl.core.values import EXACT, Collation, FieldType

_IDENTIFIER = re.compile(r"(?:^|_)(?:id|ids|isbn\d*|sku|uuid|url|urls|image|images)$")

ParameterType: TypeAlias = FieldType | Literal["id", "integer", "filters"]
"""The type of a tool's parameter. An `id` is text that is compared exactly."""

RECOMMEND = "recommend"
PAGE_SIZE = 20


def is_identifier(field_name: str) -> bool:
    """Whether a field is named like a code or a link, which no one has wishes about."""
    return _IDENTIFIER.search(field_name) is not None


@dataclass(frozen=True, slots=True)
class Field(Stored):
    name: str
    type: FieldType
    column: str = ""
    """The heading in the catalog's own file; empty for the row number."""
    unit: str | None = None
    called: tuple[str, ...] = ()
    order: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return hash(self.name)  # Fields key many caches, and `called` can be long.

    @property
    def is_ordered(self) -> bool:
        return self.type in ("number", "date") or bool(self.order)

    @property
    def operators(self) -> tuple[Operator, ...]:
        return operators_for(self.type, bool(self.order))


@dataclass(frozen=True, slots=True)
class FactKind(Stored):
    """A fact that some user of the suite has, with every word that any of them calls it."""

    name: str
    type: FieldType
    called: tuple[str, ...] = ()


@dataclass(frozen=True)
class Domain(Stored):
    name: str
    noun: str
    key: str
    title: str
    fields: tuple[Field, ...]
    search: tuple[str, ...]
    summary: tuple[str, ...]
    services: str | None
    tools: tuple[str, ...]
    """The built-in tools on offer, `recommend` among them."""
    facts: tuple[FactKind, ...] = ()
    version: str | None = None
    license: str | None = None
    about: str | None = None

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def collations(self) -> dict[str, Collation]:
        """The fields whose text is not simply folded, and how it is compared."""
        ordered = {f.name: Collation(order=f.order) for f in self.fields if f.order}
        return {**ordered, self.key: EXACT}

    @cached_property
    def field(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def fact(self) -> dict[str, FactKind]:
        return {fact.name: fact for fact in self.facts}


@dataclass(frozen=True, slots=True)
class DeclaredTool(Stored):
    name: str
    says: str
    arguments: tuple[str, ...]
    """Names of fields."""
    tells: Predicate


@dataclass(frozen=True, slots=True)
class ToolParameter:
    name: str
    type: ParameterType
    required: bool = True


BUILT_IN_TOOLS: dict[str, tuple[ToolParameter, ...]] = {
    "search_catalog": (ToolParameter("query", "text"),),
    "get_metadata": (ToolParameter("item_id", "id"),),
    "check_availability": (ToolParameter("item_id", "id"), ToolParameter("services", "list")),
    "get_user_history": (ToolParameter("user_id", "id"),),
    "filter_catalog": (
        ToolParameter("filters", "filters"),
        ToolParameter("offset", "integer", False),
        ToolParameter("sort", "text", False),
        ToolParameter("descending", "bool", False),
    ),
    RECOMMEND: (ToolParameter("item_id", "id", False),),
}
NO_TOOLS = {RECOMMEND: (*BUILT_IN_TOOLS[RECOMMEND], ToolParameter("title", "text", False))}


def signatures(
    domain: Domain, declared: Iterable[DeclaredTool]
) -> dict[str, tuple[ToolParameter, ...]]:
    """The parameters of every tool on offer, by the tool's name."""
    offered = {name: BUILT_IN_TOOLS[name] for name in domain.tools}
    for tool in declared:
        offered[tool.name] = tuple(
            ToolParameter(name, "id" if name == domain.key else domain.field[name].type)
            for name in tool.arguments
        )
    return offered


def is_numbered(domain: Domain) -> bool:
    """Whether the catalog has no key of its own, so that its ids are row numbers."""
    return not domain.field[domain.key].column
