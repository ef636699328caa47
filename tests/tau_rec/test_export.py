import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taurec_dsl.core.bundle import write_bundle
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.loading import load_suite
from taurec_dsl.tau_rec.exporting import export_suite
from taurec_dsl.tau_rec.importing import import_suite
from tests.support import CASES, ROOT, taurec, with_domain
from tests.tau_rec.samples import (
    movies,
    our_matches,
    read_json,
    read_tasks,
    snapshot,
    their_matches,
)

POLICIES = (CASES / "tau_rec_policies.tau").read_text(encoding="utf-8")


def write_sources(folder, tasks, catalog=None, policies=POLICIES, domain=""):
    folder.mkdir(exist_ok=True)
    (folder / "catalog.json").write_text(json.dumps(catalog or movies()))
    (folder / "domain.tau").write_text(
        'domain movies {\n  catalog "catalog.json"\n  services streaming_services\n'
        f'  field content_rating: text order "G", "PG", "PG-13", "R"\n  {domain}\n}}\n'
    )
    (folder / "policies.tau").write_text(policies, encoding="utf-8")
    (folder / "tasks.tau").write_text(tasks, encoding="utf-8")
    return folder


def one_task(*lines):
    return "task t {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def export(tmp_path, out):
    def run(tasks, force=False, **parts):
        return export_suite(write_sources(tmp_path / "suite", tasks, **parts), out, force)

    return run


@pytest.fixture
def refusal(export, out):
    def run(tasks, **parts):
        with pytest.raises(TaurecError, match="nothing was written") as caught:
            export(tasks, **parts)
        assert not out.exists()
        return str(caught.value)

    return run


def comparisons(folder):
    constraints = read_tasks(folder)["t"]["constraints"]
    return "; ".join("{field} {op} {value!r}".format(**c["constraint"]) for c in constraints)


@pytest.mark.parametrize(
    ("predicate", "written"),
    [
        ("runtime in 90..120", "runtime >= 90; runtime <= 120"),
        ("runtime < 109 and rating > 6.9", "runtime <= 108; rating >= 6.9; rating != 6.9"),
        ("runtime > 108.5", "runtime >= 109"),
        ("100 >= runtime", "runtime <= 100"),
        ("release_date < 2025-03-01", "release_date <= '2025-02-28'"),
        (
            'genres contains all ["comedy", "FAMILY"]',
            "genres contains 'Comedy'; genres contains 'Family'",
        ),
        (
            'genres excludes ["Crime", "drama"]',
            "genres not_contains 'Crime'; genres not_contains 'Drama'",
        ),
        ('content_rating not in ["r", "G"]', "content_rating != 'R'; content_rating != 'G'"),
        ('content_rating <= "PG"', "content_rating in ['G', 'PG']"),
        ('content_rating == "G" or content_rating in ["R"]', "content_rating in ['G', 'R']"),
        (
            'genres contains "Crime" or "Horror" in genres',
            "genres contains_any ['Crime', 'Horror']",
        ),
        ("not (sponsored or runtime > 100)", "sponsored != True; runtime <= 100"),
        ('title contains "undertow"', "title contains 'Undertow'"),
        ("streaming_services is not empty", "streaming_services != []"),
        (
            "streaming_services contains any user.services",
            "streaming_services contains_any ['Hulu']",
        ),
        ("id not in user.history", "id != 'm01'"),
        ("short", "runtime <= 100"),
    ],
)
def test_predicates_are_split_into_its_operators(export, out, predicate, written):
    lines = ('services "hulu"', 'history "m01"', f"volunteer {predicate}", "policies none")
    export("define short = runtime <= 100\n" + one_task(*lines))
    assert comparisons(out) == written
    assert read_tasks(out)["t"]["user_services"] == ["Hulu"]


def test_every_spelling_in_the_catalog_is_written(export, out):
    catalog = movies()
    catalog[1]["genres"] = ["comedy"]
    export(one_task('volunteer genres contains "Comedy"'), catalog=catalog)
    assert comparisons(out) == "genres contains_any ['Comedy', 'comedy']"


_TESTS = [
    *(f"runtime {op} 104" for op in ("<", "<=", ">", ">=", "==", "!=")),
    *("rating > 6.9", "rating in 6..7.3", "release_date > 2025-06-06", "sponsored"),
    *(f'genres {op} ["comedy", "Drama"]' for op in ("contains any", "contains all", "excludes")),
    *(f'content_rating {op} "pg"' for op in ("<", ">=", "==", "!=")),
    *('genres contains "Horror"', 'director contains "drury"', "streaming_services is empty"),
]
_PREDICATES = st.recursive(
    st.sampled_from(_TESTS),
    lambda inner: (
        inner.map("not ({})".format)
        | st.builds("({}) {} ({})".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=3,
)


@settings(max_examples=50)
@given(_PREDICATES)
def test_a_predicate_keeps_its_matches_or_has_an_or(tmp_path_factory, predicate):
    folder = tmp_path_factory.mktemp("property")
    source = write_sources(folder / "suite", one_task(f"hidden {predicate}", "policies none"))
    try:
        suite = load_suite(source)
    except TaurecError:
        write_sources(source, one_task(f"hidden {predicate}", "policies none", "expect none"))
        suite = load_suite(source)
    try:
        export_suite(source, folder / "out")
    except TaurecError as error:
        assert "τ-Rec has no `or`" in str(error) or "lists hold only text" in str(error)
    else:
        assert their_matches(read_tasks(folder / "out")["t"], movies()) == our_matches(suite, "t")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("hidden runtime <= 100 or rating >= 7", "no `or` across fields"),
        ("hidden runtime not in 100..120", "no `or`"),
        ("hidden runtime in [96, 88]", "lists hold only text"),
        ("hidden runtime < vote_count", "one field with a value"),
        ('hidden title contains "At"', '"Goose Patrol"'),
        ("hidden id not in user.history", "tests nothing"),
        ("on_ask runtime <= 100 and rating >= 7", "one `on_ask` line for each field"),
        ("volunteer lowest runtime", "no best-of wishes"),
        ("hidden runtime / 60 < 2", "no arithmetic"),
        ("hidden runtime < limit", "no arithmetic"),
        ('hidden director == item("m01").director', "with `item(…)`"),
        ("on_ask runtime < 90 else runtime < 100", "no fallbacks"),
        ('after 1 offer { says "Hm." }', "no events"),
        ('after 1 offer { set rating = 1 where id == "m01" }', "no events"),
        ("fact age = 14", "no facts"),
        ("turns 5", "the same turns"),
        ("patience 1", "any number of offers"),
        ("policies cheap", "`cheap` is not one (declared at"),
        ("policies just_one", "as `single_recommendation`"),
    ],
)
def test_what_it_cannot_hold_is_refused_by_task_and_line(refusal, line, reason):
    own = 'policy cheap {\n says "x"\n require runtime < 200\n}\n'
    own += 'policy just_one {\n says "x"\n must recommend at most 1\n}\ndefine limit = 100\n'
    scored = () if line.startswith("policies") else ("policies none",)
    tasks = one_task('volunteer genres contains "Comedy"', line, *scored)
    [_, fault] = refusal(tasks, policies=POLICIES + own).splitlines()
    assert "tasks.tau:3: task `t`" in fault and reason in fault


def test_all_faults_are_told_at_once(refusal):
    family = "task f for $n in [100, 110] {\n  volunteer runtime < $n or sponsored\n}\n"
    message = refusal(family + 'task "a/b" {\n  volunteer sponsored\n}\n')
    for place in ("2: task `f_100`", "2: task `f_110`", "4: task `a/b`"):
        assert f"tasks.tau:{place}" in message


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("within 2", "within 3", "`sponsored` is not τ-Rec's"),
        ("at most 1", "at most 2", "which is `must recommend at most 1`"),
        ("  when user.services is not empty\n", "", "`availability` is not τ-Rec's"),
        ('when content_rating in ["R",', 'when content_rating in ["G", "R",', "`age_restricted`"),
        ('tells content_rating in ["R",', 'tells content_rating in ["G",', "is R or NC-17"),
        (
            "policy sponsored",
            'tool ad(sponsored) {\nsays "x"\ntells sponsored\n}\npolicy sponsored',
            "no tool `ad`",
        ),
    ],
)
def test_a_changed_policy_or_tool_is_refused(refusal, old, new, reason):
    tasks = one_task('services "Netflix"', "volunteer runtime < 100")
    message = refusal(tasks, policies=POLICIES.replace(old, new))
    assert reason in message and "policies.tau:" in message


def test_a_policy_in_other_words_is_the_same_policy(export, out):
    policies = POLICIES.replace('when content_rating in ["R", "NC-17"]', "when adult")
    policies += 'define adult = content_rating >= "R"\npolicy be_kind {\n  says "Be kind."\n}\n'
    export(one_task("volunteer runtime < 100"), policies=policies.replace("Commit to", "Pick"))
    assert len(read_tasks(out)["t"]["policy_flags"]) == 7
    document = (out / "policy.md").read_text(encoding="utf-8")
    assert "## 5. Single Recommendation\nPick one title." in document
    assert document.endswith("## 8. Be Kind\nBe kind.\n")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"rating": None}, '`rating` of every movie, and it is missing for "m01"'),
        ({"runtime": 96.5}, "a whole number"),
        ({"content_rating": "r"}, 'the rating "r"'),
        ({"director": ""}, 'judge "Paper Lanterns" the other way'),
    ],
)
def test_a_catalog_that_it_would_read_otherwise_is_refused(refusal, change, reason):
    first, *rest = movies()
    tasks = one_task('volunteer director != "Anselm Drury"')
    assert reason in refusal(tasks, catalog=[first | change, *rest])


def test_another_domain_or_other_tools_are_refused(refusal):
    lamps = [{"id": "a", "watts": 5, "streaming_services": ["x"], "content_rating": "G"}]
    message = refusal(one_task("volunteer watts < 9"), catalog=lamps, policies="")
    assert "domain.tau:1: τ-Rec's format holds only its movies" in message and "`t`" in message
    message = refusal(one_task("volunteer sponsored"), policies="", domain="tools filter_catalog")
    assert "domain.tau:5: τ-Rec has no `filter_catalog`" in message


def test_wording_is_reported_as_left_out(export, out):
    result = export(
        one_task(
            'hidden runtime < 90 says "short" hint "Too long."',
            *("expect unique", 'label area = "kids"', "patience 20", "policies none"),
        )
    )
    left_out = [remark.split(",")[0] for remark in result.left_out]
    assert left_out == ["`says`", "`hint`", "`expect`", "the label `area`"]
    assert read_tasks(out)["t"]["persona"]


def test_ids_that_file_systems_confuse_get_files_of_their_own(export, out):
    ids = ["a b", "a_b", "A_B", "..", ".hidden"]
    export("".join(f'task "{name}" {{\n  volunteer sponsored\n}}\n' for name in ids))
    assert sorted(read_tasks(out)) == sorted(ids)
    assert len({path.name.lower() for path in (out / "tasks").iterdir()}) == len(ids)


def test_force_leaves_no_stale_task_and_spares_the_suite(export, out, tmp_path):
    export("task old {\n  volunteer sponsored\n}\n")
    old = (out / "tasks" / "old.json").read_bytes()
    with pytest.raises(UsageError, match="--force"):
        export(one_task("volunteer sponsored"))
    export(one_task("volunteer sponsored"), force=True)
    assert list(read_tasks(out)) == ["t"] and old in snapshot(out).values()

    suite = tmp_path / "suite"
    (suite / "all.tau").write_text('include "domain.tau"\ninclude "tasks.tau"\n')
    before = snapshot(suite)
    for source in (suite, suite / "all.tau"):
        with pytest.raises(UsageError, match="choose another folder"):
            export_suite(source, suite, force=True)
    assert snapshot(suite) == before


def test_the_command_takes_a_bundle(tmp_path, out):
    source = write_sources(tmp_path / "suite", one_task("volunteer sponsored"))
    write_bundle(load_suite(source), tmp_path / "bundle")
    result = taurec("export", tmp_path / "bundle", "-o", out, fresh=True)
    assert result.returncode == 0 and "not comparable" in result.stdout
    assert read_json(out / "catalog.json") == movies()


def test_the_shipped_movies_keep_their_answers(out, tmp_path):
    source = ROOT / "tasks_src" / "movies"
    export_suite(source, out)
    assert import_suite(out, tmp_path / "again").faithful
    ours, again = load_suite(source), load_suite(tmp_path / "again")
    assert {t: again.answers(t) for t in again.task_ids} == {
        t: ours.answers(t) for t in ours.task_ids
    }


def test_a_label_chooses_the_tasks_and_the_others_need_not_fit(tmp_path, out):
    tasks = one_task("volunteer runtime < 100", 'label split = "test"')
    source = write_sources(tmp_path / "suite", tasks + "task best { volunteer lowest runtime }\n")
    result = taurec("export", source, "--to", "tau-rec", "-o", out, "--label", "split=test")
    assert result.returncode == 0, result.stderr
    assert [path.name for path in (out / "tasks").iterdir()] == ["t.json"]


def test_what_a_domain_says_of_itself_is_reported_as_left_out(tmp_path, out):
    suite = load_suite(write_sources(tmp_path / "suite", one_task("volunteer runtime < 100")))
    write_bundle(with_domain(suite, version="2", about="Films."), tmp_path / "bundle")
    assert export_suite(tmp_path / "bundle", out).left_out == ["the domain's `version` and `about`"]
