import json

import pytest

from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.task import Persona, Seen
from taurec_dsl.language.analysis import analyze
from taurec_dsl.language.syntax.formatter import format_source
from taurec_dsl.loading import load_suite
from taurec_dsl.tau_rec.exporting import export_suite
from taurec_dsl.tau_rec.importing import import_suite
from tests.env.support import Talk
from tests.support import taurec
from tests.tau_rec.samples import (
    POLICY,
    constraint,
    movies,
    our_matches,
    read_json,
    read_tasks,
    snapshot,
    task,
    their_matches,
    write_folder,
)


@pytest.fixture
def source(tmp_path):
    return tmp_path / "theirs"


@pytest.fixture
def target(tmp_path):
    return tmp_path / "ours"


@pytest.fixture
def imported(source, target):
    def run(*tasks, **files):
        result = import_suite(write_folder(source, *tasks, **files), target)
        return result, load_suite(target)

    return run


def test_everything_survives_a_round_trip(imported, source, target, tmp_path):
    awkward = 'Say "hi" for $5 or ${price} \\ # not a comment\u202e'
    tasks = [
        task("zebra", constraint("runtime", "<=", 110), persona=awkward, complexity="hard"),
        task(
            "2 fast: ünd",
            constraint("rating", ">=", 6.5, "hidden"),
            constraint("genres", "not_contains", "Horror", "on_ask"),
            constraint("content_rating", "in", ["PG", "G"]),
            constraint("release_date", ">=", "2025-02-01"),
            constraint("sponsored", "==", False),
            constraint("director", "!=", "Anselm Drury"),
            constraint("streaming_services", "contains_any", ["Netflix"]),
            persona="Two lines,\n\n  one of them set in.",
            soft_preferences=["prefers long sentences that go on " * 3, awkward],
            policy_flags=["watch_history", "recommend_tool", "availability"],
            user_id="u-7",
            user_history={"u-7": {"watched": ["m12", "m01"], "ratings": {"m01": 7.5}}},
            user_services=["Netflix", "Hulu"],
        ),
        task("task", constraint("runtime", ">=", 500), no_valid_recommendation=True),
        task("007", constraint("director", "contains", "Farrant"), policy_flags=[]),
    ]
    result, suite = imported(*tasks)
    assert result.faithful
    assert suite.task_ids == ["zebra", "2 fast: ünd", "task", "007"]
    export_suite(target, tmp_path / "back")
    assert read_tasks(tmp_path / "back") == read_tasks(source)
    assert read_json(tmp_path / "back" / "catalog.json") == movies()


def test_sources_are_as_a_person_would_write_them(imported, target):
    shared = {"user_services": ["Hulu"]}
    imported(
        task("a", **shared),
        task("b", constraint("runtime", "<=", 100), soft_preferences=["geese"], **shared),
        task("c", constraint("runtime", "<=", 95), persona="You are alone.", complexity="medium"),
    )
    assert (target / "personas.tau").read_text() == (
        "persona night_porter {\n"
        '  about "You are a night porter with an hour to fill."\n'
        '  services "Hulu"\n'
        "}\n"
    )
    tasks = (target / "tasks.tau").read_text()
    assert (tasks.count("persona night_porter"), tasks.count("label")) == (2, 1)
    assert analyze(target).diagnostics == []
    for path in target.glob("*.tau"):
        assert format_source(text := path.read_text(encoding="utf-8")) == text


def test_personas_that_start_alike_get_names_of_their_own(imported):
    abouts = ["You are a dad.", "You are a dad, and tired.", "3 cats", "…", "你好"]
    tasks = [task(f"t{n}", persona=about) for n, about in enumerate(abouts * 2)]
    _, suite = imported(*tasks)
    assert [t.persona.about for t in suite.tasks] == abouts * 2


def test_optional_keys_get_their_defaults(imported, target):
    required = ("id", "constraints", "persona", "complexity", "reveal_difficulty")
    catalog = [
        {k: v for k, v in m.items() if k not in ("sponsored", "content_rating")} for m in movies()
    ]
    bare = {key: task("bare")[key] for key in required}
    result, suite = imported(bare, bare | {"id": "null", "user_history": None}, catalog=catalog)
    assert result.faithful
    for found in suite.tasks:
        assert (found.policies, found.impossible) == ((), False)
        assert found.persona == Persona(about=bare["persona"])
    item = suite.world.catalog.item(0)
    assert (item["sponsored"], item["content_rating"]) == (False, "NR")
    assert {d.code for d in analyze(target).diagnostics} <= {"duplicate-task"}


@pytest.mark.parametrize(
    "test",
    [
        ("release_date", ">=", "2025-10"),
        ("release_date", "<=", "2026"),
        ("release_date", "contains", "2025-10"),
        ("streaming_services", "==", []),
        ("sponsored", "!=", 0),
        ("runtime", "in", [96, 88]),
        ("content_rating", "in", "R"),
        ("title", "contains_any", ["Undertow", "Goose"]),
    ],
)
def test_rare_forms_keep_their_matches(imported, test):
    document = task("rare", constraint(*test))
    result, suite = imported(document)
    assert result.faithful
    assert our_matches(suite, "rare") == their_matches(document, movies())


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"constraints": [constraint("genres", "not_contains", "comedy")]}, "6 movies here and 12"),
        ({"constraints": [constraint("title", "contains_any", ["Under", "Goose"])]}, '"Undertow"'),
        ({"constraints": [constraint("content_rating", "in", "PG-13")]}, '"Goose Patrol"'),
        ({"user_services": ["hulu"], "policy_flags": ["availability"]}, "the user's services"),
    ],
)
def test_a_changed_meaning_is_told(imported, target, keys, told):
    result, suite = imported(task("odd", **keys))
    [difference] = result.differences
    assert difference.startswith("tasks/01.json") and told in difference
    assert not result.faithful and suite.task_ids == ["odd"]
    assert "# Differs from τ-Rec" in (target / "tasks.tau").read_text(encoding="utf-8")


def test_keys_that_cannot_be_taken_are_named_and_the_task_is_kept(imported):
    history = {
        "user_1": {"watched": ["m01", "gone", {"id": "m02"}], "ratings": {"m01": 8, "m09": 2}},
        "user_2": {"watched": ["m03"]},
    }
    result, suite = imported(
        task(
            "extra",
            constraint("genres", "contains", "Comedy") | {"weight": 2},
            user_service=["Hulu"],
            soft_preferences=[" "],
            policy_flags=["availabilty", "sponsored", "sponsored"],
            user_history=history,
        )
    )
    named = ["`user_service`", "soft_preferences", '"user_2"', '"m09"', "constraints[0].weight"]
    named += ["did you mean `availability`", "repeats", '"gone"']
    for remark, name in zip(result.left_out, named, strict=True):
        assert remark.startswith("tasks/01.json") and name in remark
    assert suite.tasks[0].persona.history == (Seen("m01", 8), Seen("m02"))
    assert suite.tasks[0].policies == ("sponsored",)


def with_test(*test):
    return json.dumps(task("bad", constraint(*test)))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"id": "cut', "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "must be an object"),
        ('{"id": "a", "id": "b"}', '"id" occurs more than once'),
        ('{"id": "a"}', "`constraints` is missing"),
        (json.dumps(task("plain")), 'tasks/01.json already has the id "plain"'),
        (json.dumps(task("bad", user_services="Hulu")), "`user_services` must be a list"),
        (json.dumps(task("bad", no_valid_recommendation="no")), "must be true or false"),
        (json.dumps(task("bad", persona="\ud83d")), "half of a character"),
        (with_test("runtime", "<", 90), '`constraints[0].constraint.op` is "<"'),
        (with_test("runtime", "<=", 90, "secret"), '`constraints[0].reveal` is "secret"'),
        (with_test("runtme", "<=", 90), "did you mean `runtime`"),
        (with_test("runtime", "<=", "90"), "needs a number"),
        (with_test("runtime", "<=", float("nan")), "needs a number"),
        (with_test("genres", "==", "Comedy"), "does not apply to a list"),
        (with_test("release_date", ">=", "1/2/2025"), "YYYY-MM-DD"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_is_named_and_the_rest_is_imported(source, target, content, reason):
    (write_folder(source) / "tasks" / "99.json").write_text(content)
    [remark] = import_suite(source, target).left_out
    assert remark.startswith("tasks/99.json: ") and reason in remark
    assert load_suite(target).task_ids == ["plain"]


def test_a_task_with_a_finding_is_imported(source, target):
    write_folder(source, task("hopeless", constraint("runtime", "<=", 5)))
    assert import_suite(source, target).faithful
    assert [(d.code, d.task) for d in analyze(target).diagnostics] == [
        ("unsatisfiable", "hopeless")
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_files_as_windows_saves_them(source, target, tmp_path, encoding):
    write_folder(source, task("t", persona="Zoë"), policy=POLICY.replace("One", "Öne"))
    import_suite(source, tmp_path / "clean")
    for path in snapshot(source):
        path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert import_suite(source, target).faithful
    for path, content in snapshot(tmp_path / "clean").items():
        assert (target / path.name).read_bytes() == content


def test_policies_say_what_the_document_does(imported):
    document = (
        "# Rules\nBe brief.\n\n## Viewing history\nNo reruns.\n\n- ever\n\n### Why\nIt bores.\n"
        "## 2) Be polite\nSay please.\n```\n## no heading\n```\n"
    )
    result, suite = imported(task("t", policy_flags=["availability"]), policy=document)
    assert {name: policy.says for name, policy in suite.world.policies.items()} == {
        "general": "Be brief.",
        "watch_history": "No reruns.\n\n- ever\n\n### Why\nIt bores.",
        "be_polite": "Say please.\n```\n## no heading\n```",
        "availability": "Pick only a title that one of the user's services carries.",
    }
    notes = "\n".join(result.notes)
    assert '"Be polite"' in notes and "no section for `availability`" in notes


def test_without_a_document_the_seven_policies_are_in_our_words(imported):
    result, suite = imported(policy=None)
    assert len(suite.world.policies) == 7
    assert "no policy.md" in result.notes[0]


def test_the_books_track(imported):
    books = [
        {"id": f"b{n}", "title": title, "authors": ["Ana Pell"], "publication_year": year}
        | {"pages": None, "genres": ["Fantasy"], "description": "", "formats": formats}
        for n, (title, year, formats) in enumerate(
            [
                ("1776", 1999, ["ebook"]),
                ("Salt", None, ["ebook"]),
                ("Moss", 2004, ["ebook"]),
                ("Tin", 2010, []),
            ]
        )
    ]
    document = task(
        "read_on",
        constraint("publication_year", ">=", 1990),
        policy_flags=["history", "format_verification"],
        user_history={"user_1": {"read": ["b0"], "ratings": {}}},
        user_formats=["ebook"],
    )
    policy = (
        "# Books\n## 1. Reading History\nNothing twice.\n## 2. Format Verification\nLook first."
    )
    result, suite = imported(document, catalog=books, policy=policy)
    domain = suite.world.domain
    assert (domain.noun, domain.services, result.left_out) == ("book", "formats", [])
    assert (our_matches(suite, "read_on"), suite.answers("read_on")) == (["b0", "b2", "b3"], ["b2"])
    assert [p.says for p in suite.world.policies.values()] == ["Nothing twice.", "Look first."]
    assert "`format_verification`" in result.differences[0]
    assert "filter_catalog" in domain.tools
    trial = Talk(suite.world, suite.tasks[0])
    assert trial.say("Paper or audio? Which format?").text == "The format has to be ebook."
    assert "service" not in str([tool.description for tool in trial.episode.briefing.tools])


@pytest.mark.parametrize("flag", ["format_verification", "format_verification_v2"])
def test_the_format_policy_says_what_it_scores(flag, imported):
    books = [{"id": "b1", "title": "Salt", "authors": [], "pages": 9, "formats": ["ebook"]}]
    wish = task("short", constraint("pages", "<=", 9), policy_flags=[flag], user_formats=["ebook"])
    policy = "## Format Verification\nCheck the formats once the user has named them."
    _, suite = imported(wish, catalog=books, policy=policy)
    assert "even if they do not bring it up" in suite.world.policies[flag].says
    assert not any("once the user" in policy.says for policy in suite.world.policies.values())


def test_a_catalog_of_neither_track(imported):
    catalog = [{"id": n, "name": f"Lamp {n}", "maxWatts": 20 * n} for n in (1, 2, 3)]
    result, suite = imported(
        task("dim", constraint("maxWatts", "<=", 40)), catalog=catalog, policy=None
    )
    assert result.faithful and suite.answers("dim") == ["1", "2"]


@pytest.mark.parametrize(
    ("catalog", "reason"),
    [(movies() + movies()[:1], "m01"), ({"a": 1}, "a list of items"), ([{"title": "x"}], "item 1")],
)
def test_an_unreadable_catalog_writes_nothing(source, target, catalog, reason):
    with pytest.raises(TaurecError, match=f"catalog.json: .*{reason}"):
        import_suite(write_folder(source, catalog=catalog), target)
    assert not target.exists()


def test_a_catalog_value_that_is_read_otherwise_is_told(imported):
    first, *rest = movies()
    catalog = [first | {"vote_count": "812", "content_rating": "r"}, *rest]
    result, _ = imported(task("t", policy_flags=["age_restricted"]), catalog=catalog)
    assert 'for "m01", "812" becomes 812' in result.notes[0]
    assert "`age_restricted` matches 5 movies here and 4" in result.differences[0]


def test_force_loses_no_file_and_leaves_none_that_changes_the_suite(source, target):
    write_folder(source)
    (source / "LICENSE").write_text("theirs")
    target.mkdir()
    before = {"notes.txt": "notes", "LICENSE": "ours", "old.tau": "task old {}", "tasks.tau": "x"}
    for name, text in before.items():
        (target / name).write_text(text)
    with pytest.raises(UsageError, match="--force"):
        import_suite(source, target)
    result = import_suite(source, target, force=True)
    assert load_suite(target).task_ids == ["plain"]
    assert "old.tau" in result.notes[-1]
    assert {b"notes", b"ours", b"theirs", b"task old {}"} <= set(snapshot(target).values())


@pytest.mark.parametrize("place", ["theirs", "theirs/tasks", "link", "project"])
def test_force_never_touches_the_source_or_another_suite(source, tmp_path, place):
    write_folder(source)
    (tmp_path / "link").symlink_to(source)
    (tmp_path / "project" / "suite").mkdir(parents=True)
    (tmp_path / "project" / "suite" / "a.tau").write_text("")
    before = snapshot(tmp_path)
    with pytest.raises(UsageError, match="choose another folder"):
        import_suite(source, tmp_path / place, force=True)
    assert snapshot(tmp_path) == before


def test_the_command_exits_with_1_if_anything_is_left_out(source, target):
    write_folder(source)
    (source / "tasks" / ".DS_Store").write_bytes(b"\0")
    whole = taurec("import", source, "-o", target, fresh=True)
    assert whole.returncode == 0 and "imported 1 task and 12 items" in whole.stdout
    (source / "tasks" / "draft.txt").write_text("")
    partial = taurec("import", source, "-o", target, "--force")
    assert partial.returncode == 1 and "left out: tasks/draft.txt" in partial.stderr
    assert taurec("import", source / "tasks", "-o", target, "--force").returncode == 2


@pytest.mark.parametrize(
    ("flag", "gap"),
    [("age_restricted", {"content_rating": ""}), ("sponsored", {"sponsored": None})],
)
def test_a_policy_that_a_missing_value_switches_on_here_alone_is_told(imported, flag, gap):
    first, *others = movies()
    result, _ = imported(task("plain", policy_flags=[flag]), catalog=[first | gap, *others])
    (difference,) = result.differences
    assert f'`{flag}`: `{next(iter(gap))}` is missing for "{first["title"]}"' in difference


def test_a_nested_object_in_the_catalog_is_told(imported):
    first, *others = movies()
    result, _ = imported(catalog=[first | {"links": {"imdb": "tt1"}}, *others])
    assert result.notes == [
        "catalog.json: `links` holds objects, and each of their keys becomes a field"
    ]
