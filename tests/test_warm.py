"""A forked command cannot be told from one in a new interpreter."""

import subprocess
import sys

import pytest

from tests import warm

ECHO = """
import atexit, os, sys
atexit.register(print, "at exit")
print(sys.argv, sys.path[0], os.getcwd(), sorted(os.environ.items()), sys.stdin.read())
print("é", file=sys.stderr)
"""


@pytest.mark.parametrize("ending", ["", "sys.exit(3)", "sys.exit('no')", "os.kill(os.getpid(), 9)"])
def test_it_sees_and_gives_the_same(tmp_path, monkeypatch, ending):
    (tmp_path / "echo.py").write_text(ECHO + ending, encoding="utf-8")
    forked = warm.python()
    monkeypatch.setenv("ADDED", "later")
    monkeypatch.delenv("PATH")

    def run(*python):
        command = [*python, "-m", "echo", "a b"]
        done = subprocess.run(command, cwd=tmp_path, input=b"typed", capture_output=True)
        return done.returncode, done.stdout, done.stderr

    assert run(*forked) == run(sys.executable)


def test_killing_it_ends_the_command(tmp_path):
    (tmp_path / "stuck.py").write_text("import time\nprint(flush=True)\ntime.sleep(1000)")
    command = [*warm.python(), tmp_path / "stuck.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
        assert process.communicate(timeout=60)[0] == b""


def test_a_variable_that_python_reads_at_its_start_gets_a_new_interpreter(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "4242")
    assert warm.python() == [sys.executable]
