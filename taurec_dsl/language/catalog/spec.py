"""What a `domain` asks of the catalog reader, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.values import FieldType, Value


@dataclass(frozen=True, slots=True)
class FieldSpec:
    """The parts of a `field` line that bear on reading. What is None is inferred."""

    name: str
    type: FieldType
    column: str | None = None
    split: str | None = None
    format: str | None = None
    unit: str | None = None
    default: Value = None


@dataclass(frozen=True, slots=True)
class CatalogSpec:
    path: Path
    key: str | None = None
    title: str | None = None
    fields: tuple[FieldSpec, ...] = ()
    encoding: str | None = None


@dataclass(frozen=True, slots=True)
class CatalogProblem:
    message: str
    """Gives the row, the column and the value."""
    help: tuple[str, ...] = ()
    """The line that would settle it."""
    field: str | None = None
    """The name on the `field`, `key` or `title` line at fault; None blames the `catalog` line."""


@dataclass(frozen=True, slots=True)
class CatalogReading:
    catalog: Catalog | None
    """The catalog; None if the file, or its key, cannot be read at all."""
    problems: tuple[CatalogProblem, ...] = ()
    """The errors. A declared field that has one is left out of the catalog."""
    doubts: Mapping[str, CatalogProblem] = field(default_factory=dict)
    """Undeclared columns that are ambiguous or mixed, by field name; errors only if used.

    They are in the catalog as plain text, unless the doubt is which column has the name.
    """
    inferred: tuple[FieldSpec, ...] = ()
    """For each field, the line that would read it the same way without inference."""
    doubtful_encoding: str | None = None
    """The first accented line, if Windows-1252 was only guessed."""
