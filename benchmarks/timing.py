"""The wall time and peak memory of a whole process, of this code or of the first release."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
RELEASE = "81cf75b"


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def first_release(scratch):
    """A folder with that commit's code, which a process imports if it starts there."""
    if not (folder := scratch / RELEASE).exists():
        archive = scratch / f"{RELEASE}.zip"
        subprocess.check_call(["git", "archive", RELEASE, "-o", archive], cwd=ROOT)
        shutil.unpack_archive(archive, folder)
        subprocess.check_call([sys.executable, "-m", "compileall", "-q", folder / "taurec_dsl"])
    return folder


def time_module(module, *arguments, cache=None, code=ROOT):
    """Without a `cache` folder, the process starts with an empty one."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as output:
        environment = {**os.environ, "TAUREC_CACHE_DIR": str(cache or empty)}
        command = [sys.executable, "-m", module, *map(str, arguments)]
        began = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=subprocess.PIPE, env=environment, cwd=code
        )
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{errors.decode()}{output.read()[:2000]}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Timing(seconds, usage.ru_maxrss * unit / 1e6, output.read())


def median_of(rounds, measure):
    return sorted(measure() for _ in range(rounds))[rounds // 2]
