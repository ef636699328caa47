import json
import re

import jsonschema
import pytest

from taurec_dsl import ModelOptions, Outage, TaurecError, UsageError, read_run, run_suite
from taurec_dsl.runs.redaction import redact
from taurec_dsl.runs.store import info_format, trial_format
from tests.runs.helpers import (
    COMEDY,
    SOURCE,
    contents,
    every_job,
    lines,
    outcomes,
    picks_m01,
    scored_jobs,
)
from tests.support import CASES, ROOT, assert_current


def rewrite_info(out, **changes):
    info = json.loads((out / "run.json").read_text())
    (out / "run.json").write_text(json.dumps(info | changes))


def rewrite_lines(out, records):
    (out / "trials.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.generated
@pytest.mark.parametrize(("name", "format"), [("info", info_format), ("trials", trial_format)])
def test_the_published_schema_is_fresh(name, format):
    schema = json.dumps(format().json_schema(), indent=2) + "\n"
    assert_current(ROOT / "docs" / "schemas" / f"run-{name}.json", schema)


def test_a_run_fits_its_schemas(suite, out):
    run_suite(suite, output=out, trials=1)
    jsonschema.validate(json.loads((out / "run.json").read_text()), info_format().json_schema())
    for line in lines(out):
        jsonschema.validate(line, trial_format().json_schema())


def test_the_reader_gives_one_record_a_trial_and_counts_what_the_others_cost(suite, out):
    run_suite(suite, "abstain", output=out, trials=2, tasks=COMEDY)
    first, second = lines(out)

    def errored(record, error, cost):
        return record | {"score": None, "error": error, "usage": {"agent": {"cost": cost}}}

    rewrite_lines(
        out, [errored(first, "a", 1.0), errored(second, "b", 2.0), errored(second, "c", 4.0), first]
    )
    run = read_run(out)
    assert run.superseded_usage()["agent"].cost == 3.0
    assert [(trial.trial, trial.error) for trial in run.trials()] == [(0, None), (1, "c")]


@pytest.mark.parametrize(("cut", "kept"), [(1, 5), (2, 4), (200, 4)])
def test_a_torn_last_line_is_ignored_and_then_mended(suite, out, cut, kept):
    run_suite(suite, output=out, trials=2)
    whole = outcomes(out)
    file = out / "trials.jsonl"
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:5])[:-cut])
    assert len(list(read_run(out).trials())) == kept
    run_suite(suite, output=out, trials=2)
    assert scored_jobs(out) == every_job(suite.task_ids, 2)
    assert outcomes(out) == whole


@pytest.mark.parametrize(
    "damage",
    [
        lambda records: "{",
        lambda records: records[0],
        lambda records: records[1] | {"trial": 7},
        lambda records: records[1] | {"task_id": "other"},
        lambda records: records[1] | {"surprise": 1},
        lambda records: records[1] | {"seconds": float("nan")},
        lambda records: records[1] | {"usage": {"agent": {"cost": -3.0}}},
        lambda records: records[1] | {"score": {"reward": 5, "right_decision": True}},
    ],
)
def test_other_damage_is_an_error_that_names_the_line(suite, out, damage):
    run_suite(suite, "abstain", output=out, trials=1)
    records = lines(out)
    rewrite_lines(out, [records[0], damage(records), records[2]])
    before = contents(out)
    with pytest.raises(TaurecError, match=r"trials\.jsonl:2: "):
        list(read_run(out).trials())
    with pytest.raises(TaurecError, match=r"trials\.jsonl:2: "):
        run_suite(suite, "abstain", output=out, trials=2)
    assert contents(out) == before


def test_lines_that_end_in_cr_alone_are_not_taken_for_one_torn_line(suite, out):
    run_suite(suite, "abstain", output=out, trials=1)
    file = out / "trials.jsonl"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r"))
    before = contents(out)
    with pytest.raises(TaurecError, match=r"trials\.jsonl:1: "):
        run_suite(suite, "abstain", output=out, trials=1)
    assert contents(out) == before


def test_a_damaged_event_is_judged_as_one_of_its_own_type(suite, out):
    run_suite(suite, "abstain", output=out, trials=1)
    records = lines(out)
    records[0]["trace"]["events"][0]["verdict"] = "delighted"
    rewrite_lines(out, records)
    with pytest.raises(TaurecError, match=r"events\.0\.UserMessage\.verdict"):
        list(read_run(out).trials())


def test_a_newer_format_is_refused(suite, out):
    run_suite(suite, "abstain", output=out, trials=1)
    rewrite_info(out, format_version=3, novelty=True)
    with pytest.raises(TaurecError, match=r"format version 3.*upgrade"):
        read_run(out)


@pytest.mark.parametrize("name", ["notes.txt", "run.json", "trials.jsonl", "bundle/notes.txt"])
def test_other_content_is_never_touched(suite, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("{}")
    for target in (out, out / name):
        with pytest.raises(UsageError, match="not a run"):
            run_suite(suite, output=target)
    assert contents(out) == {out / name: b"{}"}


@pytest.mark.parametrize("stage", ["before run.json", "before the bundle"])
def test_a_kill_during_creation_leaves_a_folder_that_resumes(suite, out, tmp_path, stage):
    out.mkdir()
    (out / ".run.lock").touch()
    (out / ".run.json.0123456789ab.tmp").write_text('{"format_')
    if stage == "before the bundle":
        run_suite(suite, "abstain", output=tmp_path / "other", trials=1)
        (tmp_path / "other" / "run.json").rename(out / "run.json")
    run = run_suite(suite, "abstain", output=out, trials=1)
    assert scored_jobs(out) == every_job(run.suite.task_ids, 1)


def test_a_run_grows_and_never_shrinks(suite, out, tmp_path):
    run_suite(suite, output=out, trials=1, tasks="*horror")
    run_suite(suite, output=out, trials=3, concurrency=1)
    run = run_suite(suite, output=out, trials=2, tasks=COMEDY)
    assert (run.info.settings.trials, list(run.info.settings.tasks)) == (3, suite.task_ids)
    assert scored_jobs(out) == every_job(suite.task_ids, 3)
    assert outcomes(out) == outcomes(run_suite(suite, output=tmp_path / "whole", trials=3).path)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"agent": "openai/other"}, "the agent was `openai/mock`, and is now `openai/other`"),
        ({"seed": 1}, "the seed was `0`, and is now `1`"),
        ({"name": "v2"}, "the name was `v1`, and is now `v2`"),
        ({"user": "openai/mock"}, "the user was `rules`"),
        ({"temperature": 0.0}, "the agent's temperature was not set, and is now `0.0`"),
        ({"prompt": "Be brief."}, "the agent's prompt is not the same"),
    ],
)
def test_a_changed_resume_is_refused_naming_the_change(suite, out, server, change, named):
    def run(agent="openai/mock", user="rules", seed=0, name="v1", trials=2, **options):
        run_suite(
            suite,
            agent,
            output=out,
            user=user,
            seed=seed,
            name=name,
            trials=trials,
            agent_options=ModelOptions(server.url, **options),
            user_options=None if user == "rules" else ModelOptions(server.url),
        )

    run(trials=1)
    before = contents(out)
    with pytest.raises(UsageError, match=re.escape(named)):
        run(**change)
    assert contents(out) == before


def test_a_resume_on_other_behaviour_is_refused(suite, out):
    run_suite(suite, "abstain", output=out, trials=1)
    rewrite_info(out, behaviour_version=0)
    with pytest.raises(UsageError, match="version of taurec's user and tools was `0`"):
        run_suite(suite, "abstain", output=out)


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("suite.tau", "runtime <= 100", "runtime <= 99", "task `marker_comedy` was edited"),
        ("suite.tau", "marker_horror", "scary", "task `scary` was added"),
        ("tau_rec_policies.tau", "Commit to", "Stick to", "`single_recommendation` was edited"),
        ("base.tau", '"how long"', '"duration"', "the domain was edited"),
        ("movies.json", "Winter Ledger", "Summer Ledger", "the catalog was edited"),
    ],
)
def test_a_resume_of_an_edited_suite_is_refused(out, tmp_path, file, old, new, named):
    sources = {
        name: (CASES / name).read_text(encoding="utf-8")
        for name in ("base.tau", "tau_rec_policies.tau", "movies.json")
    }
    sources["suite.tau"] = SOURCE.replace(CASES.as_posix(), ".")
    for name, source in sources.items():
        (tmp_path / name).write_text(source, encoding="utf-8")
    run_suite(tmp_path / "suite.tau", "abstain", output=out, trials=1)
    (tmp_path / file).write_text(sources[file].replace(old, new), encoding="utf-8")
    with pytest.raises(UsageError, match=named):
        run_suite(tmp_path / "suite.tau", "abstain", output=out)
    run_suite(out / "bundle", "abstain", output=out)
    assert len(scored_jobs(out)) == 12


def test_a_second_writer_is_refused(suite, out):
    refusals = []

    def intruding(briefing):
        try:
            run_suite(suite, intruding, output=out, trials=1, tasks=COMEDY)
        except UsageError as error:
            refusals.append(str(error))
        return picks_m01(briefing)

    run_suite(suite, intruding, output=out, trials=1, tasks=COMEDY)
    assert len(refusals) == 1 and "another process is writing" in refusals[0]
    assert scored_jobs(out) == [(COMEDY, 0)]


def test_no_key_is_stored_or_logged(suite, out, monkeypatch, caplog):
    monkeypatch.setenv("MY_SERVICE_TOKEN", "hunter2-hunter2")

    def leaking(_briefing):
        raise Outage("denied hunter2-hunter2 at https://me:pw@host.invalid/v1?key=hunter3")

    run_suite(suite, leaking, output=out, trials=1)
    assert lines(out)[0]["error"] == "denied *** at https://***@host.invalid/v1?key=***"
    assert "denied" in caplog.text and "hunter" not in caplog.text


@pytest.mark.parametrize(
    "secret",
    [
        "Bearer hunter2hunter2",
        "sk-proj-hunter2hunter2",
        "http://h.invalid/hunter2hunter2hunter2/v1",
    ],
)
def test_what_looks_like_a_key_is_hidden(secret):
    assert "hunter" not in redact(f"refused: {secret}")
