"""`taurec export --to hub`."""

import json
import re
import shutil
from dataclasses import replace
from datetime import date

import pytest
from markdown_it import MarkdownIt

from taurec_dsl import TaurecError, UsageError, load_suite, make_episode
from taurec_dsl.authoring.audit import audit_suite
from taurec_dsl.authoring.hub import tables
from taurec_dsl.authoring.hub.exporting import export_to_hub
from taurec_dsl.authoring.hub.licences import licence_keys
from taurec_dsl.core.bundle import bundle_digest, write_bundle
from tests.support import taurec, with_domain

ITEMS = [
    {"id": "007", "title": "2020-01-01", "price": 4, "stock": 3, "picked": "2020-01-01"}
    | {"tags": [], "organic": True, "note": None},
    {"id": "2020-01-01", "title": 'Tè "\\"\n茶', "price": 7.1, "stock": None, "picked": None}
    | {"tags": None, "organic": None, "note": None},
    {"id": "1e3", "title": "null", "price": 9, "stock": 2**40, "picked": "0987-12-31"}
    | {"tags": ["01", "2021-02-03"], "organic": False, "note": None},
]
SOURCE = """
domain teas {
  catalog "teas.json"
  field title: text
  field picked: date
  field tags: list
  field note: text
}
conversation { questions 2 }
policy honest { says "Be <b>honest</b> | kind." }
task plain {
  volunteer price < 8
  label split = "train"
}
task secret {
  about "You like tea."
  history "1e3" rated 7.5
  fact cups = 2
  fact born = 2001-02-03
  volunteer price * user.cups < 2 says "next to nothing" else price < 8
  on_ask lowest price cue "I'm saving up."
  hidden stock > 1 hint "Too scarce."
  label split = "test"
  after 1 offer {
    says "One moment."
    set price = 5 where id == "007"
  }
}
task nothing {
  volunteer price > 100
  expect none
}
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teas")
    (folder / "teas.json").write_text(json.dumps(ITEMS))
    (folder / "teas.tau").write_text(SOURCE)
    (folder / "LICENSE").write_text("Brew freely.")
    return folder


@pytest.fixture(scope="module")
def suite(source):
    return load_suite(source)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def export(suite, out, *sources, audit=False, **options):
    notes = []
    sizes = export_to_hub(suite, out, sources, audit=audit, note=notes.append, **options)
    return sizes, "\n".join(notes)


def with_splits(suite, *names):
    tasks = []
    for task, name in zip(suite.tasks, names, strict=True):
        labels = {key: value for key, value in task.labels.items() if key != "split"}
        tasks.append(replace(task, labels=labels if name is None else {**labels, "split": name}))
    return replace(suite, tasks=tuple(tasks))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def card(out):
    return (out / "README.md").read_text(encoding="utf-8")


def test_datasets_loads_every_split_and_the_catalog(suite, out, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    from datasets import load_dataset

    export(with_domain(suite, license='Ours: "#1"\n---'), out)
    splits = load_dataset(str(out))
    ids = {name: list(split["id"]) for name, split in splits.items()}
    assert ids == {"train": ["plain"], "test": ["secret"], "unlabelled": ["nothing"]}
    assert splits["train"].features == splits["test"].features == splits["unlabelled"].features
    [plain], [secret], [nothing] = splits.values()
    assert (plain["answers"], plain["answer_count"]) == (["007", "2020-01-01"], 2)
    assert (nothing["answers"], nothing["guess_rate"], nothing["events"]) == ([], None, [])
    assert secret["opening"] == make_episode(suite, "secret").start().message
    assert {label["name"]: label["value"] for label in secret["labels"]} == suite.labels("secret")
    assert secret["persona"]["history"] == [{"id": "1e3", "rating": 7.5}]
    facts = [(fact["type"], json.loads(fact["value"])) for fact in secret["persona"]["facts"]]
    assert facts == [("number", 2), ("date", "2001-02-03")]
    first, best, hidden = secret["constraints"]
    assert (first["says"], first["fallback"]["text"]) == ("next to nothing", "price < 8")
    assert (best["best"], best["cue"], best["fallback"]) == ("lowest", "I'm saving up.", None)
    assert (hidden["tag"], hidden["text"], hidden["hint"]) == ("hidden", "stock > 1", "Too scarce.")
    [event] = secret["events"]
    assert (event["after"], event["sets"]) == ("offer", ['set price = 5 where id == "007"'])

    catalog = load_dataset(str(out), "catalog", split="items")
    dated = [{**i, "picked": i["picked"] and date.fromisoformat(i["picked"])} for i in ITEMS]
    assert catalog.to_list() == dated
    kinds = [catalog.features[name].dtype for name in ("price", "stock", "note")]
    assert kinds == ["float64", "int64", "string"]

    # The same files with other rows must not come from the cache.
    export(with_splits(with_domain(suite, version="2"), "test", "train", None), out, force=True)
    example, names = card(out).split("```")[1].removeprefix("python"), {}
    exec(example.replace("path/to/this/folder", out.as_posix()), names)
    assert (list(names["tasks"]["id"]), len(names["catalog"])) == (["plain"], 3)

    export(with_splits(suite, "2024", "a.zip", "été"), out, force=True)
    assert load_dataset(str(out)).num_rows == {"2024": 1, "a.zip": 1, "été": 1}


def test_the_command_gives_the_same_bytes_as_any_export_of_the_bundle(source, suite, out, tmp_path):
    result = taurec("export", source, "--to", "hub", "-o", out, fresh=True)
    assert "exported 3 tasks (train 1, test 1, unlabelled 1) and 3 items" in result.stdout
    for remark in ('`version "1.0"`', '`license "CC-BY-4.0"`', "no `split` label: `nothing`"):
        assert remark in result.stderr
    export(load_suite(out / "bundle"), tmp_path / "again", audit=True)
    assert contents(out) == {**contents(tmp_path / "again"), "LICENSE": b"Brew freely."}

    audit = audit_suite(suite)
    for line in (
        f"| Digest of `bundle/` | `{bundle_digest(suite)}` |",
        "| Licence | not stated |",
        "The tasks in `unlabelled` have no `split` label",
        "| simple | 2 | 0 | 0 |",
        "4 trials of every task with the seed 0",
        f"| `careful` | {audit['agents']['careful']['pass']:.3f} |",
        f"| `nagger` (lazy) | {audit['agents']['nagger']['pass']:.3f} |",
        "- The user answers 2 questions in all",
        "taurec run bundle --label split=test",
        "hold the answers and the hidden constraints",
    ):
        assert line in card(out)


def test_a_label_leaves_no_trace_of_the_other_tasks(suite, out):
    export(suite, out)
    assert export(suite, out, force=True, labels=["split=train"])[0] == {"train": 1}
    assert not [name for name, content in contents(out).items() if b"secret" in content]
    assert {path.name for path in (out / "data").iterdir()} == {
        "catalog.parquet",
        "tasks-train.parquet",
    }
    digests = set(re.findall("[0-9a-f]{64}", card(out)))
    assert digests == {bundle_digest(load_suite(out / "bundle"))} != {bundle_digest(suite)}
    assert "by the label split=train" in card(out)


@pytest.mark.parametrize(
    ("names", "labels", "sizes"),
    [
        ((None, None, None), [], {"test": 3}),
        (("Unlabelled", None, None), [], {"Unlabelled": 1, "unlabelled_2": 2}),
        (("train", None, "train"), ["complexity=medium"], {"unlabelled": 1}),
    ],
)
def test_tasks_without_the_label_join_no_named_split(suite, out, names, labels, sizes):
    assert export(with_splits(suite, *names), out, labels=labels)[0] == sizes


@pytest.mark.parametrize("name", ["held-out", "../x", "a b", "", "x\n", "ALL", "x" * 65, "Train"])
def test_an_unfit_name_of_a_split_is_refused(suite, out, name):
    with pytest.raises(TaurecError, match=r"task `secret`: .* cannot name a split"):
        export(with_splits(suite, "train", name, None), out)
    assert not out.exists()


def test_fields_that_differ_only_in_case_are_refused(tmp_path, out):
    (tmp_path / "c.csv").write_text("id,a,b\nx,1,2\n")
    (tmp_path / "s.tau").write_text(
        'domain d { catalog "c.csv"\nfield A: number from "b" }\ntask t { volunteer a < A }'
    )
    with pytest.raises(TaurecError, match="differ only in case"):
        export(load_suite(tmp_path / "s.tau"), out)


def test_a_long_list_of_answers_is_cut_but_counted(suite, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ANSWERS", 1)
    row = json.loads(tables.task_table(suite, [suite.task("plain")]).lines)
    assert (row["answers"], row["answer_count"]) == (["007"], 2)


def test_users_text_stays_text_on_the_card(suite, out):
    about = ["# <img src=x> [a](b)", "- one", "1. two", "---", "> `3` | **4** ~~5~~", "1.5 cups"]
    export(with_domain(suite, about="\n\n".join(about), version="*1* | 2", license="MIT"), out)
    _, front_matter, body = card(out).split("---\n", 2)
    assert 'license: "mit"\n' in front_matter
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(body)
    plain = [t.children[0].content for t in tokens if t.children and len(t.children) == 1]
    assert plain[1:7] == about
    assert {"*1* | 2", "MIT", "Be <b>honest</b> | kind."} <= set(plain)


@pytest.mark.parametrize(
    ("licence", "files", "values"),
    [
        ("CC BY-SA 4.0", [], ["cc-by-sa-4.0"]),
        ("ODbL-1.0", [], ["odbl"]),
        ("GPL-3.0-only", [], ["gpl-3.0"]),
        ("Acme Terms (2025)", ["CITATION.cff", "LICENSE"], ["other", "acme-terms-2025", "LICENSE"]),
        ("独自", [], ["other", "custom"]),
    ],
)
def test_a_licence_is_given_by_an_id_of_the_hubs(licence, files, values):
    assert list(licence_keys(licence, files).values()) == values


def test_force_destroys_nothing_but_an_earlier_export(source, suite, out):
    export(suite, out)
    with pytest.raises(UsageError, match="--force"):
        export(suite, out)
    shutil.copy(out / "data" / "tasks-test.parquet", out / "data" / "tasks-mine.parquet")
    for name in ("LICENSE", "bundle/notes.txt", "data/tasks-dev.parquet"):
        (out / name).write_text("mine")
    (out / "README.md").write_text("Cite us.\n" + card(out), encoding="utf-8")
    before = contents(out)
    _, notes = export(with_splits(suite, "dev", "dev", "dev"), out, source, force=True)
    after = contents(out)
    for name in ("LICENSE", "bundle/notes.txt", "data/tasks-mine.parquet"):
        assert after[name] == before[name]
    assert after[".replaced/README.md.1"] == before["README.md"]
    assert after[".replaced/tasks-dev.parquet.1"] == b"mine"
    assert {*before} - {*after} == {
        f"data/tasks-{name}.parquet" for name in ("train", "test", "unlabelled")
    }
    assert "moved data/tasks-dev.parquet and README.md" in notes
    assert "differs from the suite's" in notes


def test_force_spares_what_is_read_and_other_bundles(source, suite, out, tmp_path):
    export(suite, out)
    write_bundle(suite, tmp_path / "project" / "bundle")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / "data").symlink_to(out / "data")
    before = contents(tmp_path)
    for target, read, message in (
        (out, [out / "bundle"], "is being read"),
        (out, [source, out / "data" / "catalog.parquet"], "is being read"),
        (source, [source], "is being read"),
        (out / "bundle", [], "is a bundle"),
        (out / "README.md", [], "is a file"),
        (tmp_path / "project", [], "not from an earlier export"),
        (tmp_path / "linked", [], "in the way"),
    ):
        with pytest.raises(UsageError, match=message):
            export(suite, target, *read, force=True, labels=["split=train"])
    assert contents(tmp_path) == before
