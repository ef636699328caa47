import json

import pytest

from taurec_dsl.core.bundle import write_bundle
from taurec_dsl.core.errors import UsageError
from taurec_dsl.report.saving import refuse_overwrite
from tests.report.stored import TASKS, winning, write_counts, write_run
from tests.support import taurec

WINS = {"plain": 4, "asked": 2, "secret": 0}


@pytest.mark.parametrize("format", ["text", "json", "markdown", "html"])
def test_an_incomplete_run_is_reported_and_exits_with_1(tmp_path, suite, format):
    run = write_run(tmp_path / "run", suite, winning(suite, WINS)[1:])
    result = taurec("report", run, "--format", format, env={"PYTHONIOENCODING": "ascii"})
    assert result.returncode == 1
    assert "careful is incomplete: 11 of 12 trials scored, 1 missing." in result.stdout
    assert ("×" in result.stdout) == (format in ("markdown", "html"))


def test_the_suffix_of_the_file_chooses_the_format(tmp_path, suite):
    run = write_run(tmp_path / "run", suite, winning(suite, WINS))
    (run / "report.json").write_text("an earlier report")
    result = taurec("report", run, "-o", run / "report.json")
    assert (result.returncode, result.stdout) == (0, "")
    assert json.loads((run / "report.json").read_text())["runs"][0]["pass"]["1"]["value"] == 0.5


@pytest.mark.parametrize("target", ["counts.json", "suite.tau", "items.csv", "domain.tau"])
def test_no_input_is_overwritten(tmp_path, target):
    (tmp_path / "items.csv").write_text("id,title,size\na,Ash,1\nb,Birch,2\n")
    (tmp_path / "domain.tau").write_text('domain trees {\n catalog "items.csv"\n}\n')
    (tmp_path / "suite.tau").write_text('include "domain.tau"\ntask t {\n volunteer size > 1\n}\n')
    write_counts(tmp_path / "counts.json", {"t": 1})
    before = (tmp_path / target).read_bytes()
    result = taurec("report", "counts.json", "--suite", "suite.tau", "-o", target, cwd=tmp_path)
    assert result.returncode == 2
    assert "is an input of this report" in result.stderr
    assert (tmp_path / target).read_bytes() == before


def test_no_file_of_any_run_is_overwritten(tmp_path, suite):
    run = write_run(tmp_path / "run", suite, [])
    (tmp_path / "link").symlink_to(run / "trials.jsonl")
    for file in [*run.rglob("*"), run, run / "bundle" / "new.html", tmp_path / "link"]:
        with pytest.raises(UsageError):
            refuse_overwrite(file, [])


def test_a_suite_labels_tau_recs_results(tmp_path, write_suite):
    counts = write_counts(tmp_path / "counts.json", WINS)
    result = taurec("report", counts, "--suite", write_suite(TASKS), "--format", "json")
    mixed = json.loads(result.stdout)["runs"][0]["by"]["reveal_difficulty"]["mixed"]
    assert (result.returncode, mixed["tasks"], mixed["pass"]["1"]["value"]) == (0, 1, 0.5)


def test_a_report_may_go_beside_the_files_of_a_bundle(tmp_path, suite):
    run, bundle = write_run(tmp_path / "run", suite, []), tmp_path / "bundle"
    write_bundle(suite, bundle)
    with pytest.raises(UsageError, match="a file of a bundle"):
        refuse_overwrite(bundle / "domain.json", [])
    taurec("report", run, "-o", bundle / "README.md")
    assert (bundle / "README.md").read_text(encoding="utf-8").startswith("# careful")
