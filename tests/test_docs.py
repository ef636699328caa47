import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from taurec_dsl.language.analysis import analyze
from tests.support import CASES, ROOT, taurec

README = ROOT / "README.md"
PAGES = [page for at in ("", "docs/", "tasks_src/*/") for page in sorted(ROOT.glob(f"{at}*.md"))]
FENCE = re.compile(r"^```(\w*) ?(\w*)\n(.*?)^```", re.S | re.M)
EXAMPLES = {
    f"{page.stem}-{number}": (source, mark == "bad")
    for page in PAGES
    # These have tests that compile their examples in the right surroundings.
    if page != README and page.name not in ("tutorial.md", "fair-tasks.md", "rules.md")
    for number, (kind, mark, source) in enumerate(FENCE.findall(page.read_text(encoding="utf-8")))
    if kind == "tau"
}
EXAMPLES["rules-0"] = (FENCE.search((ROOT / "docs/rules.md").read_text(encoding="utf-8"))[3], False)


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_tau_example_compiles(name, tmp_path):
    source, is_bad = EXAMPLES[name]
    for file in ("movies.json", "base.tau", "tau_rec_policies.tau"):
        shutil.copy(CASES / file, tmp_path)
    (tmp_path / "films.csv").write_text("sku,Release Date,runtime,genres\na,01/02/2024,90,x|y\n")
    if not re.search("^domain ", source, re.M):
        source += 'include "base.tau"\n'
    if not re.search("^task ", source, re.M):
        source += "task any { volunteer runtime > 0 }\n"
    (tmp_path / "example.tau").write_text(source, encoding="utf-8")
    assert bool(analyze(tmp_path / "example.tau").errors) == is_bad


def test_the_readme_shows_the_proof_of_its_task(tmp_path):
    (_, _, task), (_, _, proof), *_ = FENCE.findall(README.read_text(encoding="utf-8"))
    for file in ("domain.tau", "policies.tau", "stays.csv"):
        shutil.copy(ROOT / "tasks_src" / "stays" / file, tmp_path)
    (tmp_path / "task.tau").write_text(task, encoding="utf-8")
    result = taurec("explain", tmp_path, task.split()[1])
    assert result.returncode == 0, result.stdout
    assert set(proof.splitlines()) <= set(result.stdout.splitlines())


def follow(page, folder, file_of):
    """Do what a page says, check what it shows, and count its commands."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    printed, commands = "", 0
    for kind, _, text in FENCE.findall((ROOT / "docs" / page).read_text(encoding="utf-8")):
        if kind == "tau":
            (folder / file_of(text)).write_text(text, encoding="utf-8")
        elif kind == "sh":
            result = subprocess.run(
                ["sh", "-ec", text],
                cwd=folder,
                env={**os.environ, "PATH": path},
                capture_output=True,
                encoding="utf-8",
            )
            assert result.returncode == ("# exits with 1" in text), result.stderr
            printed, commands = result.stdout + result.stderr, commands + 1
        else:
            assert text in (printed if kind == "text" else (folder / "trails.csv").read_text())
    return commands


def test_the_example_of_a_fair_task_does_what_it_shows(tmp_path):
    (tmp_path / "cabins").mkdir()
    shutil.copy(ROOT / "tests" / "data" / "earned" / "cabins.csv", tmp_path / "cabins")
    assert follow("fair-tasks.md", tmp_path, lambda text: f"cabins/{text.split()[1]}") == 3


def test_the_tutorial_does_what_it_shows(tmp_path):
    shutil.copy(ROOT / "docs" / "trails.csv", tmp_path)
    assert follow("tutorial.md", tmp_path, lambda _: "walks/mine.tau") == 9
    assert (tmp_path / "report.html").stat().st_size


def anchors(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
