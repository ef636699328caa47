from typing import Annotated

import typer


def command(
    stdio: Annotated[
        bool, typer.Option("--stdio", help="The only way; editors often pass it.")
    ] = False,
) -> None:
    """Serve an editor over the Language Server Protocol, on standard input and output."""
    try:
        from taurec_dsl.servers.lsp.server import serve
    except ModuleNotFoundError as error:
        from taurec_dsl.runner.extras import missing_extra

        raise missing_extra("`taurec lsp`", "lsp", error) from None
    serve()
