"""Prints how well the rules read the labelled messages: python -m tests.env.questions

With `--errors` it lists the tuning set's mistakes instead. The held-out set's are never shown.
"""

import json
import sys
from functools import cache

from taurec_dsl.env.user.reader import RuleReader
from tests.env.support import task_of
from tests.support import ROOT

FACTS = {
    "movies": 'fact age = 30 called "how old", "age"',
    "restaurants": 'fact allergies = ["peanut"]; fact budget = 30; fact party_size = 4',
}


@cache
def _world_and_task(domain):
    path = ROOT / "tasks_src" / domain / "domain.tau"
    return task_of(f"{FACTS[domain]}; volunteer rating > 0", f'include "{path.as_posix()}"')


def readings(part):
    """Each message, what it asks, and what the rules take it to ask."""
    path = ROOT / "tests" / "data" / "questions" / f"{part}.jsonl"
    for example in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        reading = RuleReader(*_world_and_task(example["domain"])).read(example["text"], {})
        found = {*reading.fields, *(f"user.{fact}" for fact in reading.facts)}
        yield example["text"], set(example["asks"]), found | ({"open"} if reading.open else set())


def precision_and_recall(part):
    """Micro-averaged over labels."""
    pairs = [(asks, found) for _, asks, found in readings(part)]
    right = sum(len(asks & found) for asks, found in pairs)
    return right / sum(len(found) for _, found in pairs), right / sum(len(a) for a, _ in pairs)


if __name__ == "__main__":
    if "--errors" in sys.argv:
        for text, asks, found in readings("tuning"):
            if asks != found:
                print(f"{text!r}\n  missed {sorted(asks - found)}, added {sorted(found - asks)}")
    for part in ["tuning"] if "--errors" in sys.argv else ["tuning", "held_out"]:
        print("{}: precision {:.3f}, recall {:.3f}".format(part, *precision_and_recall(part)))
