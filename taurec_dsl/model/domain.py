"""The kind of item that a suite is about, and the tools that an agent gets."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from taurec_dsl.model.predicate import Predicate
from taurec_dsl.model.stored import Stored

FieldType: TypeAlias = Literal["text", "number", "date", "bool", "list"]

_IDENTIFIER = re.compile(r"(?:^|_)(?:id|ids|isbn\d*|sku|uuid|url|urls|image|images)$")


def is_identifier(field_name: str) -> bool:
    """Going by its name, the field is a code or a link, which no one has wishes about."""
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

    @property
    def label(self) -> str:
        """What a sentence calls it."""
        return self.called[0] if self.called else self.name.replace("_", " ")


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
