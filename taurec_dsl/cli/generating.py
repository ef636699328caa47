"""The commands that write sources: `init` and `generate`."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli.options import SourcesArgument
from taurec_dsl.cli.output import note, show
from taurec_dsl.core.errors import TaurecError
from taurec_dsl.english.prose import counted, join_words


def init_command(
    target: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the new suite.")],
    catalog: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your items. Without it, a few are invented."),
    ] = None,
    noun: Annotated[
        str | None,
        typer.Option(metavar="WORD", help="What one item is called; guessed from the file's name."),
    ] = None,
    key: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that identifies an item.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Write to a folder with content.")] = False,
    lines: Annotated[
        list[str] | None,
        typer.Option(
            "--line",
            metavar="LINE",
            help="A line for the domain, such as 'only price > 0'. May be repeated.",
        ),
    ] = None,
) -> None:
    """Start a suite: a catalog's domain and wishes for editing, policies and example tasks."""
    from taurec_dsl.authoring.init.starting import start_suite

    started = start_suite(target, catalog, noun, key, force, lines or ())
    for text in started.notes:
        note(f"note: {text}")
    suite, more = shlex.quote(str(target)), shlex.quote(str(target / "generated.tau"))
    show(f"started a suite in {target}")
    width = max(map(len, started.files))
    for name, content in started.files.items():
        show(f"  {name:{width}}  {content}")
    show("next: read domain.tau and wishes.tau, mend what was guessed wrong, then")
    show(f"  taurec check {suite}")
    if started.can_generate:
        show(f"  taurec generate {suite} --count 60 -o {more}")
    show(f"  taurec run {suite}")
    if started.weak_guesses:
        show("weak guesses:")
    for guess in started.weak_guesses:
        show(f"  - {guess}")


def generate_command(
    suite: SourcesArgument,
    count: Annotated[int, typer.Option(metavar="N", help="How many tasks to write.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The .tau file to write.")
    ],
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same file.")] = 0,
    answers: Annotated[
        str | None,
        typer.Option(metavar="RANGE", help="How many answers a task has; 1..5 where it can."),
    ] = None,
    impossible: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of tasks that have no answer.")
    ] = 0.1,
    families: Annotated[
        bool, typer.Option("--families", help="Matched tasks that differ only in a reveal tag.")
    ] = False,
    split: Annotated[
        str | None,
        typer.Option(metavar="SHARES", help="Label the tasks, as in train=0.8,test=0.2."),
    ] = None,
    unlike: Annotated[
        list[Path] | None,
        typer.Option(metavar="SUITE", help="Repeat nothing of this suite. May be repeated."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file with content.")] = False,
) -> None:
    """Write new tasks for a suite's domain. Exits with 1 if it cannot make them all."""
    from taurec_dsl.authoring.generate.generating import generate
    from taurec_dsl.authoring.generate.plan import Request, parse_answers
    from taurec_dsl.authoring.generate.splitting import parse_splits

    wanted = None if answers is None else parse_answers(answers)
    splits = () if split is None else parse_splits(split)
    request = Request(count, seed, wanted, impossible, families, splits, tuple(unlike or ()))
    result = generate(suite, output, request, force)
    for text in result.notes:
        note(f"note: {text}")
    if tasks := result.tasks:
        near_misses = sum(task.impossible for task in tasks)
        show(f"wrote {counted(len(tasks), 'task')} to {output}, {near_misses:,} impossible")
        if splits:
            sizes = Counter(task.labels["split"] for task in tasks)
            show(join_words(f"{sizes[name]:,} in {name}" for name, _ in splits))
        if result.measured:
            show(result.measured.summary)
        step = "audit" if result.measured else "run"
        show(f"next: taurec {step} {shlex.quote(str(suite if result.inside else output))}")
    if failure := result.failure(count):
        raise TaurecError(*failure.split("\n"))
