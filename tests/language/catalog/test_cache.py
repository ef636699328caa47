import json

import pytest

from taurec_dsl.core import cache, search
from taurec_dsl.core.catalog import build_column
from taurec_dsl.core.search import SearchIndex
from taurec_dsl.language.catalog import assembly
from taurec_dsl.language.catalog.spec import FieldSpec
from tests.language.catalog.support import delimited, items, read, values

# Enough rows for each of the fast paths that only large columns take.
LARGE = [
    {
        "id": f"i{n}",
        "title": f"Café {n % 7000}" if n % 11 else None,
        "tags": (f"a{n}", f"b{n % 5}", "c") if n % 13 else None if n % 2 else (),
        "n": n / 4 if n % 17 else None,
        "day": f"20{n % 25:02}-01-{n % 28 + 1:02}",
    }
    for n in range(21_000)
]
SOME = json.dumps(
    [{**item, "mixed": n or "x", "pad": "x" * 150} for n, item in enumerate(LARGE[:2_500])]
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TAUREC_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "catalogs"


def outcome(tmp_path):
    reading = read(tmp_path, SOME, "a.json", FieldSpec("tags", "list", default=("z",)), title="x")
    catalog = reading.catalog
    return (
        (catalog.fields, catalog.key, catalog.title, catalog.digest),
        (reading.problems, reading.doubts, reading.inferred),
        [dict(catalog.item(row)) for row in range(len(catalog))],
        (catalog.row_of("i2499"), SearchIndex(catalog, ["title", "tags"]).search("cafe 12 b3")),
    )


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.csv"])
def test_a_large_file_gives_every_value_and_the_right_row(tmp_path, name):
    def content(records):
        if name == "a.csv":
            cells = [{**r, "tags": r["tags"] is not None and list(r["tags"])} for r in records]
            table = [["" if v is False else v for v in row.values()] for row in cells]
            return delimited([list(LARGE[0]), *table])
        lines = list(map(json.dumps, records))
        return "\n".join(lines) if name == "a.jsonl" else "[\n" + ",\n".join(lines) + "]"

    assert items(read(tmp_path, content(LARGE), name)) == LARGE
    doubt = read(tmp_path, content([*LARGE[:6000], {**LARGE[-1], "n": "x"}]), name).doubts["n"]
    place = {"a.json": "row 6001 (line 6002)", "a.jsonl": "row 6001", "a.csv": "row 6002"}[name]
    assert doubt.message == f'{place}, column "n": "x" is not a number'


def test_texts_whose_hashes_collide_stay_apart():
    class Colliding(str):
        def __hash__(self):
            return 1

    column = build_column("text", [Colliding("a"), Colliding("b")] * 15_000)
    assert (column.vocabulary, column.codes[:3].tolist()) == (["a", "b"], [0, 1, 0])


def test_a_warm_cache_gives_the_same_without_reading_or_indexing(tmp_path, monkeypatch):
    cold = outcome(tmp_path)
    assert all(cold[1])
    monkeypatch.delattr(assembly, "assemble")
    monkeypatch.delattr(search, "_build")
    assert outcome(tmp_path) == cold


def test_a_damaged_cache_changes_nothing(tmp_path, folder):
    expected = outcome(tmp_path)
    first, second = folder.iterdir()
    whole = first.read_bytes()
    flipped = whole[:-99] + bytes([whole[-99] ^ 1]) + whole[-98:]
    for damaged in (b"", whole[: len(whole) // 2], flipped, second.read_bytes()):
        first.write_bytes(damaged)
        assert outcome(tmp_path) == expected
        assert first.read_bytes() == whole


def test_a_cache_that_cannot_be_written_changes_nothing(tmp_path, monkeypatch):
    expected = outcome(tmp_path)
    monkeypatch.setenv("TAUREC_CACHE_DIR", str(tmp_path / "a.json" / "under a file"))
    assert outcome(tmp_path) == expected


def test_an_edit_to_the_file_or_the_lines_is_seen(tmp_path):
    before = read(tmp_path, SOME, "a.json")
    edited = read(tmp_path, SOME.replace('"n": 0.25', '"n": 0.75'), "a.json")
    declared = read(tmp_path, SOME, "a.json", FieldSpec("n", "text"))
    assert [values(r, "n")[1] for r in (before, edited, declared)] == [0.25, 0.75, "0.25"]
    assert len({r.catalog.digest for r in (before, edited, declared)}) == 3


def test_small_files_are_not_cached_and_the_cache_is_bounded(tmp_path, folder, monkeypatch):
    assert read(tmp_path, "id\na\n").catalog.digest
    assert not folder.exists()
    read(tmp_path, SOME, "a.json")
    [entry] = folder.iterdir()
    monkeypatch.setattr(cache, "MAX_BYTES", entry.stat().st_size * 2.5)
    for spaces in range(1, 4):
        read(tmp_path, SOME + " " * spaces, "a.json")
    assert len(list(folder.iterdir())) == 2
    assert not entry.exists()
