import csv
import json

from taurec_dsl.tau_rec.exporting import export_suite
from taurec_dsl.tau_rec.importing import import_suite
from tests.support import taurec
from tests.tau_rec.samples import our_matches, read_json, read_tasks


def test_nothing_is_left_out(tau_rec_data, tmp_path):
    result = import_suite(tau_rec_data, tmp_path)
    assert (result.tasks, result.items, result.left_out, result.differences) == (60, 153, [], [])
    assert (tmp_path / "LICENSE").read_bytes() == (tau_rec_data / "LICENSE").read_bytes()


def test_matches_are_the_published_key(tau_rec_data, real_suite):
    key = read_json(tau_rec_data / "answers.json")
    assert real_suite.task_ids == list(key) and len(key) == 60
    for task_id, entry in key.items():
        assert set(our_matches(real_suite, task_id)) == set(entry["constraint_solutions"]), task_id


def test_answers_are_those_of_a_plain_scan(tau_rec_data, real_suite):
    findings = read_json(tau_rec_data / "findings.json")
    found = {task_id: len(real_suite.answers(task_id)) for task_id in real_suite.task_ids}
    assert found == {task_id: entry["answers"] for task_id, entry in findings.items()}


def test_every_trace_gets_its_reward(tau_rec_data, real_sources):
    result = taurec("score", real_sources, tau_rec_data / "traces.jsonl", "--format", "json")
    assert (result.returncode, result.stderr) == (0, "")
    found = [(t["task_id"], t["trial"], t["reward"]) for t in json.loads(result.stdout)["trials"]]
    with (tau_rec_data / "rewards.csv").open(encoding="utf-8", newline="") as file:
        rows = [(r["task_id"], int(r["trial"]), int(r["reward"])) for r in csv.DictReader(file)]
    assert found == rows and len(rows) == 1216


def test_export_gives_back_what_was_imported(tau_rec_data, real_sources, tmp_path):
    result = export_suite(real_sources, tmp_path)
    assert (result.tasks, result.left_out, result.notes) == (60, [], [])
    assert read_tasks(tmp_path) == read_tasks(tau_rec_data)
    assert read_json(tmp_path / "catalog.json") == read_json(tau_rec_data / "catalog.json")

    def sections(folder):
        return (folder / "policy.md").read_text(encoding="utf-8").split("\n## ")[1:]

    assert sections(tmp_path) == sections(tau_rec_data)
