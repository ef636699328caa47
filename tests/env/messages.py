"""How well the rules read labelled messages: python -m tests.env.messages FILE… [--errors]

See tests/data/messages/README.md before looking at a set's errors.
"""

import json
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from taurec_dsl import load_suite
from taurec_dsl.core.task import Persona
from taurec_dsl.env.user.simulator import RuleUser
from taurec_dsl.env.user.topics import topics_of
from tests.env.support import BASE, task_of
from tests.support import ROOT

DATA = ROOT / "tests" / "data" / "messages"


@cache
def _world_and_task(suite, task_id, folder):
    if suite == "base.tau":
        return task_of("volunteer rating > 0", BASE)
    if suite.endswith(".csv"):
        domain = (folder / suite).with_suffix(".tau").resolve().as_posix()
        return task_of('volunteer id != "none"', f'include "{domain}"')
    loaded = load_suite(ROOT / "compiled" / suite)
    plain = replace(loaded.tasks[0], persona=Persona())
    return loaded.world, loaded.task(task_id) if task_id else plain


def misreadings(path):
    """Each message that is misread in any way, with what was expected and what was read."""
    for example in examples(path):
        world, task = _world_and_task(example["suite"], example.get("task"), path.parent)
        shown = dict.fromkeys(map(world.catalog.row_of, example["shown"]))
        reading = RuleUser(world, task).read(example["text"], shown)
        topics = topics_of(world)
        asks = topics.with_kin(tuple(map(topics.of, example["asks"])))
        offers = set(map(world.catalog.id_of, reading.offers))
        expected = {*asks, *["open"] * example["open"]}, set(example["offers"])
        found = {*reading.topics, *["open"] * reading.open}, offers
        if found != expected:
            yield example, expected, found


def examples(path):
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


if __name__ == "__main__":
    for path in (Path(name) for name in sys.argv[1:] if name != "--errors"):
        wrong = list(misreadings(path))
        for example, expected, found in wrong if "--errors" in sys.argv else ():
            labels, read = ({*asks, *offers} for asks, offers in (expected, found))
            print(repr(example["text"]))
            print(f"  missed {sorted(labels - read)}, added {sorted(read - labels)}")
        questions, offers = (sum(e[part] != f[part] for _, e, f in wrong) for part in (0, 1))
        total = len(examples(path))
        print(f"{path}: {len(wrong)} of {total} misread; {questions} questions, {offers} offers")
