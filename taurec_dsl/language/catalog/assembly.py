"""From a file's cells and a domain's lines to a catalog, with whatever stands in the way."""

from dataclasses import replace
from datetime import date

import numpy as np

from taurec_dsl.core.catalog import Catalog, Column, TextColumn, build_column
from taurec_dsl.core.domain import Field
from taurec_dsl.core.text import quote
from taurec_dsl.language.catalog import dates, numbers
from taurec_dsl.language.catalog.cells import Misfit, RawTable, shown
from taurec_dsl.language.catalog.headings import Source, name_columns, suggestion
from taurec_dsl.language.catalog.inference import read_declared, read_exact_text, read_inferred
from taurec_dsl.language.catalog.spec import CatalogProblem, CatalogReading, CatalogSpec, FieldSpec

_ROW_NUMBER = "id"


def assemble(table: RawTable, spec: CatalogSpec, digest: str) -> CatalogReading:
    return _Assembly(table, spec).reading(digest)


class _Assembly:
    def __init__(self, table: RawTable, spec: CatalogSpec) -> None:
        self._table = table
        self._spec = spec
        naming = name_columns([column.heading for column in table.columns], spec.fields)
        self._sources = {source.name: source for source in naming.sources}
        self._problems = naming.problems
        self._doubts = naming.doubts

    def reading(self, digest: str) -> CatalogReading:
        found = self._key()
        if found is None:
            return CatalogReading(None, tuple(self._problems), self._doubts)
        key, keys = found
        title = self._title(key)
        fields = [] if key in self._sources else [Field(key, "text")]
        columns = {key: keys}
        lines = []
        for name, source in self._sources.items():
            read: tuple[Column, FieldSpec] | None
            if name in (key, title):
                read = self._name_column(source, keys if name == key else None)
            else:
                read = self._typed_column(source)
            if read:
                columns[name], line = read
                fields.append(Field(name, line.type, source.heading, line.unit))
                lines.append(line)
        catalog = Catalog(tuple(fields), columns, key, title, digest)
        return CatalogReading(catalog, tuple(self._problems), self._doubts, tuple(lines))

    def _key(self) -> tuple[str, Column] | None:
        declared = {line.name for line in self._spec.fields}
        name = self._spec.key
        if name is None and _ROW_NUMBER in {*self._sources, *self._doubts, *declared}:
            name = _ROW_NUMBER
        if name is None:
            others = (other for other in self._sources if other.endswith("_id"))
            name = next((other for other in others if self._could_be_key(other)), None)
        if name is None:
            row_numbers = list(map(str, range(1, len(self._table.rows) + 1)))
            return _ROW_NUMBER, build_column("text", row_numbers)
        if not self._is_field(name, "key"):
            return None
        keys = self._keys(name)
        if len(keys.vocabulary) == len(keys.codes):
            return name, keys
        self._problems.append(self._key_problem(name, keys))
        return None

    def _keys(self, name: str) -> TextColumn:
        keys = read_exact_text(
            self._table.columns[self._sources[name].index], FieldSpec(name, "text")
        )
        assert isinstance(keys, TextColumn)
        return keys

    def _could_be_key(self, name: str) -> bool:
        size = len(self._table.rows)
        cells = self._table.columns[self._sources[name].index].cells
        return len(cells) == size and len(self._keys(name).vocabulary) == size

    def _key_problem(self, name: str, keys: TextColumn) -> CatalogProblem:
        row = int(np.argmax(keys.codes != np.arange(len(keys.codes))))
        if (repeated := keys.value(row)) is None:
            fault = "the key is empty"
        else:
            fault = f"the key {shown(repeated)} is also in {self._table.place(keys.codes[row])}"
        if (more := len(keys.codes) - len(keys.vocabulary) - 1) > 0:
            fault += f" (and {more:,} more empty or repeated)"
        advice = ["give each item a key of its own, or delete the row if it is no item"]
        if other := next(filter(self._could_be_key, self._sources), None):
            advice.append(f"or choose a column with no gap and no repeat: `key {other}`")
        blamed = name if self._spec.key else None
        return CatalogProblem(
            f"{self._where(self._sources[name], row)}: {fault}", tuple(advice), blamed
        )

    def _title(self, key: str) -> str:
        name = self._spec.title
        if name is None:
            name = next((n for n in ("title", "name") if n in self._sources), key)
        return name if name == key or self._is_field(name, "title") else key

    def _is_field(self, name: str, role: str) -> bool:
        """Whether a name is a field. If not, that is recorded, unless its line has a problem."""
        if name in self._sources:
            return True
        if name in self._doubts:
            doubt = self._doubts.pop(name)
            self._problems.append(
                doubt if getattr(self._spec, role) else replace(doubt, field=None)
            )
        elif not any(problem.field == name for problem in self._problems):
            advice = suggestion(name, list(self._sources), "field")
            message = f"the {role} `{name}` is not a field of the catalog"
            self._problems.append(CatalogProblem(message, (advice,), name))
        return False

    def _name_column(self, source: Source, keys: Column | None) -> tuple[Column, FieldSpec]:
        line = source.declared or FieldSpec(source.name, "text")
        if line.type != "text" or _line_fault(line):
            line = FieldSpec(source.name, "text", line.column)
            second = FieldSpec(f"{source.name}_value", "number", source.heading)
            self._problems.append(
                CatalogProblem(
                    f"`{source.name}` is the {'key' if keys else 'title'}, which is always text",
                    (
                        f"write `{_line_source(line)}`",
                        f"a second field can read the same column: `{_line_source(second)}`",
                    ),
                    source.name,
                )
            )
        return keys or read_exact_text(self._table.columns[source.index], line), line

    def _typed_column(self, source: Source) -> tuple[Column, FieldSpec] | None:
        raw = self._table.columns[source.index]
        if source.declared is None:
            try:
                return read_inferred(self._table, raw, source.name)
            except Misfit as misfit:
                self._doubts[source.name] = self._misfit_problem(source, misfit)
                return read_declared(self._table, raw, FieldSpec(source.name, "text"))
        if fault := _line_fault(source.declared):
            self._problems.append(CatalogProblem(fault, (), source.name))
            return None
        try:
            return read_declared(self._table, raw, source.declared)
        except Misfit as misfit:
            self._problems.append(self._misfit_problem(source, misfit))
            return None

    def _where(self, source: Source, row: int) -> str:
        return f"{self._table.place(row)}, column {quote(source.heading)}"

    def _misfit_problem(self, source: Source, misfit: Misfit) -> CatalogProblem:
        raw = self._table.columns[source.index]
        where = self._where(source, raw.first_row(misfit.cell))
        message = f"{where}: {shown(misfit.cell)} {misfit.reason}"
        if misfit.other is not None:
            message += f" {shown(misfit.other)} in {self._table.place(raw.first_row(misfit.other))}"
        column = source.declared.column if source.declared else None
        remedies = (
            *(misfit.remedies or [("correct the cell, or empty it if the value is unknown", None)]),
            ("to read the column as text", FieldSpec(source.name, "text", column)),
        )
        advice = (f"{why}, write `{_line_source(line)}`" if line else why for why, line in remedies)
        return CatalogProblem(message, tuple(advice), source.name)


def _line_source(line: FieldSpec) -> str:
    options = {"from": line.column, "split": line.split, "format": line.format, "unit": line.unit}
    written = (f" {word} {quote(text)}" for word, text in options.items() if text is not None)
    return f"field {line.name}: {line.type}{''.join(written)}"


def _line_fault(line: FieldSpec) -> str | None:
    if line.split == "":
        return '`split` needs a separator, such as "|"'
    if line.format is not None:
        if line.type == "number" and line.format not in numbers.FORMATS.values():
            return f"the format of a number is {' or '.join(map(quote, numbers.FORMATS.values()))}"
        if line.type == "date" and (fault := dates.format_fault(line.format)):
            return fault
    if line.default is not None and not _default_fits(line):
        return f"the default is no value for a {line.type} field"
    return None


def _default_fits(line: FieldSpec) -> bool:
    default = line.default
    match line.type:
        case "text":
            return isinstance(default, str) and bool(default.strip())
        case "list":
            return isinstance(default, tuple) and all(type(e) is str and e.strip() for e in default)
        case "bool":
            return isinstance(default, bool)
        case "number":
            return isinstance(default, int | float) and abs(default) < 2**53
        case "date":
            try:
                return isinstance(default, str) and bool(date.fromisoformat(default))
            except ValueError:
                return False
