"""The command line: it reads arguments, calls the library and prints."""

import os
import sys

from taurec_dsl.model.errors import TaurecError
from taurec_dsl.model.text import printable


def main() -> None:
    from taurec_dsl.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        # A title that the terminal's encoding lacks must not end the command.
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        app(prog_name="taurec")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except TaurecError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}", 2)


def _fail(message: str, status: int) -> None:
    print(f"error: {printable(message)}", file=sys.stderr)
    sys.exit(status)
