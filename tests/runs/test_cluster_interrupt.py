import os
import signal
import subprocess
import sys

import pytest

from tests.runs.helpers import wait_until
from tests.support import ROOT, TAUREC

pytest.importorskip("distributed", reason="the extra `cluster` is not installed")

# Python imports this as it starts, so a worker waits here with nothing of ours in place yet.
SLOW_START = """
import os, sys, time

if "--multiprocessing-fork" in sys.orig_argv:
    open("starting", "w").close()
    while not os.path.exists("interrupted"):
        time.sleep(0.01)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_while_workers_start_gives_the_message_alone(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SLOW_START)
    with subprocess.Popen(
        [*TAUREC, "run", ROOT / "compiled" / "movies", "--cluster", "local:1", "-o", "run"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until((tmp_path / "starting").exists)
        finally:
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
            (tmp_path / "interrupted").touch()
        _, said = process.communicate(timeout=120)
    assert said == "Stopped before any trial was scored. To resume, run the same command again.\n"
    assert process.returncode == 130
