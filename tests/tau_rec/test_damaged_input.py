"""Whatever stands in the place of one value, there is a result or a message, and no crash."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from taurec_dsl.core.errors import TaurecError
from taurec_dsl.language.analysis import analyze
from taurec_dsl.tau_rec.importing import import_suite
from tests.tau_rec.samples import constraint, movies, task, write_folder

ODD_VALUES = [
    *(None, True, 0, -1.5, 1e300, 10**400, float("inf")),
    *("", " ", "x", "N/A", "2025", 'a\n"""\\', "\ud800", "m01"),
    *([], [None], [""], [["x"]], ["x", 1], [1e-9], {}, {"id": []}),
]
TASK = task(
    "t",
    constraint("genres", "contains_any", ["Comedy"]),
    constraint("runtime", "<=", 120, "on_ask"),
    constraint("content_rating", "in", ["G", "R"], "hidden"),
    soft_preferences=["geese"],
    policy_flags=["availability", "watch_history", "sponsored", "age_restricted"],
    user_services=["Hulu"],
    user_history={"user_1": {"watched": ["m01"], "ratings": {"m01": 7}}},
)
FILES = {"task": TASK, "catalog": movies()[:4]}
TASK_FINDINGS = {"unsatisfiable", "blocked-by-policy", "unexpected-count"}


def paths(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 3)):
            yield (key,)
            yield from ((key, *rest) for rest in paths(value[key]))


def with_value(document, path, value):
    holder = document = copy.deepcopy(document)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return document


@settings(max_examples=60)
@given(st.sampled_from(list(paths(FILES))), st.sampled_from(ODD_VALUES))
def test_an_import_compiles_or_is_refused(tmp_path_factory, path, value):
    folder, files = tmp_path_factory.mktemp("damaged"), with_value(FILES, path, value)
    source = write_folder(folder / "theirs", files["task"])
    (source / "catalog.json").write_text(json.dumps(files["catalog"]))
    try:
        import_suite(source, folder / "ours")
    except TaurecError as error:
        assert ".json: " in str(error) and not (folder / "ours").exists()
    else:
        assert {error.code for error in analyze(folder / "ours").errors} <= TASK_FINDINGS
