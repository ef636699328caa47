"""A large bundle is decoded once, stored once, and its answers are not read to run it."""

import json
import shutil
import tracemalloc
from pathlib import Path

import pytest

from taurec_dsl import TaurecError, compile_suite, load_suite, read_run, report_runs, run_suite
from taurec_dsl.core import large_files
from taurec_dsl.core.bundle import LARGE_BYTES, encode_bundle, write_bundle

ITEMS = [
    {"id": f"item-{n:060}", "name": f"Café {n}", "size": n % 50 or None, "tags": ["a"] * (n % 2)}
    | {"text": "x" * 400}
    for n in range(2_500)
]
DOMAIN = 'domain things { catalog "items.json" }\n'
BROAD = "task broad for $n in [1, 2, 3, 4, 5, 6, 7, 8] { volunteer size >= $n }\n"


def compiled(folder, source):
    (folder / "items.json").write_text(json.dumps(ITEMS))
    (folder / "suite.tau").write_text(DOMAIN + source)
    compile_suite(folder / "suite.tau", folder / "bundle")
    return folder / "bundle"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    bundle = compiled(tmp_path_factory.mktemp("large"), BROAD)
    assert all((bundle / f"{n}.jsonl").stat().st_size > LARGE_BYTES for n in ("answers", "catalog"))
    return bundle


@pytest.fixture
def bundle(original, tmp_path, monkeypatch):
    monkeypatch.setenv("TAUREC_CACHE_DIR", str(tmp_path / "cache"))
    return shutil.copytree(original, tmp_path / "bundle")


def play(suite, output):
    return run_suite(suite, "oracle", output=output, trials=1, tasks=["broad_1"])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def are_linked(*folders):
    names = ("catalog.jsonl", "answers.jsonl")
    return all((folders[0] / name).samefile(folders[1] / name) for name in names)


def answer_keys(bundle):
    return [json.loads(line) for line in (bundle / "answers.jsonl").read_bytes().splitlines()]


def test_format_1_lists_every_answer_and_format_2_the_first_thousand(original, tmp_path):
    every = [item["id"] for item in ITEMS if item["size"]]
    assert answer_keys(original)[0] == {"task_id": "broad_1", "answers": every}
    newer = compiled(tmp_path, BROAD + 'task one { volunteer size * 1 == 1 and name == "Café 1" }')
    first, *_, last = answer_keys(newer)
    assert first == {"task_id": "broad_1", "answers": every[:1000], "count": 2450}
    assert last == {"task_id": "one", "answers": every[:1], "count": 1}
    assert load_suite(newer).answers("broad_1") == every


def test_a_second_load_decodes_no_catalog_and_holds_no_answers(bundle, monkeypatch):
    load_suite(bundle)
    monkeypatch.delattr(large_files, "decode_catalog")
    tracemalloc.start()
    suite = load_suite(bundle)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < sum((bundle / f"{n}.jsonl").stat().st_size for n in ("answers", "catalog"))
    items = [dict(suite.world.catalog.item(row)) for row in range(len(ITEMS))]
    assert json.loads(json.dumps(items)) == ITEMS
    assert encode_bundle(suite) == contents(bundle)


@pytest.mark.parametrize("name", ["answers.jsonl", "catalog.jsonl"])
def test_a_change_is_refused_whatever_is_cached(bundle, name, monkeypatch):
    monkeypatch.setattr(large_files.time, "time", lambda: 1e12)  # As if the files were old.
    load_suite(bundle)
    (bundle / name).write_bytes((bundle / name).read_bytes().replace(b"item-0", b"item-1", 1))
    with pytest.raises(TaurecError, match=f"{name} was changed"):
        load_suite(bundle)


def test_a_damaged_cache_changes_nothing(bundle, tmp_path):
    expected = [trial.trace for trial in play(bundle, tmp_path / "first").trials()]
    for entry in (tmp_path / "cache").rglob("*.bin"):
        entry.write_bytes(entry.read_bytes()[:-9])
    assert [trial.trace for trial in play(bundle, tmp_path / "second").trials()] == expected


@pytest.mark.parametrize("harm", ["remove", "overwrite"])
def test_a_loaded_suite_outlives_its_bundle(bundle, original, tmp_path, harm):
    suite = load_suite(bundle)
    for file in bundle.iterdir():
        file.unlink() if harm == "remove" else file.write_text("another")
    write_bundle(suite, tmp_path / "again")
    run = play(suite, tmp_path / "run")
    assert contents(tmp_path / "again") == contents(run.path / "bundle") == contents(original)


@pytest.mark.parametrize("way", ["beside it", "through the cache", "from sources"])
def test_a_second_run_links_to_the_first_and_stands_alone(bundle, original, tmp_path, way):
    first = play(bundle, tmp_path / "first").path
    if way == "beside it":
        shutil.rmtree(tmp_path / "cache")
    place = tmp_path / ("far/away/second" if way == "through the cache" else "second")
    second = play(original.parent / "suite.tau" if way == "from sources" else bundle, place).path
    assert are_linked(first / "bundle", second / "bundle")
    assert not are_linked(bundle, second / "bundle")
    copy = shutil.copytree(second, tmp_path / "copy", symlinks=True)
    for folder in (first, second, bundle):
        shutil.rmtree(folder)
    assert contents(copy / "bundle") == contents(original)
    assert report_runs(copy)["runs"][0]["complete"]


def test_a_damaged_run_is_not_linked_to_and_is_mended_alone(bundle, tmp_path):
    first = play(bundle, tmp_path / "first").path
    catalog = first / "bundle" / "catalog.jsonl"
    catalog.write_bytes(catalog.read_bytes().replace(b"item-0", b"item-1", 1))
    second = play(bundle, tmp_path / "second").path
    with pytest.raises(TaurecError, match="was changed"):
        report_runs(second, first)
    play(bundle, first)
    assert contents(first / "bundle") == contents(second / "bundle") == contents(bundle)


def test_a_private_run_does_not_make_the_next_one_private(bundle, tmp_path):
    first = play(bundle, tmp_path / "first").path / "bundle"
    (first / "catalog.jsonl").chmod(0o400)
    second = play(bundle, tmp_path / "second").path / "bundle"
    assert len({file.stat().st_mode for file in second.iterdir()}) == 1


def test_where_nothing_can_be_linked_it_is_copied(bundle, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(18, "Invalid cross-device link")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    first, second = (play(bundle, tmp_path / name).path / "bundle" for name in ("a", "b"))
    assert not are_linked(first, second)
    assert contents(second) == contents(bundle)


def test_runs_of_one_bundle_share_its_suite(bundle, tmp_path):
    first, second = (play(bundle, tmp_path / name).path for name in ("a", "b"))
    suite = read_run(first).suite
    assert read_run(second).suite is suite
