"""Many commands in one process that has little memory and CPU time, so that a runaway dies."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest

from tests.support import ROOT

needs_caps = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces both caps")


class Outcome(NamedTuple):
    status: int
    output: str
    """Standard output and standard error together."""


def run_capped(commands, folder, seconds=30, megabytes=800, typed=""):
    """The outcome of each command, by the same key. The caps are for all of them together."""
    words = [list(map(str, command)) for command in commands.values()]
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    # The keys and addresses of the person who runs the tests must not reach them.
    env = {k: v for k, v in os.environ.items() if not k.endswith(("_API_KEY", "_BASE_URL"))}
    result = subprocess.run(
        [sys.executable, "-m", __name__],
        input=json.dumps([words, seconds, megabytes, typed]),
        cwd=folder,
        # Each thread's stack and buffers would count, and their number depends on the machine.
        env={**env, "PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    outcomes = [Outcome(*json.loads(line)) for line in result.stdout.splitlines()]
    assert result.returncode == 0, f"in {list(commands)[len(outcomes) :][:1]}: {result.stderr}"
    return dict(zip(commands, outcomes, strict=True))


def _main():
    import resource

    from taurec_dsl.cli import main

    commands, seconds, megabytes, typed = json.load(sys.stdin)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
    for sys.argv[1:] in commands:
        stream, status = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), 0
        sys.stdin = io.TextIOWrapper(io.BytesIO(typed.encode()))
        try:
            with redirect_stdout(stream), redirect_stderr(stream):
                main()
        except SystemExit as stop:
            status = stop.code
        print(json.dumps([status, stream.buffer.getvalue().decode()]), flush=True)


if __name__ == "__main__":
    _main()
