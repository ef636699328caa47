"""Which bound the words around a value set, as "at most" and "or more" do."""

import re

NEGATION = re.compile(
    r"\b(?:no|not|nor|neither|never|none|nothing|without|except|cannot|non|avoid\w*|exclud\w+|"
    r"skip\w*|hate\w*|dislike\w*|free|other than|rule out|clear of|away from|"
    r"tired of|sick of|allergic)\b|n['’]t\b"
)
_BOUND_BEFORE = {
    "<=": r"at most|up to|max(?:imum)?|within|on or before",
    ">=": r"at least|minimum|since|on or after",
    "<": r"(?:less|fewer|shorter|lower|earlier|older|cheaper) than|under|below|before",
    ">": r"(?:more|greater|longer|higher|later|newer) than|over|above|after|exceed\w*|beyond",
    "~": r"around|roughly|approximately|exactly",
}
_BOUND_AFTER = {
    "<=": r"or (?:less|fewer|under|below|shorter|lower|earlier|before)|at most|max(?:imum)?|tops",
    ">=": r"or (?:more|over|above|longer|higher|better|later|newer|after)|at least|onwards?",
}
_NEGATED_BOUND = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "~": "~"}


def bound_between(before: str, after: str) -> str | None:
    """The operator that lower-case text on either side gives a value; "~" for "about"."""
    found = [b for b, w in _BOUND_BEFORE.items() if re.search(rf"\b(?:{w})\W*(?:of )?$", before)]
    # The unit may stand between the value and "or less".
    found += [b for b, w in _BOUND_AFTER.items() if re.match(rf"\W*(?:\w+ )?(?:{w})\b", after)]
    if not found:
        return None
    # "Free" denies a thing, as in "nut free", but never a bound: "free within 2 days".
    is_denied = any(word != "free" for word in NEGATION.findall(before))
    return _NEGATED_BOUND[found[0]] if is_denied else found[0]
