"""Times taurec's commands as whole processes, beside two baselines or the first release.

    python -m benchmarks [small] [large] [editor] [bundle] [wishes] [huge] [runs] [models]

`small` uses τ-Rec's tasks if TAUREC_TEST_DATA is set, and else the shipped movies.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import synthetic
from benchmarks.timing import RELEASE, ROOT, first_release, median_of, time_module

taurec = partial(time_module, "taurec_dsl")


def row(work, timing, remark=""):
    print(
        f"| {work} | {timing.seconds:.2f} s | {timing.megabytes:,.0f} MB | {remark} |", flush=True
    )


def sixty_tasks(scratch):
    if not (data := os.environ.get("TAUREC_TEST_DATA")):
        return ROOT / "tasks_src" / "movies", "the shipped movies"
    if not (scratch / "real").exists():
        taurec("import", Path(data).resolve() / "tau-rec", "-o", scratch / "real")
    return scratch / "real", "τ-Rec's 60 tasks"


def invented(scratch, tasks, items):
    """Written by another process, because a child's peak memory starts from its parent's."""
    folder = scratch / f"{tasks}x{items}"
    if not folder.exists():
        time_module("benchmarks.synthetic", folder, tasks, items)
    return folder


def small(scratch):
    suite, name = sixty_tasks(scratch)
    row("`--help`", median_of(9, lambda: taurec("--help")))
    row(f"`check`, {name}, empty cache", median_of(9, lambda: taurec("check", suite)))
    row(f"`check`, {name}", median_of(9, lambda: taurec("check", suite, cache=scratch / "cache")))


def large(scratch):
    suite, cache, edits = invented(scratch, 1_000, 100_000), scratch / "cache", count(200)
    check = partial(taurec, "check", suite, "--format", "json")

    def check_after_edit():
        tasks = suite / "tasks.tau"
        edited = re.sub(r"runtime <= \d+", f"runtime <= {next(edits)}", tasks.read_text(), count=1)
        tasks.write_text(edited)
        return check(cache=cache)

    scan, query = (time_module("benchmarks.baselines", way, suite) for way in ("scan", "duckdb"))
    row("row-by-row scan, 1,000 tasks × 100,000 items", scan, "answers only")
    row("one DuckDB query a task", query, "answers only")
    answers = [task["answers"] for task in json.loads(check().output)["tasks"]]
    if not answers == json.loads(scan.output) == json.loads(query.output):
        sys.exit("`check` and the baselines disagree about the answers")
    for with_filter, variant in ((False, ", without `filter_catalog`"), (True, "")):
        synthetic.write_domain(suite, with_filter)
        check(cache=cache)
        for work, measure in (
            ("empty cache", check),
            ("after editing one bound", check_after_edit),
        ):
            timing = median_of(5, measure)
            row(
                f"`check`, {work}{variant}",
                timing,
                f"{scan.seconds / timing.seconds:.0f} × the scan",
            )
    bare = scratch / "bare"
    bare.mkdir()
    (bare / "suite.tau").write_text(
        f'include "{suite}/domain.tau"\ninclude "{suite}/policies.tau"\n'
    )
    generate = taurec("generate", bare, "--count", 1000, "-o", bare / "new.tau", cache=cache)
    row("`generate`, 1,000 tasks with no wishes or limits", generate)


def editor(scratch):
    from benchmarks.editor import edit_latency

    suite = scratch / "edited"
    shutil.copytree(invented(scratch, 1_000, 100_000), suite)
    synthetic.add_shared_bounds(suite)
    for kind in ("task", "policy", "define"):
        (median, worst), (old, _) = (
            edit_latency(suite, kind, code) for code in (ROOT, first_release(scratch))
        )
        remark = f"worst {worst:.3f} s; {RELEASE} {old:.3f} s"
        print(f"| language server, after an edit to a {kind} | {median:.3f} s | | {remark} |")


def beside_release(scratch, work, measure, rounds=3):
    """Times `measure(taurec, name)` for each code in turn, so that both meet the same load."""
    codes = {"new": ROOT, "old": first_release(scratch)}
    timings = {name: [] for name in codes}
    for _ in range(rounds):
        for name, code in codes.items():
            timings[name].append(measure(partial(taurec, cache=scratch / name, code=code), name))
    new, old = (sorted(timings[name])[rounds // 2] for name in codes)
    remark = f"{RELEASE}: {old.seconds:.2f} s, {old.megabytes:,.0f} MB"
    row(work, new, f"{old.seconds / new.seconds:.1f} × as fast as {remark}")
    return new


def megabytes_on_disk(folders):
    files = (path.stat() for folder in folders for path in folder.rglob("*") if path.is_file())
    return sum({file.st_ino: file.st_size for file in files}.values()) / 1e6


def bundle(scratch):
    compiled, played = scratch / "bundle", {"new": [], "old": []}
    row("`compile`", taurec("compile", invented(scratch, 1_000, 100_000), "-o", compiled))

    def one_trial(taurec, name):
        played[name].append(run := scratch / f"{name}-runs" / str(len(played[name])))
        return taurec("run", compiled, "--tasks", "task_1", "--trials", 1, "-o", run)

    beside_release(scratch, "one trial from its bundle, empty cache", one_trial, 1)
    beside_release(scratch, "one trial from a bundle that has been run before", one_trial, 9)
    for work, most in (("`report` of that run", 1), ("`report` of ten such runs", 10)):
        beside_release(scratch, work, lambda t, name, most=most: t("report", *played[name][:most]))
    new, old = (megabytes_on_disk(r[:2]) - megabytes_on_disk(r[:1]) for r in played.values())
    print(f"| disk for a second run | | | {new:.1f} MB; {RELEASE} {old:.1f} MB |")


def wishes(scratch):
    catalog, suite = invented(scratch, 1_000, 100_000) / "movies.jsonl", scratch / "wishes"
    timed = partial(taurec, cache=scratch / "cache")
    row("`init`, 100,000 items", timed("init", suite, "--catalog", catalog))
    generate = timed("generate", suite, "--count", 1000, "-o", suite / "new.tau")
    row("`generate`, 1,000 fair and earned tasks", generate, generate.output.splitlines()[1])


def huge(scratch):
    base = median_of(3, lambda: taurec("check", invented(scratch, 1_000, 100_000)))
    timing = taurec("check", invented(scratch, 10_000, 1_000_000))
    ratio = f"{timing.seconds / base.seconds:.1f} × the time at a tenth of each"
    row("`check`, 10,000 tasks × 1,000,000 items, empty cache", timing, ratio)


def runs(scratch):
    def play(taurec, _=None, suite="movies", each=100):
        with tempfile.TemporaryDirectory() as run:
            return taurec("run", ROOT / "compiled" / suite, "--trials", each, "-o", run)

    timing = beside_release(scratch, "`run` with `careful` on `movies`, 6,000 trials", play)
    print(f"| the same | | | {6_000 / timing.seconds:,.0f} trials a second |")
    for suite, tasks, each in (("movies", 60, 1_667), ("stays", 107, 20)):
        timing = play(taurec, suite=suite, each=each)
        rate = f"{tasks * each / timing.seconds:,.0f} trials a second"
        row(f"`run` with `careful` on `{suite}`, {tasks * each:,} trials", timing, rate)


def models(scratch):
    print(f"| one model call | | | {time_module('benchmarks.model_calls').output.strip()} |")


def main():
    parts = {
        part.__name__: part for part in (small, large, editor, bundle, wishes, huge, runs, models)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    print("| Work | Time | Peak memory | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in chosen:
            parts[name](Path(scratch))


main()
