"""From a catalog file to typed columns."""

import csv
import json
import re
from typing import Any

from taurec_dsl.catalog.columns import build_column
from taurec_dsl.catalog.spec import CatalogProblem, CatalogSpec, FieldSpec, Reading
from taurec_dsl.catalog.table import Catalog
from taurec_dsl.model.domain import Field, FieldType


def read_catalog(spec: CatalogSpec) -> Reading:
    try:
        return _read(spec)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        return Reading(None, (CatalogProblem(f"cannot read {spec.path.name}: {error}"),))


def _infer(values: list[Any]) -> FieldType:
    given = [value for value in values if value is not None]
    if any(isinstance(value, list) or "|" in str(value) for value in given):
        return "list"
    patterns: dict[FieldType, str] = {
        "bool": "true|false|yes|no",
        "number": r"-?(0|[1-9]\d*)(\.\d+)?",
        "date": r"\d{4}-\d\d-\d\d",
    }
    for field_type, pattern in patterns.items():
        if given and all(re.fullmatch(pattern, str(value).lower()) for value in given):
            return field_type
    return "text"


def _convert(value: Any, line: FieldSpec) -> Any:
    if value is None:
        return line.default
    if line.type == "list" and isinstance(value, str):
        return [] if value == "[]" else [part.strip() for part in value.split(line.split or "|")]
    if line.type == "bool":
        return str(value).lower() in ("true", "yes")
    return float(value) if line.type == "number" else value if line.type == "list" else str(value)


def _read(spec: CatalogSpec) -> Reading:
    with spec.path.open(encoding="utf-8-sig", newline="") as file:
        if spec.path.suffix == ".csv":
            rows = list(csv.DictReader(file))
        elif spec.path.suffix == ".jsonl":
            rows = [json.loads(line) for line in file if line.strip()]
        else:
            rows = json.load(file)
    headings = {
        re.sub(r"\W+|(?<=[a-z])(?=[A-Z])", "_", heading).lower(): heading
        for heading in dict.fromkeys(heading for row in rows for heading in row)
    }
    key = spec.key or next((n for n in ["id", *headings] if n in headings and n[-2:] == "id"), "id")
    title = spec.title or next((n for n in ("title", "name") if n in headings), key)
    declared = {line.name: line for line in spec.fields}
    fields, columns, lines = [], {}, []
    if key not in headings:
        fields.append(Field(key, "text"))
        columns[key] = build_column("text", [str(row + 1) for row in range(len(rows))])
    for name, heading in headings.items():
        values = [None if row.get(heading) == "" else row.get(heading) for row in rows]
        line = declared.get(name) or FieldSpec(
            name, "text" if name in (key, title) else _infer(values)
        )
        fields.append(Field(name, line.type, heading, line.unit))
        columns[name] = build_column(line.type, [_convert(value, line) for value in values])
        lines.append(line)
    return Reading(Catalog(tuple(fields), columns, key, title), inferred=tuple(lines))
