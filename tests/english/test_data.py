"""Words about any one kind of item are data, and the code names none."""

import ast
import re

from taurec_dsl import load_suite
from taurec_dsl.authoring.init.starting import start_suite
from tests.support import ROOT

PACKAGE = ROOT / "taurec_dsl"
# The language has these words for its own ends, or English has.
OURS = {"id", "title", "name", "description", "rating", "price"}
OURS |= {"city", "confirm", "kind", "noise", "size", "steps"}
OTHERS = {"movie", "film", "restaurant", "allergen", "allergies", "budget", "votes"}


def texts_in(path):
    """A module's string literals, but for its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (n for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_no_module_names_a_domains_field_or_policy(tmp_path):
    start_suite(tmp_path / "sample")
    worlds = [load_suite(p).world for p in (*(ROOT / "compiled").iterdir(), tmp_path / "sample")]
    names = {name for world in worlds for name in (*world.domain.field, *world.policies)}
    named = re.compile(rf"\b(?:{'|'.join((names | OTHERS) - OURS)})s?\b")
    modules = [path for path in PACKAGE.rglob("*.py") if path.parent.name != "tau_rec"]
    found = {(p.name, word) for p in modules for t in texts_in(p) for word in named.findall(t)}
    assert found == set()
