import json
import re

from taurec_dsl.language.syntax.grammar import grammar
from tests.support import ROOT


def matches(node):
    if isinstance(node, dict):
        yield from [node["match"]] if "match" in node else []
        node = list(node.values())
    for part in node if isinstance(node, list) else ():
        yield from matches(part)


def test_its_keywords_are_the_grammars():
    highlighter = json.loads((ROOT / "grammar" / "tau.tmLanguage.json").read_bytes())
    patterns = " ".join(matches(highlighter))
    without_escapes_and_classes = re.sub(r"\\.|\[(?:\\.|[^]])*]", " ", patterns)
    highlighted = set(re.findall(r"[a-z_]{2,}", without_escapes_and_classes))
    keywords = {word for word in grammar().spellings.values() if word.isidentifier()}
    # These are parts of patterns in the grammar, and no terminals of their own.
    assert highlighted == keywords | {"user", "item", "lowest", "highest"}
