import csv
import json

import pytest
from scipy.stats import spearmanr

from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.loading import load_results
from tests.report.stored import document_of, summary_of, write_counts


@pytest.fixture(scope="module")
def entries(tau_rec_data):
    return {file.stem: file for file in sorted((tau_rec_data / "results").glob("g*.json"))}


def test_the_published_rows_are_reproduced(tau_rec_data, entries):
    with (tau_rec_data / "results" / "published.csv").open() as file:
        published = list(csv.DictReader(file))
    assert len(published) == 25
    for row in published:
        (run,) = document_of(load_results(entries[row["submission_id"]]))["runs"]
        assert run["name"] == row["submission_id"]
        for k in "124":
            found = run["pass"][k]
            assert f"{found['value']:.3f}" == row[f"pass{k}"]
            interval = float(row[f"pass{k}_lo"]), float(row[f"pass{k}_hi"])
            assert (found["low"], found["high"]) == pytest.approx(interval, abs=0.025)


def test_the_entries_that_lack_a_trial_are_incomplete(entries):
    summary = summary_of(*map(load_results, entries.values()))
    assert [run.name for run in summary.runs if "incomplete" in run.marks] == [
        "g0-dsv4-flash-high",
        "g0-gemini25-flash",
        "g0-gpt54-medium",
        "g0-qwen3-32b",
    ]
    assert "different harness generations" in summary.cautions[0].message


def test_the_papers_fall_from_volunteered_to_hidden(entries, real_suite):
    (run,) = document_of(load_results(entries["g0-dsv4-flash"], real_suite))["runs"]
    by = {name: group["pass"]["1"] for name, group in run["by"]["reveal_difficulty"].items()}
    assert [round(by[name]["value"], 2) for name in ("volunteer", "hidden")] == [0.85, 0.2]


def test_ask_rate_roughly_ranks_the_real_tasks(entries, real_suite):
    results = [load_results(file) for file in entries.values()]
    rates = {id: f.ask_rate for id, f in real_suite.figures.items() if f.ask_rate is not None}
    pooled = [
        sum(r.tallies[id].wins for r in results) / sum(r.tallies[id].scored for r in results)
        for id in rates
    ]
    assert len(rates) == 55
    assert round(spearmanr(list(rates.values()), pooled).statistic, 2) == 0.55


def test_task_results_are_named_for_their_folder(tmp_path):
    file = write_counts(tmp_path / "my-model" / "task_results.json", {"a": 3, "b": 1}, trials=3)
    for path in (file, file.parent):
        (run,) = document_of(load_results(path))["runs"]
        assert (run["name"], list(run["pass"]), run["by"]) == ("my-model", ["1", "2", "3"], {})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_counts_as_other_tools_save_them(tmp_path, encoding):
    file = tmp_path / "r.json"
    file.write_text(json.dumps({"a": {"n": 4.0, "c": 1.0, "note": "x"}}), encoding=encoding)
    assert load_results(file).pass_k("a", 1) == 0.25


def read_entry(folder, name, **keys):
    file = folder / f"{name}.json"
    conditions = {"simulator_model": "sim", "harness_generation": "g1"}
    file.write_text(json.dumps({"per_task": {"a": {"n": 3, "c": 3}}, **conditions, **keys}))
    return load_results(file)


def test_an_entry_with_fewer_trials_than_it_declares_is_incomplete(tmp_path):
    (run,) = document_of(read_entry(tmp_path, "short", trials_per_task=4))["runs"]
    assert (run["complete"], run["missing"], run["pass"]["4"]["value"]) == (False, 1, 0)


@pytest.mark.parametrize("key", ["tasks_sha256", "catalog_sha256", "policy_sha256"])
def test_entries_played_on_different_files_are_not_comparable(tmp_path, key):
    digests = {"first": "a" * 64, "same": "a" * 64, "other": "b" * 64}
    first, same, other = (read_entry(tmp_path, n, **{key: d}) for n, d in digests.items())
    assert document_of(first, same)["comparable"]
    document = document_of(first, other)
    assert not document["comparable"]
    assert [warning["code"] for warning in document["warnings"]] == ["different-bundles"]


def test_results_that_do_not_fit_the_suite_are_refused(tmp_path, suite):
    with pytest.raises(TaurecError, match='lacks 1 of its 2 tasks, such as "other"'):
        load_results(write_counts(tmp_path / "r.json", {"plain": 1, "other": 2}), suite)


def test_results_for_a_part_of_the_suite_say_so(tmp_path, suite):
    document = document_of(load_results(write_counts(tmp_path / "r.json", {"asked": 1}), suite))
    assert "only 1 of the suite's 3 tasks" in document["warnings"][0]["message"]
    assert list(document["runs"][0]["by"]["reveal_difficulty"]) == ["mixed"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ("[]", "must be an object"),
        ("{}", "has no trials"),
        ('{"a": {"n": 0, "c": 0}}', "has no trials"),
        ('{"a": {"n": 4, "c": 5}}', r'task "a" has more wins than trials \(c = 5, n = 4\)'),
        ('{"a": {"n": 4, "c": -1}}', "`a.c` must be a whole number"),
        ('{"a": {"n": 4, "c": 0.5}}', "`a.c` must be a whole number"),
        ('{"a": {"n": 4, "c": true}}', "not true"),
        ('{"a": {"n": NaN, "c": 0}}', "not NaN"),
        ('{"a": {"n": "4", "c": 0}}', "`a.n` must be a whole number"),
        ('{"a": {"n": 1e18, "c": 0}}', "`a.n` must be a whole number"),
        ('{"a": {"n": 4}}', 'task "a": expected'),
        ('{"a": [4, 3]}', 'task "a": expected'),
        ('{"a": {"n": 4, "c": 1}, "a": {"n": 4, "c": 4}}', 'key "a" occurs more than once'),
        ('{"per_task": []}', "`per_task` must be an object"),
        ('{"per_task": {"a": {"n": 1, "c": 1}}, "submission_id": 3}', "`submission_id` must be"),
    ],
    ids=lambda text: text[:30],
)
def test_malformed_results_are_refused_with_the_place_and_the_cause(tmp_path, content, message):
    file = tmp_path / "bad.json"
    file.write_text(content)
    with pytest.raises(TaurecError, match=rf"bad\.json.*{message}"):
        load_results(file)


def test_a_path_without_results_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="holds no results"):
        load_results(tmp_path)
    with pytest.raises(UsageError, match="no such file"):
        load_results(tmp_path / "nothing")
