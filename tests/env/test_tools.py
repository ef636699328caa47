import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from taurec_dsl.core.trace import ToolUse
from taurec_dsl.env.protocol import ToolCall
from taurec_dsl.env.tool_specs import tool_specs
from taurec_dsl.env.tools import Toolbox
from tests.env.support import EVERY_TOOL, Talk, call, movies_domain, talk, task_of

HEAD = movies_domain(
    f"""services streaming_services
    tools {EVERY_TOOL}
    field runtime: number unit "minutes"
    field content_rating: text order "G", "PG", "PG-13", "R"
    """
) + (
    'tool is_acclaimed(rating) {\nsays "Whether a score is high."\ntells rating >= 7\n}\n'
    'tool suits(genres, release_date, sponsored) {\nsays "Whether it suits."\n'
    'tells genres contains "Drama" and release_date > 2025-01-01 and not sponsored\n}\n'
)
WORLD, TASK = task_of('history "m03" rated 8, "m06"; volunteer genres contains "Comedy"', HEAD)
STORED = TypeAdapter(ToolUse)


@pytest.fixture
def trial():
    return Talk(WORLD, TASK)


def ids(page):
    return [item["id"] for item in page["items"]]


def where(field, operator, value=None):
    return [{"field": field, "operator": operator, "value": value}]


def test_search_shows_summaries(trial):
    page = trial.use("search_catalog", query="zoe lindqvist")
    assert sorted(ids(page)) == ["m03", "m07", "m10"]
    assert set(page["items"][0]) == set(WORLD.domain.summary)
    assert trial.use("search_catalog", query="zzz") == {"items": []}


def test_the_search_index_is_built_only_when_searched():
    world, task = task_of("volunteer runtime < 100", HEAD)
    trial = Talk(world, task)
    trial.look_up("m01").say("How long? How about m01?")
    assert "search_index" not in vars(world)
    trial.use("search_catalog", query="goose")
    assert "search_index" in vars(world)


def test_metadata_has_every_field(trial):
    item = trial.use("get_metadata", item_id="m11")
    assert list(item) == list(WORLD.domain.field)
    assert (item["rating"], item["genres"]) == (None, ["Science Fiction", "Comedy"])


@pytest.mark.parametrize("services", ["Netflix", ["Netflix"], '["Netflix"]'])
def test_a_string_where_a_list_belongs_is_a_list_of_one(trial, services):
    assert trial.use("check_availability", item_id="m01", services=services) == {"Netflix": True}


def test_availability_ignores_case(trial):
    found = trial.use("check_availability", item_id="m02", services=["hulu", "Netflix"])
    assert found == {"hulu": True, "Netflix": False}


def test_history_has_titles_and_ratings(trial):
    assert trial.use("get_user_history", user_id="user_1")["history"] == [
        {"item_id": "m03", "title": "Goose Patrol", "rating": 8},
        {"item_id": "m06", "title": "Undertow", "rating": None},
    ]


@pytest.mark.parametrize(
    ("name", "arguments", "mentions"),
    [
        ("buy_popcorn", {}, "`search_catalog`"),
        ("recommend", '{"item_id": "m0', "not valid JSON"),
        ("recommend", "", "no argument text"),
        ("recommend", "null", "JSON object"),
        ("recommend", '["m01"]', "JSON object"),
        ("recommend", None, "JSON object"),
        ("recommend", {"id": "m01"}, "`item_id`"),
        ("recommend", {"item_id": ["m01"]}, "an id"),
        ("recommend", {"item_id": False}, "an id"),
        ("recommend", '{"item_id": NaN}', "an id"),
        ("recommend", "[" * 100_000, "not valid JSON"),
        ("recommend", '{"item_id": ' + "9" * 5000 + "}", "not valid JSON"),
        ("search_catalog", {}, "`query` is missing"),
        ("get_metadata", {"item_id": "M01"}, "no movie has the id"),
        ("get_user_history", {"user_id": "user_2"}, "not this user"),
        ("check_availability", {"item_id": "m01", "services": [{}]}, "a list of strings"),
        ("is_acclaimed", {"rating": "high"}, "a number"),
        ("is_acclaimed", {}, "`rating` is missing"),
        ("filter_catalog", {"filters": [], "offset": -1}, "0 or more"),
        ("filter_catalog", {"filters": "runtime < 90"}, "a list of objects"),
        ("filter_catalog", {"filters": [{"field": "runtime", "op": "<"}]}, "`operator`"),
        ("filter_catalog", {"filters": where("runtme", "<", 90)}, "did you mean `runtime`"),
        ("filter_catalog", {"filters": where("genres", "==", "Drama")}, "`contains`"),
        ("filter_catalog", {"filters": where("director", "<", "M")}, "is a text field"),
        ("filter_catalog", {"filters": where("runtime", "<", "short")}, "a number"),
        ("filter_catalog", {"filters": where("runtime", "<", [1, 2])}, "takes one value"),
        ("filter_catalog", {"filters": where("runtime", "<")}, "needs a `value`"),
        ("filter_catalog", {"filters": where("release_date", ">", "2025")}, "YYYY-MM-DD"),
        ("filter_catalog", {"filters": where("content_rating", "<", "X")}, "is ordered"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_call_is_an_error_and_the_trial_goes_on(trial, name, arguments, mentions):
    observation = trial.send(ToolCall(name, arguments))
    [result] = observation.results
    assert result.error and not observation.done
    assert mentions in json.loads(result.content)["error"]
    assert len(result.content) < 400
    assert trial.recommend("m01").reward == 1


@pytest.mark.parametrize(
    "arguments", [{}, "{}", *({"item_id": v} for v in (None, "null", "None", ""))]
)
def test_every_spelling_of_abstaining_is_recorded_alike(trial, arguments):
    assert trial.send(ToolCall("recommend", arguments)).done
    assert trial.episode.trace.stop_reason == "abstained"
    assert trial.episode.events[-1].arguments == {}


@pytest.mark.parametrize(("sent", "size"), [("none", 1), (7, 2), (7.0, 2), ("007", 3)])
def test_odd_ids_can_be_recommended(sent, size):
    items = [{"id": "none", "size": 1}, {"id": "7", "size": 2}, {"id": "007", "size": 3}]
    trial = talk(f"volunteer size == {size}", 'domain d {\ncatalog "items.json"\n}', items)
    assert trial.recommend(sent).reward == 1


def test_an_unknown_id_ends_the_trial_as_a_wrong_decision(trial):
    assert trial.recommend("m99").cause == "unknown_item"
    assert not trial.episode.events[-1].error


@pytest.mark.parametrize(
    ("value", "result"), [(7.5, True), ("6", False), (None, "unknown"), (" ", "unknown")]
)
def test_a_declared_tool_answers_for_the_values_given(trial, value, result):
    assert trial.use("is_acclaimed", rating=value) == {"result": result}


def test_a_declared_tool_takes_every_type(trial):
    found = trial.use("suits", genres="drama", release_date="2025-06-01", sponsored="false")
    assert found == {"result": True}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (where("runtime", "<=", "92"), ["m03", "m08"]),
        (where("genres", "contains_all", ["horror", "Drama"]), ["m09"]),
        (where("genres", "contains", "Comedy") + where("sponsored", "=", True), ["m04"]),
        (where("content_rating", "<", "pg"), ["m03"]),
        (where("release_date", ">", "2025-12-05"), ["m07"]),
        (where("rating", "is empty"), ["m11"]),
        (where("title", "contains", "undertow"), ["m06", "m07"]),
        (where("id", "in", ["m02", "m99"]), ["m02"]),
    ],
)
def test_filters(trial, filters, expected):
    page = trial.use("filter_catalog", filters=filters)
    assert (page["total"], ids(page)) == (len(expected), expected)


def test_a_filter_that_finds_nothing_names_the_misspelt_value(trial):
    page = trial.use("filter_catalog", filters=where("genres", "contains", "Thriler"))
    assert page["total"] == 0 and "did you mean `Thriller`" in page["notes"][0]


def test_filter_pages():
    items = [{"id": f"i{n}", "size": n} for n in range(45)]
    head = 'domain d {\ncatalog "items.json"\ntools filter_catalog\n}'
    trial = talk("volunteer size > 1", head, items)
    pages = [trial.use("filter_catalog", filters=[], offset=n) for n in (0, 20, 40, 10**15)]
    assert [item for page in pages for item in ids(page)] == [item["id"] for item in items]
    assert [page.get("next_offset") for page in pages] == [20, 40, None, None]


def test_calls_with_the_same_id_each_get_their_own_result(trial):
    calls = [ToolCall("get_metadata", {"item_id": item}, "same") for item in ("m01", "m02")]
    results = trial.send(*calls).results
    assert [(r.call.id, json.loads(r.content)["id"]) for r in results] == [
        ("same", "m01"),
        ("same", "m02"),
    ]


def test_only_titles_in_a_result_count_as_shown():
    toolbox = Toolbox(WORLD, TASK.persona)
    toolbox.use(call("check_availability", item_id="m01", services=[]), 0)
    toolbox.use(call("get_metadata", item_id="m02"), 0)
    toolbox.use(call("get_user_history", user_id="user_1"), 0)
    assert list(toolbox.shown) == [1, 2, 5]


def subschemas(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for each in inner + ([schema["items"]] if "items" in schema else []):
        yield from subschemas(each)


def test_schemas_keep_to_what_every_provider_takes():
    specs = tool_specs(WORLD)
    assert [spec.name for spec in specs] == list(WORLD.signatures)
    for spec in specs:
        assert spec.parameters["type"] == "object" and spec.description
        assert "$" not in json.dumps(spec.parameters)
        for schema in subschemas(spec.parameters):
            assert "anyOf" in schema or isinstance(schema["type"], str)
            assert schema.get("type") != "array" or "items" in schema


def test_the_filter_tool_describes_the_fields():
    [text] = [spec.description for spec in tool_specs(WORLD) if spec.name == "filter_catalog"]
    assert "runtime: number, in minutes" in text
    assert '"G" < "PG" < "PG-13" < "R"' in text
    assert '"Hulu", "Netflix", "Peacock"' in text
    assert "Paper Lanterns" not in text


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


AWKWARD = ["\ud800", 10**5000, 2**70, float("nan"), 1e308, b"x", nested(3000), "9" * 400, {1}]
PLAIN = ["m01", "", "2025-02-30", None, True, 7, "runtime", "genres", "in", "<", "user_1"]
VALUES = AWKWARD + PLAIN
# Drawn by position, because some of them have no `repr`.
SCALARS = st.integers(0, len(VALUES) - 1).map(VALUES.__getitem__)
KEYS = st.sampled_from(
    ["item_id", "query", "services", "rating", "filters", "offset", "user_id", "\udfff", 3]
)
FILTERS = st.lists(st.fixed_dictionaries(dict.fromkeys(["field", "operator", "value"], SCALARS)))


@given(st.sampled_from([*WORLD.signatures, "\ud800", None]), st.data())
def test_whatever_is_sent_can_be_stored(name, data):
    arguments = data.draw(SCALARS | st.dictionaries(KEYS, SCALARS | FILTERS, max_size=2))
    use = Toolbox(WORLD, TASK.persona).use(ToolCall(name, arguments), 0)
    assert STORED.validate_json(STORED.dump_json(use)) == use
    json.dumps(use.arguments, allow_nan=False)
