"""The kind of wish that a field invites, and the words for it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from taurec_dsl.authoring.guessing import sense_of
from taurec_dsl.core.domain import Domain, Field
from taurec_dsl.core.values import Scalar
from taurec_dsl.english.data import is_named_like, load
from taurec_dsl.english.phrases import with_unit
from taurec_dsl.english.prose import join_words, plural, with_article
from taurec_dsl.env.user.descriptions import flag, name_of
from taurec_dsl.env.user.wording import as_topic
from taurec_dsl.language.lint.rules.leaked_constraint import states_value

Form: TypeAlias = Literal[
    "at_most", "at_least", "since", "before", "lowest", "highest", "is", "not", "yes", "no", "other"
]
Kind: TypeAlias = dict[str, Any]
"""An entry under `kinds` in `english/wishes.toml`."""


class Words(NamedTuple):
    says: tuple[str, ...]
    cues: tuple[str, ...]
    hints: tuple[str, ...]


@lru_cache(maxsize=4096)
def kind_of(field: Field) -> Kind:
    """A field's kind; empty if it is of none that is known."""
    sense = sense_of(field).name
    kinds: dict[str, Kind] = load("wishes.toml")["kinds"]
    for kind in kinds.values():
        is_named = "name" in kind and re.search(kind["name"], field.name)
        is_measured = sense == kind.get("sense") or field.unit in kind.get("units", ())
        if field.type in kind["types"] and (is_named or is_measured):
            return kind
    return {}


def is_relation(field: Field) -> bool:
    """Whether a field is called by no noun, as `listed_in` is."""
    return is_named_like("relation", name_of(field))


def words_for(
    fields: Sequence[Field],
    form: Form,
    domain: Domain,
    values: Sequence[Scalar],
    parameter: str = "",
    plainly: bool = False,
) -> Words:
    """What a user may say of a wish with these values, for which `parameter` stands.

    `plainly`, it names the fields, as it must if there are several.
    """
    field = fields[0]
    kind, plain = kind_of(field), load("wishes.toml")["plain"]
    is_alone = not (kind and any(kind_of(f) is kind and f != field for f in domain.fields))
    own = {} if plainly or fields[1:] else kind.get(form, {})
    blanks = {
        "value": with_unit(f"${{{parameter}}}", field.unit),
        "label": name_of(field),
        "a_label": with_article(name_of(field)),
        "topic": join_words(map(as_topic, fields)),
        "having": flag(field, True).affirmed,
        "nouns": plural(domain.noun),
    }
    says = [text for text in own.get("says", ()) if is_alone or "label}" in text]
    if field.type == "date":
        # The user's own wording says "2020" for January 1 of that year.
        says = [text for text in says if "{value}" not in text]
    if is_relation(field) and form in ("is", "not"):
        which = "who" if name_of(field).endswith(" by") else "what"
        blanks["topic"] = f"{which} it is {name_of(field)}"
        says = [f"{'something' if form == 'is' else 'nothing'} {{label}} {{value}}"]

    elif plainly and form in ("is", "not"):
        says = plain[form]["says"]

    def clues(word: str) -> tuple[str, ...]:
        """The best texts that give no value away, as "too high" would give "high"."""
        for table in (own if is_alone else {}, plain[form], plain["other"]):
            texts = (text.format_map(blanks) for text in table.get(word, ()))
            if kept := [t for t in texts if not any(states_value(t, field, v) for v in values)]:
                return tuple(kept)
        return ()

    # "I can't compromise on the price" would suggest a ceiling.
    is_contrary = form == "at_least" and sense_of(field).wanted == "less"
    cues = (
        [text.format_map(blanks) for text in plain["other"]["cue"]] if is_contrary else clues("cue")
    )
    hints = () if form in ("lowest", "highest") else clues("hint")
    return Words(tuple(text.format_map(blanks) for text in says), tuple(cues), hints)
