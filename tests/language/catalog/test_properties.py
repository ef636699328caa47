import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taurec_dsl.language.catalog.spec import FieldSpec
from tests.language.catalog.support import ITEMS, delimited, read, rows, workbook

SAMPLES = [
    ("a.csv", delimited(rows()).encode()),
    ("a.tsv", delimited(rows(genres=lambda g: repr(list(g))), delimiter="\t").encode("utf-16")),
    ("a.json", json.dumps({"items": ITEMS}).encode()),
    ("a.jsonl", "\n".join(map(json.dumps, ITEMS)).encode()),
    ("a.xlsx", workbook(rows())),
]
PIECES = [*"0179.,-/|;:[]{}'\"\\() \n\0e$%²٣‘", "N/A", "min", "May", "2021", "yes", "Inc.", "000"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | CELLS | st.just("\ud83d"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(CELLS, inner, max_size=2),
    max_leaves=4,
)
LINES = st.lists(
    st.builds(
        FieldSpec, st.just("tags"), st.sampled_from(["text", "number", "date", "bool", "list"])
    ),
    max_size=1,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("any")


def check(reading):
    """There is a catalog that keeps its promises, or a reason why not."""
    catalog = reading.catalog
    if catalog is None:
        assert reading.problems
        return None
    found = [dict(catalog.item(row)) for row in range(len(catalog))]
    json.dumps(found, allow_nan=False, ensure_ascii=False).encode()
    assert [catalog.row_of(item[catalog.key]) for item in found] == list(range(len(found)))
    for column in catalog.columns.values():
        assert all(text.strip() for text in getattr(column, "vocabulary", ()))
    return found


@settings(max_examples=300)
@given(st.binary(max_size=80) | CELLS, st.sampled_from(["a.csv", "a.json", "a.jsonl", "a"]))
def test_arbitrary_bytes_never_raise(folder, content, name):
    check(read(folder, content, name))


@settings(max_examples=300)
@given(st.sampled_from(SAMPLES), st.data())
def test_damaged_files_never_raise(folder, sample, data):
    name, content = sample
    start = data.draw(st.integers(0, len(content)))
    inserted = data.draw(st.binary(max_size=3) | CELLS.map(str.encode))
    end = start + data.draw(st.integers(0, 20))
    check(read(folder, content[:start] + inserted + content[end:], name))


@settings(max_examples=400)
@given(st.lists(CELLS, min_size=1, max_size=4) | st.lists(JSON, min_size=1, max_size=3), LINES)
def test_the_inferred_lines_read_any_cells_the_same_way(folder, cells, lines):
    records = [{"id": f"i{row}", "tags": cell} for row, cell in enumerate(cells)]
    table = [
        ["id", "tags"],
        *(map(ascii if type(r["tags"]) is not str else str, r.values()) for r in records),
    ]
    for name, content in (("a.json", json.dumps(records)), ("a.csv", delimited(table))):
        reading = read(folder, content.encode(errors="replace"), name, *lines)
        if (found := check(reading)) and not reading.problems:
            again = read(folder, content.encode(errors="replace"), name, *reading.inferred)
            assert check(again) == found
