from typing import Annotated

import typer

from taurec_dsl.cli.output import show


def command(
    code: Annotated[
        str | None, typer.Argument(metavar="CODE", help="Without one, all are listed.")
    ] = None,
) -> None:
    """Explain a diagnostic, with a bad and a good example."""
    from taurec_dsl.lint.manual import rule_list, rule_page

    show(rule_list() if code is None else rule_page(code))
