import json
import resource
import shutil
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from taurec_dsl.core import bundle as bundles
from taurec_dsl.core.bundle import decode_bundle, encode_bundle
from taurec_dsl.core.bundling import AnswerKey
from taurec_dsl.core.domain import Domain
from taurec_dsl.core.errors import TaurecError
from taurec_dsl.core.suite import Suite
from taurec_dsl.loading import load_suite
from tests.support import CASES, ROOT, assert_current, taurec

MEANINGS = CASES / "meanings.tau"


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


@pytest.fixture
def bundle(tmp_path):
    bundles.write_bundle(load_suite(MEANINGS), tmp_path / "bundle")
    return tmp_path / "bundle"


def test_the_same_sources_give_the_same_bytes_anywhere(tmp_path):
    shutil.copytree(CASES, tmp_path / "elsewhere")
    for seed, place in (("1", CASES), ("2", tmp_path / "elsewhere")):
        source = place / "mistakes" / "misspelt_genre.tau"
        taurec("compile", source, "-o", tmp_path / seed, env={"PYTHONHASHSEED": seed})
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    assert b"unknown-value" in contents(tmp_path / "1")["tasks.jsonl"]


def test_a_bundle_holds_the_whole_suite(make_suite):
    nested = "sponsored"
    for _ in range(15):
        nested = f"not (rating > 9 or runtime > 1 and {nested})"
    suite = make_suite(f"""
        define odd = {nested} says "odd"
        policy p {{ says "Quiet.\\u2028"
          must not say "loud"
          must call get_metadata(item_id: id) or search_catalog() }}
        task t for $n in [6.0, 6.5] {{
          fact born = 2001-02-03
          fact sizes = [1, 2.5]
          fact member = true
          history "m01" rated 7.5
          volunteer odd and rating >= $n
          hidden release_date > user.born hint "No."
        }}
    """)
    read = decode_bundle(encode_bundle(suite))
    assert (read.tasks, read.figures) == (suite.tasks, suite.figures)
    assert (read.world.domain, read.world.policies) == (suite.world.domain, suite.world.policies)
    assert encode_bundle(Suite(read.world, read.tasks, read.figures)) == encode_bundle(suite)


def test_every_addition_survives_a_bundle():
    suite = load_suite(CASES / "additions.tau")
    files = encode_bundle(suite)
    read = decode_bundle(files)
    assert (read.tasks, read.figures) == (suite.tasks, suite.figures)
    assert [*map(read.answers, read.task_ids)] == [*map(suite.answers, suite.task_ids)]
    assert encode_bundle(read) == files


@pytest.mark.parametrize(
    ("source", "version"),
    [
        ("task t { volunteer lowest runtime }", 2),
        ("task t { volunteer runtime * 2 < 200 }", 2),
        ("define n = 100\ntask t { volunteer runtime < n }", 2),
        ('task t { volunteer rating > item("m01").rating }', 2),
        ("task t { volunteer runtime < 90 else runtime < 100 }", 2),
        ('task t { after 1 offer { says "Hm." }\nvolunteer sponsored }', 2),
        ('policy p { says "Short."\nrequire runtime / 60 < 2 }\ntask t { volunteer sponsored }', 2),
        ("define n = runtime / 60\ntask t { volunteer (runtime) < 100 }", 1),
    ],
)
def test_a_bundle_has_format_2_only_if_it_holds_an_addition(make_suite, source, version):
    assert bundles.bundle_format(make_suite(source)) == version


@pytest.mark.parametrize("name", [*bundles.PARTS, bundles.MANIFEST])
@pytest.mark.parametrize("harm", ["edit", "remove"])
def test_a_bundle_that_was_changed_is_refused(bundle, name, harm):
    if harm == "edit":
        (bundle / name).write_bytes((bundle / name).read_bytes().replace(b"e", b"a", 9))
    else:
        (bundle / name).unlink()
    with pytest.raises(TaurecError, match=name):
        load_suite(bundle)


def test_a_newer_format_is_refused(bundle):
    manifest = json.loads((bundle / "manifest.json").read_text())
    (bundle / "manifest.json").write_text(json.dumps({**manifest, "format": 3, "more": 1}))
    with pytest.raises(TaurecError, match=r"format 3.*upgrade"):
        load_suite(bundle)


def test_after_an_error_the_old_bundle_stays(bundle):
    old = contents(bundle)
    failed = taurec("compile", CASES / "mistakes" / "near_miss.tau", "-o", bundle)
    assert (failed.returncode, "error[unsatisfiable]" in failed.stderr) == (1, True)

    def little_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    source = CASES / "mistakes" / "inert_hidden.tau"
    assert taurec("compile", source, "-o", bundle, preexec_fn=little_disk).returncode == 2
    assert contents(bundle) == old
    assert [path.name for path in bundle.parent.iterdir()] == ["bundle"]


OTHER = CASES / "mistakes" / "inert_hidden.tau"
OWN_FILES = ("README.md", "LICENSE", ".gitattributes", ".git/refs/main", "notes/tasks.jsonl")


def add_own_files(bundle):
    for name in OWN_FILES:
        (bundle / name).parent.mkdir(parents=True, exist_ok=True)
        (bundle / name).write_text(name)
    (bundle / "link").symlink_to("nowhere")


def has_own_files(bundle):
    texts = tuple((bundle / name).read_text() for name in OWN_FILES)
    return texts == OWN_FILES and (bundle / "link").is_symlink()


def test_a_bundle_is_replaced_whole_and_other_files_in_it_stay(bundle):
    add_own_files(bundle)
    names, folder = sorted(bundle.iterdir()), bundle.stat().st_ino
    assert taurec("compile", OTHER, "-o", ".", cwd=bundle).returncode == 0
    assert load_suite(bundle).task_ids == ["inert_hidden"]
    assert has_own_files(bundle)
    assert (sorted(bundle.iterdir()), bundle.stat().st_ino) == (names, folder)
    assert [path.name for path in bundle.parent.iterdir()] == ["bundle"]
    assert taurec("compile", OTHER, "-o", bundle, "--check").returncode == 0


@pytest.mark.parametrize("moved", range(len(bundles.BUNDLE_FILES)))
def test_a_write_that_is_cut_off_leaves_a_whole_bundle(bundle, monkeypatch, moved):
    add_own_files(bundle)
    names, new, done = sorted(bundle.iterdir()), load_suite(OTHER), []

    def replace_until_cut_off(file, target):
        if file.exists() and len(done) == moved:
            raise KeyboardInterrupt
        done.append(file.rename(target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_until_cut_off)
        bundles.write_bundle(new, bundle)
    assert load_suite(bundle).task_ids == ["inert_hidden"]
    assert has_own_files(bundle)
    bundles.write_bundle(load_suite(MEANINGS), bundle)
    assert load_suite(bundle).task_ids[0] == "any_case"
    assert sorted(bundle.iterdir()) == names


def test_nothing_but_a_bundle_is_replaced(tmp_path):
    (tmp_path / "site").mkdir()
    kept = [tmp_path / "site" / "manifest.json", tmp_path / "file"]
    for path in kept:
        path.write_text("{}")
    for target in (tmp_path / "site", tmp_path / "file"):
        assert taurec("compile", MEANINGS, "-o", target).returncode == 2
    assert [path.read_text() for path in kept] == ["{}"] * 2


def test_compile_check_writes_nothing(bundle, tmp_path):
    old = contents(bundle)
    assert taurec("compile", MEANINGS, "-o", bundle, "--check").returncode == 0
    assert (
        taurec("compile", CASES / "mistakes/inert_hidden.tau", "-o", bundle, "--check").returncode
        == 1
    )
    assert taurec("compile", MEANINGS, "-o", tmp_path / "none", "--check").returncode == 1
    assert contents(bundle) == old
    assert not (tmp_path / "none").exists()


def test_a_corrupt_or_unwritable_cache_changes_nothing(tmp_path):
    def check(cache):
        source = CASES / "mistakes" / "three_at_once.tau"
        return taurec("check", source, env={"TAUREC_CACHE_DIR": str(cache)}).stdout

    expected = check(tmp_path / "cache")
    assert check(tmp_path / "cache") == expected
    [tables] = (tmp_path / "cache").glob("grammar-*")
    tables.write_bytes(tables.read_bytes().replace(b"volunteer", b"volunteex"))
    assert check(tmp_path / "cache") == expected
    assert check(tables / "under a file") == expected


@pytest.mark.generated
@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("manifest", bundles.Manifest),
        ("domain", Domain),
        ("policies", bundles.Rules),
        ("tasks", bundles.ProvedTask),
        ("answers", AnswerKey),
    ],
)
def test_the_published_schemas(name, document):
    text = json.dumps(TypeAdapter(document).json_schema(), indent=2, ensure_ascii=False)
    assert_current(ROOT / "docs" / "schemas" / f"bundle-{name}.json", text + "\n")
