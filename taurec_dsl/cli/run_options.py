"""The options that `run` and `serve` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taurec_dsl.model.errors import UsageError

if TYPE_CHECKING:
    from taurec_dsl.runner.llm.options import ModelOptions

User = Annotated[str, typer.Option("--user", metavar="U", help="rules, or provider/model.")]
Trials = Annotated[int, typer.Option("--trials", metavar="N", help="Trials of each task.")]
Tasks = Annotated[
    list[str] | None,
    typer.Option("--tasks", metavar="GLOB", help="Only these tasks. May be repeated."),
]
Seed = Annotated[int, typer.Option("--seed", metavar="S", help="Seeds every random choice.")]
Name = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="What reports call the run.")
]
UserBaseUrl = Annotated[
    str | None, typer.Option("--user-base-url", metavar="URL", help="The user's model server.")
]
UserTemperature = Annotated[
    float | None, typer.Option("--user-temperature", metavar="T", help="For the user's model.")
]
UserReasoningEffort = Annotated[
    str | None,
    typer.Option("--user-reasoning-effort", metavar="LEVEL", help="For the user's model."),
]
UserPrompt = Annotated[
    Path | None,
    typer.Option("--user-prompt", metavar="FILE", help="A Jinja2 template for the user's model."),
]
RequestTimeout = Annotated[
    float,
    typer.Option("--request-timeout", metavar="SECONDS", help="For each request to a model."),
]


def model_options(
    base_url: str | None,
    temperature: float | None,
    reasoning_effort: str | None,
    prompt: Path | None,
    request_timeout: float,
) -> "ModelOptions":
    from taurec_dsl.runner.llm.options import ModelOptions

    try:
        template = prompt.read_text(encoding="utf-8-sig") if prompt else None
    except UnicodeError:
        raise UsageError(f"cannot read the prompt in {prompt}: save it as UTF-8") from None
    return ModelOptions(base_url, temperature, reasoning_effort, template, request_timeout)
