import codecs
import json

import pytest

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.task import Expect, Fact, Seen
from taurec_dsl.language.analysis import Analyzer, analyze
from taurec_dsl.loading import load_suite
from tests.support import CASES

COMEDY = 'volunteer genres contains "Comedy"'


def test_a_family_makes_one_task_for_each_combination(make_suite):
    suite = make_suite("""
        task short for $genre in ["Comedy", "Science Fiction"], $tag in [on_ask, hidden] {
          about "A ${genre} night, for $5 or ${other}."
          volunteer genres contains $genre
          $tag runtime <= 110
        }
    """)
    assert suite.task_ids == [
        "short_comedy_on_ask",
        "short_comedy_hidden",
        "short_science_fiction_on_ask",
        "short_science_fiction_hidden",
    ]
    task = suite.task("short_comedy_hidden")
    assert task.persona.about == "A Comedy night, for $5 or ${other}."
    assert task.labels == {"complexity": "simple", "reveal_difficulty": "hidden", "family": "short"}


@pytest.mark.parametrize(
    ("values", "suffixes"),
    [
        ('"$", "$$"', ["1", "2"]),
        ('"A b", "a-B", "c"', ["1", "2", "3"]),
        ('"Disney+", "Zoë 2"', ["disney", "zoë_2"]),
        ("6.5, 2025-06-01, true", ["6_5", "2025_06_01", "true"]),
        ('["a", "b"], ["c"]', ["a_b", "c"]),
    ],
)
def test_how_values_go_into_a_familys_names(make_suite, values, suffixes):
    suite = make_suite(f"task t for $x in [{values}] {{\n{COMEDY}\nlabel x = $x\n}}")
    assert suite.task_ids == [f"t_{suffix}" for suffix in suffixes]


def test_a_parameter_stands_for_any_literal(make_suite):
    suite = make_suite("""
        task t for $n in [2], $seen in ["m08"], $apps in [["Hulu", "Netflix"]], $most in [100] {
          services $apps
          history $seen rated $n
          fact age = $n
          volunteer runtime in 90..$most
          turns $n
          expect 1..$n
        }
    """)
    [task] = suite.tasks
    assert (task.turns, task.expect) == (2, Expect(1, 2))
    assert task.persona.services == ("Hulu", "Netflix")
    assert task.persona.history == (Seen("m08", 2),)
    assert suite.answers(task.id) == ["m01"]


def test_a_tasks_persona_lines_replace_the_named_personas(make_suite):
    suite = make_suite(f"""
        persona p {{
          about "Tired."
          services "Netflix"
          history "m03" rated 8, "m01"
          fact age = 14 called "how old" says "I'm fourteen"
          fact pets = ["cat"]
        }}
        task t {{
          services ["Hulu",]
          fact age = 40
          persona p
          {COMEDY}
        }}
    """)
    user = suite.task("t").persona
    assert (user.about, user.services) == ("Tired.", ("Hulu",))
    assert user.history == (Seen("m03", 8), Seen("m01"))
    assert user.facts == (Fact("age", 40), Fact("pets", ("cat",)))
    assert suite.world.domain.fact["age"].called == ("how old",)


def test_a_list_that_the_user_lacks_is_empty(make_suite):
    suite = make_suite("""
        policy avoid {
          says "Mind what they avoid."
          require genres excludes user.avoids
        }
        task picky { fact avoids = ["Drama"]
          volunteer genres contains "Horror" }
        task easy { volunteer genres contains "Horror" }
    """)
    assert (suite.answers("picky"), suite.answers("easy")) == (["m08"], ["m08", "m09"])


def test_wording_may_go_on_the_next_lines(make_suite):
    suite = make_suite('''
        define short = runtime <= 100
          says "something short"
        task "a name: with spaces" {
          about """
            First line,
              and a "second".
          """
          hidden short  # why not
            # a comment between
            says "brief"

            hint "Too\\u00a0long."
          volunteer (genres contains "Comedy"
                     or genres contains "Horror")
          policies none
        }
    ''')
    task = suite.task("a name: with spaces")
    assert task.persona.about == 'First line,\n  and a "second".'
    first = task.constraints[0]
    assert (first.says, first.hint, first.predicate.says) == (
        "brief",
        "Too\xa0long.",
        "something short",
    )
    assert task.policies == ()


def test_statement_words_are_not_reserved_and_names_may_be_in_any_script(tmp_path):
    item = {"id": "1", "hidden": True, "label": "x", "says": 3, "größe": 2, "रंग": "a", "none": 1}
    item |= {"task": "a", "user": "b", "contains": ["nuts"]}
    (tmp_path / "c.json").write_text(json.dumps([item]))
    (tmp_path / "s.tau").write_text(
        """
        domain title { catalog "c.json"
          title label
          field label: text called "label" }
        define hint = none == 1
        task task {
          hidden hidden
          on_ask label == "x" says "x"
          volunteer says >= 3 and größe < 3 and रंग == "a" and hint
          volunteer task == "a" and user != user.id and contains contains "nuts"
          label label = "label"
        }
        task 007 { volunteer hidden }
        """,
        encoding="utf-8",
    )
    suite = load_suite(tmp_path)
    assert suite.task_ids == ["task", "007"]
    assert suite.answers("task") == ["1"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.replace("  volunteer ", "\tvolunteer\xa0").rstrip().encode(),
    ],
)
def test_sources_as_editors_save_them(write_suite, save):
    path = write_suite(
        'task t {\n  about """a\n  b"""\n  volunteer cast contains "Zoë Lindqvist"\n}\n'
    )
    clean = load_suite(path).tasks
    path.write_bytes(save(path.read_text(encoding="utf-8")))
    assert load_suite(path).tasks == clean


def test_a_folder_is_one_namespace_and_each_file_is_read_once(tmp_path):
    base = (CASES / "base.tau").as_posix()
    (tmp_path / "deep" / "er").mkdir(parents=True)
    (tmp_path / "a.tau").write_text(
        f'include "{base}"\ninclude "deep/er/z.tau"\ntask a {{ volunteer z }}'
    )
    (tmp_path / "deep/er/z.tau").write_text(
        f'include "../../a.tau"\ninclude "{base}"\ndefine z = sponsored'
    )
    (tmp_path / ".backup.tau").write_text("not the language")
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    assert load_suite(tmp_path).answers("a") == ["m04", "m07"]


def test_the_defaults_of_a_domain(make_suite):
    domain = make_suite(f"task t {{ {COMEDY} }}").world.domain
    assert (domain.key, domain.title) == ("id", "title")
    assert domain.search == (
        *("title", "genres", "overview", "cast", "director"),
        *("streaming_services", "content_rating"),
    )
    assert domain.summary[:2] == ("id", "title")
    assert "overview" not in domain.summary
    assert "filter_catalog" not in domain.tools
    assert "check_availability" in domain.tools


def test_a_catalog_without_a_key_can_have_no_history(tmp_path):
    (tmp_path / "c.csv").write_text("name,price\nA,1\nB,2\n")
    (tmp_path / "s.tau").write_text('domain d { catalog "c.csv" }\ntask t { history "1" }')
    [error] = analyze(tmp_path).errors
    assert (error.code, error.line) == ("unknown-item", 2)


def test_an_ambiguous_column_is_an_error_only_where_it_is_used(tmp_path):
    (tmp_path / "c.csv").write_text("id,name,added\n1,A,01/02/2024\n2,B,03/04/2024\n")
    domain = 'domain d {\n  catalog "c.csv"\n}\n'
    (tmp_path / "s.tau").write_text(domain + 'task t { volunteer name == "A" }')
    assert analyze(tmp_path).diagnostics == []
    tasks = "task t { volunteer added > 2024-03-01 }\ntask u { volunteer added is empty }"
    (tmp_path / "s.tau").write_text(domain + tasks)
    [error] = analyze(tmp_path).diagnostics
    assert (error.code, error.line) == ("catalog", 2)
    assert "01/02/2024" in error.message
    assert "format" in " ".join(error.help)


@pytest.mark.parametrize("name", ["missing", "empty", "notes.txt"])
def test_a_path_that_is_no_suite(tmp_path, name):
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").touch()
    with pytest.raises(UsageError, match=name):
        analyze(tmp_path / name)


def test_analysing_again_gives_what_a_fresh_analysis_gives(write_suite):
    persona = 'persona p { services "Hulu" }\n'
    first = f"task a {{\n persona p\n {COMEDY}\n hidden runtime <= 200\n}}\n"
    second = 'task b {\n persona q\n volunteer genres contains "Horor"\n}\n'
    strict = 'policy short {\n says "Short."\n require runtime <= user.most\n}\n'
    edits = [
        persona + first + second,
        "\n\n# moved\n" + persona + first + second,
        persona.replace("Hulu", "Nowhere") + first + second,
        persona + second + first + first,
        persona + "persona q { fact most = 90 }\n" + first + second + strict,
        persona + 'persona q { fact most = "x" }\n' + first + second + strict,
        persona + first.replace("}", "") + second,
        persona + first,
    ]
    path = write_suite("")
    header, analyzer = path.read_text(), Analyzer(path)
    for edit in edits:
        again = analyzer.analyze({path.resolve(): header + edit}).as_json()
        assert again == analyze(write_suite(edit)).as_json()


def test_a_changed_catalog_is_read_again(tmp_path):
    (tmp_path / "c.csv").write_text("id,price\na,1\n")
    (tmp_path / "s.tau").write_text('domain d { catalog "c.csv" }\ntask t { volunteer price < 5 }')
    analyzer = Analyzer(tmp_path)
    assert analyzer.analyze().suite.answers("t") == ["a"]
    (tmp_path / "c.csv").write_text("id,price\na,9\nb,2\n")
    assert analyzer.analyze().suite.answers("t") == ["b"]
