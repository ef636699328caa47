"""The domain that a catalog suggests, and the policies that fit its fields."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from taurec_dsl.authoring.guessing import is_code, meaningful_fields, sense_of
from taurec_dsl.authoring.init.sketching import Sketch, is_title_heading
from taurec_dsl.authoring.templating import render
from taurec_dsl.authoring.wording import kind_of
from taurec_dsl.core.catalog import Column, NumericColumn, TextColumn
from taurec_dsl.core.domain import Field
from taurec_dsl.core.suite import World
from taurec_dsl.core.text import fold, printable, quote
from taurec_dsl.english.data import guesses, is_named_like
from taurec_dsl.english.phrases import label
from taurec_dsl.english.prose import counted, plural, singular, with_article
from taurec_dsl.env.user.topics import needed_questions, topics_of
from taurec_dsl.language.catalog.headings import snake_case
from taurec_dsl.language.catalog.spec import FieldSpec
from taurec_dsl.language.syntax.formatter import format_source
from taurec_dsl.language.syntax.tokens import mask

_SUMMARY_FIELDS = 8
_FIELDS_FOR_A_QUESTION, _MOST_QUESTIONS = 3, 4


def domain_source(
    sketch: Sketch,
    catalog_path: str,
    invented: bool,
    wished: Sequence[str] = (),
    questions: int = 1,
) -> str:
    """The domain and its `conversation` block. `wished` has the fields that have wishes."""
    catalog, fields = sketch.catalog, sketch.sound_fields
    meaningful = set(meaningful_fields(fields, catalog))
    search = [
        field.name
        for field in fields
        if field.type in ("text", "list") and field.column and field.name != sketch.services
        if field.name == catalog.title or field.name != catalog.key
        if is_title_heading(field.name) or not is_code(field, catalog)
    ]
    tools = ["search_catalog", "get_metadata"]
    tools += ["check_availability"] * bool(sketch.services) + ["get_user_history"] * sketch.keyed
    name = snake_case(plural(sketch.noun))
    by_name = {field.name: field for field in fields}
    written = {"key", "title", *(f"field {name}" for name in by_name)}
    text = render(
        __package__,
        "domain.tau",
        invented=invented,
        name=name if name[:1].isalpha() else "items",
        catalog=quote(catalog_path),
        noun=quote(sketch.noun),
        given=[line for what, line in sketch.given.items() if what not in written],
        key=catalog.key if sketch.keyed else None,
        title=catalog.title if by_name[catalog.title].column else None,
        search=sorted(search, key=lambda name: name != catalog.title),
        summary=dict.fromkeys([catalog.key, catalog.title, *wished[:_SUMMARY_FIELDS]]),
        services=sketch.services,
        tools=tools,
        questions=questions,
        fields=[
            _field_line(sketch, by_name[line.name], line, by_name[line.name] in meaningful)
            for line in sketch.reading.inferred
            if line.name in by_name
        ],
        doubts=[
            [" ".join(printable(line).split()) for line in (doubt.message, *doubt.help)]
            for doubt in sketch.reading.doubts.values()
        ],
    )
    return format_source(text)


def _field_line(sketch: Sketch, field: Field, line: FieldSpec, meaningful: bool) -> str:
    """A field's line. The author's own gains the guesses that it leaves room for."""
    column, given = sketch.catalog.columns[field.name], sketch.given.get(f"field {field.name}")
    field = replace(field, unit=guess_unit(field, column))
    if meaningful and not given and _is_flag_in_digits(column):
        field = replace(field, type="bool", unit=None)
    single = {"from": line.column, "split": line.split, "format": line.format, "unit": field.unit}
    options = {word: [quote(text)] for word, text in single.items() if text is not None}
    blanks = placeholders(sketch, field) if meaningful else {}
    if meaningful:
        options["order"] = [*map(quote, guess_order(column))]
        options["called"] = [*map(quote, guess_called(field, sketch.noun))]
        options["missing"] = [*map(str, blanks)]
    text = given or f"field {field.name}: {field.type}"
    for word, literals in options.items():
        if literals and not _has_option(given, word):
            text += f" {word} {', '.join(literals)}"
    if blanks:
        rows = counted(sum(blanks.values()), "row")
        return f"# Taken to mean unknown, in {rows}: {', '.join(options['missing'])}.\n{text}"
    return text


def _has_option(line: str | None, word: str) -> bool:
    return word in mask(line or "").partition(":")[2].split()


def _is_flag_in_digits(column: Column) -> bool:
    if not isinstance(column, NumericColumn) or column.type != "number":
        return False
    return bool(np.unique(column.numbers[column.present()]).tolist() == [0, 1])


def placeholders(sketch: Sketch, field: Field) -> dict[int, int]:
    """The numbers that seem to stand for an unknown value, and how many rows have each."""
    column, given = sketch.catalog.columns[field.name], sketch.given.get(f"field {field.name}")
    if (
        not isinstance(column, NumericColumn)
        or field.type != "number"
        or _has_option(given, "missing")
    ):
        return {}
    numbers, kind = column.numbers[column.present()], kind_of(field)
    if not kind or not (numbers > 0).any() or ((numbers < 0) & (numbers != -1)).any():
        return {}
    suspects = (0, -1) if kind.get("zero_is_unknown") else (-1,)
    return {n: count for n in suspects if (count := int((numbers == n).sum()))}


def questions_for(world: World, wished: Sequence[str]) -> int:
    """How many questions follow up a task's cues, and are too few to ask about everything."""
    topics = topics_of(world)
    for_policies = len(needed_questions(topics.questions, topics.of_policies, ()))
    return for_policies + min(max(1, (len(wished) - 1) // _FIELDS_FOR_A_QUESTION), _MOST_QUESTIONS)


def policies_source(sketch: Sketch, about_items: bool) -> str:
    """The source of the policies; without `about_items`, those that every item can keep."""
    fields = sketch.sound_fields if about_items else ()
    found: dict[str, str | None] = {}
    for role, wanted in guesses()["policy_fields"].items():
        names = (field.name for field in fields if field.type == wanted["type"])
        found[role] = next((name for name in names if re.fullmatch(wanted["name"], name)), None)
    noun = quote(sketch.noun)[1:-1]
    text = render(
        __package__,
        "policies.tau",
        noun=noun,
        a_noun=with_article(noun),
        key=sketch.catalog.key if sketch.keyed else None,
        services=sketch.services,
        **found,
    )
    return format_source(text)


def guess_unit(field: Field, column: Column) -> str | None:
    if field.unit or not isinstance(column, NumericColumn) or field.type != "number":
        return field.unit
    if field.name in guesses()["durations"] and column.present().any():
        return "minutes" if 15 <= np.nanmedian(column.numbers) <= 300 else None
    stem, _, last = field.name.rpartition("_")
    if field.name == "inches":
        return field.name
    # `age_min` is a least age.
    if not stem or (last == "min" and not is_named_like("timed", stem)):
        return None
    unit: str | None = guesses()["units"].get(last)
    return unit


def guess_order(column: Column) -> tuple[str, ...]:
    if not isinstance(column, TextColumn) or not 2 < len(column.vocabulary) <= 20:
        return ()
    spelt = {fold(text): text for text in column.vocabulary}
    scales = (scale for scale in guesses()["scales"] if spelt.keys() <= set(scale))
    return tuple(spelt[value] for value in next(scales, ()) if value in spelt)


def guess_called(field: Field, noun: str) -> tuple[str, ...]:
    """What a field is called. The first is the one for sentences."""
    words = field.name.split("_")
    if len(words) > 1 and field.unit and field.unit == guesses()["units"].get(words[-1]):
        del words[-2 if words[1:-1][-1:] == ["in"] else -1 :]
    if field.type == "number" and len(words) > 1 and words[-1] == "count":
        counted = " ".join(words[:-1])
        first = f"number of {counted if counted.endswith('s') else counted + 's'}"
    elif field.type == "number" and len(words) > 1 and words[0] in ("min", "max"):
        first = " ".join(["minimum" if words[0] == "min" else "maximum", *words[1:]])
    elif sense_of(field).name == guesses()["opinions"]["averaged"]:
        first = " ".join(words)
    else:
        first = label(Field("_".join(words), field.type, unit=field.unit))
    first = guesses()["renamed"].get(field.name, first.removesuffix(" name"))
    first = " ".join(guesses()["capitals"].get(word, word) for word in first.split())
    stem = "_".join([*words[:-1], singular(words[-1])])
    others = (
        word.format(noun=noun)
        for ending, synonyms in guesses()["called"].items()
        if stem == ending
        or (stem.endswith(f"_{ending}") and ending not in guesses()["whole_names"])
        for word in synonyms
    )
    return tuple(dict.fromkeys([first, *others]))
