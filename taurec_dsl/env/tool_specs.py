"""How the tools are described to an agent, in the subset of JSON Schema that all providers take."""

from typing import Any

from taurec_dsl.core.catalog import NumericColumn
from taurec_dsl.core.domain import PAGE_SIZE, Field, ToolParameter
from taurec_dsl.core.operators import WRITTEN_OPERATORS
from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.text import quote
from taurec_dsl.english.prose import join_words, plural
from taurec_dsl.env.protocol import ToolSpec
from taurec_dsl.env.tool_arguments import parameters_of
from taurec_dsl.env.user.descriptions import entries_of

_MAX_LISTED_VALUES = 40
_MAX_LISTED_LENGTH = 40
_JSON_TYPES = {"number": "number", "integer": "integer", "bool": "boolean"}


@per_world
def tool_specs(world: World) -> tuple[ToolSpec, ...]:
    return tuple(
        ToolSpec(
            name,
            _description(world, name),
            {
                "type": "object",
                "properties": {p.name: _schema(world, name, p) for p in parameters_of(world, name)},
                "required": [p.name for p in parameters if p.required],
            },
        )
        for name, parameters in world.signatures.items()
    )


def _description(world: World, tool: str) -> str:
    domain = world.domain
    noun, nouns = domain.noun, plural(domain.noun)
    match tool:
        case "search_catalog":
            return (
                f"Search the {nouns} by keywords in their {join_words(domain.search)}. "
                f"Returns summaries of the best {PAGE_SIZE}."
            )
        case "get_metadata":
            return f"Every field of one {noun}: {', '.join(domain.field)}."
        case "check_availability":
            return f"Whether one {noun} is available for each of the given {_services(world)}."
        case "get_user_history":
            return f"The {nouns} in the user's history, with the user's ratings."
        case "filter_catalog":
            fields = "\n".join(f"- {f.name}: {_about(world, f)}" for f in domain.fields)
            # Some chat templates show a list's entries as `any`, so their shape is told here too.
            operators = ", ".join(f"`{operator}`" for operator in WRITTEN_OPERATORS)
            return (
                f"Find the {nouns} that meet all of the filters. Returns how many do, and "
                f"summaries of {PAGE_SIZE} at a time, in catalog order or by `sort`. Text is "
                "compared ignoring case. A missing value meets only `is empty`. "
                'Each filter is an object {"field": …, "operator": …, "value": …}. '
                f"The operators are {operators}. A list field takes `contains`, `contains any`, "
                "`contains all` or `excludes`; on a text field these look for whole words. "
                "The value is a list for `in`, `not in`, `contains any`, `contains all` and "
                "`excludes`, and is left out for `is empty` and `is not empty`. "
                f"The fields:\n{fields}"
            )
        case "recommend":
            named = "`item_id` or `title`" if world.no_tools else "`item_id`"
            return (
                f"Make your final recommendation of one {noun}, which ends the conversation. "
                f"If no {noun} fits, call it without {named} to recommend nothing."
            )
    return world.tools[tool].says


def _about(world: World, field: Field) -> str:
    if field.order:
        return f"text, ordered {' < '.join(map(quote, field.order))}"
    kind = {"list": "list of text", "date": "date, as YYYY-MM-DD", "bool": "true or false"}
    about = kind.get(field.type, field.type) + (f", in {field.unit}" if field.unit else "")
    column = world.catalog.columns[field.name]
    if isinstance(column, NumericColumn) or field.name in (world.domain.key, world.domain.title):
        return about
    values = column.vocabulary
    if 0 < len(values) <= _MAX_LISTED_VALUES and max(map(len, values)) <= _MAX_LISTED_LENGTH:
        return f"{about}; the values are {', '.join(map(quote, sorted(values)))}"
    return about


def _services(world: World) -> str:
    """What the domain calls its services, such as "formats"."""
    field = world.domain.field.get(world.domain.services or "")
    return entries_of(field) if field else "services"


def _schema(world: World, tool: str, parameter: ToolParameter) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": _JSON_TYPES.get(parameter.type, "string")}
    if parameter.type == "list":
        schema = {"type": "array", "items": {"type": "string"}}
    elif parameter.type == "filters":
        schema = {"type": "array", "items": _filter_schema()}
    if tool in world.tools:
        about = _about(world, world.domain.field[parameter.name])
        return {**schema, "description": f"The {world.domain.noun}'s `{parameter.name}`: {about}."}
    descriptions = {
        "query": "Keywords.",
        "item_id": f"The {world.domain.noun}'s `{world.domain.key}`.",
        "services": f"Names of {_services(world)}.",
        "user_id": "The user's id.",
        "filters": "Conditions that must all hold, each with `field`, `operator` and `value`.",
        "offset": "How many results to skip.",
        "sort": "A field to order the results by, lowest first. Missing values come last.",
        "descending": "True for the highest first.",
        "title": f"The {world.domain.noun}'s title, if you do not know its id.",
        "message": "Your last words to the user. Put here whatever you must tell them about your "
        "decision, since text beside this call may not reach them.",
    }
    return {**schema, "description": descriptions[parameter.name]}


def _filter_schema() -> dict[str, Any]:
    scalars = [{"type": kind} for kind in ("string", "number", "boolean")]
    return {
        "type": "object",
        "properties": {
            "field": {"type": "string"},
            "operator": {"type": "string", "enum": list(WRITTEN_OPERATORS)},
            # Vertex refuses any key beside `anyOf`.
            "value": {"anyOf": [*scalars, {"type": "array", "items": {"type": "string"}}]},
        },
        "required": ["field", "operator"],
    }
