"""The runner is light: it loads nothing that only authors need."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

MOST_LINES = 9_400
PROGRAM = """
import atexit, sys
from pathlib import Path

@atexit.register
def list_modules():
    files = (f"{{n}} {{getattr(m, '__file__', '')}}" for n, m in list(sys.modules.items()))
    Path("modules.txt").write_text("\\n".join(files), encoding="utf-8")

bundle = {bundle!r}
{way}
"""
COMMAND = """
from taurec_dsl.cli import main
sys.argv[1:] = ["run", bundle, "--trials", "1", *{}]
main()
"""
API = """
from taurec_dsl import report_runs, run_suite
report_runs(run_suite(bundle, trials=1))
"""
WAYS = {
    "command": COMMAND.format([]),
    "json": COMMAND.format(["--format", "json"]),
    "own agent": COMMAND.format(["--agent", "talker:make"]),
    "api": API,
}


@pytest.mark.parametrize("way", WAYS)
def test_running_a_bundle_loads_no_compiler(way, tmp_path):
    (tmp_path / "talker.py").write_text("make = lambda briefing: lambda observation: 'How long?'")
    program = PROGRAM.format(bundle=str(ROOT / "compiled" / "movies"), way=WAYS[way])
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    listed = (tmp_path / "modules.txt").read_text(encoding="utf-8").splitlines()
    modules = dict(line.split(" ", 1) for line in listed)
    assert "taurec_dsl.runs.driver" in modules
    assert not {"lark", "chardet", "taurec_dsl.language", "taurec_dsl.tau_rec"} & modules.keys()
    ours = [Path(file) for name, file in modules.items() if name.startswith("taurec_dsl")]
    assert sum(file.read_bytes().count(b"\n") for file in ours) <= MOST_LINES
