import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from tests import warm

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "data" / "cases"
TAUREC = [sys.executable, "-m", "taurec_dsl"]
# What most commands import. The rest would make each fork, and each exit, slower.
_PARTS = """cli.* core.* english.* env.* report.* tau_rec.* runs.agents.* runs.driver api
language.analysis authoring.audit authoring.fix"""
COMMON = [f"taurec_dsl.{part}" for part in _PARTS.split()]
MODELS = ("taurec_dsl.runs.models.*",)


def warm_taurec(imports=()):
    """As `TAUREC`, but forked from a process that has the common imports, and these."""
    return [*warm.python(*COMMON, *imports), *TAUREC[1:]]


def taurec(*arguments, env=None, fresh=False, imports=(), **options):
    """Run the real command line in a process of its own.

    Only a `fresh` one has a hash seed of its own, and shows that a command imports what it needs.
    It is also fresh with a variable or an option that a fork would not obey.
    """
    fresh = fresh or options.keys() - {"cwd", "input"} or warm.settings(env or {})
    result = subprocess.run(
        [*(TAUREC if fresh else warm_taurec(imports)), *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        timeout=300,
        **options,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def with_domain(suite, **changes):
    """The suite with other values in its domain."""
    world = replace(suite.world, domain=replace(suite.world.domain, **changes))
    return replace(suite, world=world)


def assert_current(path, text):
    """The file holds `text`. `make refresh` rewrites it instead."""
    if os.environ.get("TAUREC_REFRESH"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    assert path.read_text(encoding="utf-8") == text, f"{path} is stale: run `make refresh`"
