import json

import pytest

from taurec_dsl.language.analysis import Analyzer, analyze
from taurec_dsl.language.lint.manual import CODES, rule_text
from tests.support import CASES, ROOT, assert_current

DRAMA = 'volunteer genres contains "Drama"\n'


@pytest.fixture
def codes(write_suite):
    return lambda source: [d.code for d in analyze(write_suite(source)).diagnostics]


@pytest.fixture
def many_dramas(tmp_path):
    movies = json.loads((CASES / "movies.json").read_text(encoding="utf-8"))
    fillers = [{**movies[-1], "id": f"x{n}", "title": f"Ledger {n}"} for n in range(200)]
    epic = {**movies[5], "id": "epic", "title": "The Very Long Tide", "runtime": 240}
    (tmp_path / "many.json").write_text(json.dumps([*movies, *fillers, epic]))
    return tmp_path / "many.json"


@pytest.mark.parametrize("code", CODES)
def test_a_rules_examples_do_what_they_say(code, many_dramas):
    rule, path = rule_text(code), (CASES / "example.tau").resolve()
    catalog = many_dramas if code == "buried-answer" else None

    def found(example):
        text = example if example.startswith("domain") else f'include "base.tau"\n{example}'
        return [d.code for d in Analyzer(path, catalog).analyze({path: text}).diagnostics]

    assert code in found(rule.bad)
    assert found(rule.good) == []


@pytest.mark.generated
def test_the_rules_page_is_generated_from_the_rules():
    rules = [rule_text(code) for code in CODES]
    page = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    marker = "<!-- The rest of this page is generated from taurec_dsl/language/lint/rules/. -->\n"
    rows = "".join(f"| [`{r.code}`](#{r.code}) | {r.severity} | {r.summary} |\n" for r in rules)
    sections = "".join(
        f"\n## {r.code}\n\n{r.summary}\n\n{r.details}\n\n"
        f"Bad:\n\n```tau bad\n{r.bad}\n```\n\nGood:\n\n```tau\n{r.good}\n```\n"
        for r in rules
    )
    generated = f"\n| Code | Kind | When |\n|---|---|---|\n{rows}{sections}"
    assert_current(ROOT / "docs" / "rules.md", page.partition(marker)[0] + marker + generated)


def test_filter_catalog_unburies_an_answer(tmp_path, many_dramas):
    task = f"task t {{\n{DRAMA}on_ask runtime >= 200\n}}"
    for tools, expected in (("", ["buried-answer"]), ("tools filter_catalog, get_metadata", [])):
        (tmp_path / "s.tau").write_text(f'domain d {{\ncatalog "many.json"\n{tools}\n}}\n{task}')
        assert [d.code for d in analyze(tmp_path).diagnostics] == expected


@pytest.mark.parametrize(
    ("lines", "leaks"),
    [
        ('about "You hate thrillers."\nhidden genres excludes "Thriller"', True),
        ('about "You have 110 minutes."\nhidden runtime <= 110', True),
        ('likes "a length under 110"\non_ask runtime <= 110', True),
        ('hidden runtime <= 110 hint "Anything over 110 min is too long."', True),
        ('about "Nothing rated R, you said."\nhidden content_rating != "R"', True),
        (
            'on_ask runtime <= 120 says "no Horror, and short"\nhidden genres excludes "Horror"',
            True,
        ),
        ('about "You keep hearing about winter ledger."', True),
        ('likes "films like Undertow"', True),
        ('about "You live at number 110."\nhidden runtime <= 110', False),
        ('about "You have 7 cats."\nhidden rating >= 7.5', False),
        ('about "You work in R&D, where r is a variable."\nhidden content_rating != "R"', False),
        ('about "You allow PG-13."\nhidden content_rating != "PG"', False),
        ('about "You love a drama."\nhidden genres contains all ["Drama", "Horror"]', False),
        ('about "You fear the undertow at the beach."', False),
        ('about "You disliked Undertow II."', False),
        ('hidden genres excludes "Horror" says "no Horror"', False),
        ('on_ask genres excludes "Horror" says "no Horror"', False),
    ],
)
def test_what_counts_as_a_leak(codes, lines, leaks):
    assert ("leaked-constraint" in codes(f"task t {{\n{DRAMA}{lines}\n}}")) == leaks


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ('genres contains "Comedy"', 'genres contains any [" COMEDY"]', True),
        ('genres excludes "Comedy"', 'not genres contains "Comedy"', True),
        ('content_rating in ["R", "PG"]', 'content_rating == "pg" or content_rating == "R"', True),
        ("runtime in 90..110", "110.0 >= runtime\nvolunteer not runtime < 90", True),
        ("not sponsored", "sponsored == false", True),
        ("short", "runtime <= 100", True),
        ("runtime <= 100", "runtime < 100", False),
        (
            'genres contains all ["Comedy", "Family"]',
            'genres contains any ["Comedy", "Family"]',
            False,
        ),
        ("short", 'short\nservices "Hulu"', False),
        ("short", "short\npolicies none", False),
        ("short", "short\npatience 1", False),
    ],
)
def test_what_counts_as_the_same_task(codes, first, second, same):
    source = "define short = runtime <= 100\n"
    source += f"task a {{ volunteer {first}\n}}\ntask b {{ volunteer {second}\n}}"
    assert ("duplicate-task" in codes(source)) == same


def test_allow_silences_a_warning_in_its_own_block_only(codes):
    persona = 'persona p {{\nservices "Hulu", "Betamax"\n{}\n}}\n'
    inert = "task {} {{\npersona p\nvolunteer runtime <= {}\n"
    inert += "on_ask runtime >= 90\nhidden rating > 1\n{}\n}}\n"
    tasks = inert.format("a", 150, 'allow inert-constraint "a decoy"') + inert.format("b", 160, "")
    assert codes(persona.format("") + tasks) == ["unknown-value", "inert-constraint"]
    assert codes(persona.format('allow unknown-value "gone"') + tasks) == ["inert-constraint"]


def test_allow_in_the_domain_silences_a_warning_everywhere(tmp_path):
    catalog = (CASES / "movies.json").as_posix()
    source = f'domain d {{\ncatalog "{catalog}"\nallow unused "a library"\n}}\n'
    (tmp_path / "s.tau").write_text(f"{source}define x = sponsored\ntask t {{ {DRAMA} }}")
    assert analyze(tmp_path).diagnostics == []


def test_a_policy_may_list_values_that_the_catalog_partly_lacks(codes):
    policy = 'policy p {{\nsays "x"\nrequire content_rating not in [{}]\n}}\ntask t {{ {} }}'
    assert codes(policy.format('"R", "X"', DRAMA)) == []
    assert codes(policy.format('"X"', DRAMA)) == ["unknown-value"]


@pytest.mark.parametrize(("value", "expected"), [("Horor", ["unknown-value"]), ("Western", [])])
def test_a_fact_may_be_absent_from_the_catalog_but_not_misspelt(codes, value, expected):
    policy = 'policy p {\nsays "x"\nrequire genres excludes user.fears\n}\n'
    assert codes(f'{policy}task t {{\nfact fears = ["{value}"]\n{DRAMA}}}') == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [('"PG13"', ["unknown-value"]), ('"PG-13", "PG-13+"', []), ('"NC-17"', [])],
)
def test_so_may_a_value_in_an_order(tmp_path, values, expected):
    lines = f'catalog "{(CASES / "movies.json").as_posix()}"\n'
    lines += f'field content_rating: text order "G", "PG", {values}\n'
    (tmp_path / "s.tau").write_text(f"domain d {{\n{lines}}}\ntask t {{ {DRAMA} }}")
    assert [d.code for d in analyze(tmp_path).diagnostics] == expected


@pytest.mark.parametrize(
    ("constraint", "edit"),
    [
        ("not runtime > 100", "runtime <= 117"),
        ("100 >= runtime", "runtime <= 117"),
        ("runtime < 100 or rating > 9", "runtime <= 117 or rating > 9"),
        ("runtime in 120..100", "runtime in 100..120"),
        ('genres contains "Drma"', 'genres contains "Drama"'),
    ],
)
def test_the_smallest_edit_is_found_however_a_test_is_written(write_suite, constraint, edit):
    source = f'task t {{\nvolunteer genres contains "Thriller"\nvolunteer {constraint}\n}}'
    [error] = analyze(write_suite(source)).errors
    assert f'`{edit}` would admit "Undertow"' in error.help


def test_a_pasted_no_break_space_is_a_space(make_suite):
    suite = make_suite('task t { volunteer genres contains "Science\xa0Fiction" }')
    assert suite.answers("t") == ["m10", "m11"]


def test_a_task_is_winnable_if_any_one_answer_is(codes):
    policies = """
        policy quiet { says "No ads."
          must not say "sponsored" }
        policy loud { says "Ads."
          when sponsored
          must say "sponsored" }
    """
    assert codes(policies + 'task t { volunteer id in ["m04", "m05"] }') == []
    assert codes(policies + 'task t { volunteer id in ["m04", "m07"] }') == ["unwinnable"]


def test_a_fact_that_cannot_matter_is_not_missed(codes):
    source = """
        policy minors { says "Mind minors."
          when user.age < 17
          require content_rating != "R" }
        task child { fact age = 9
          volunteer sponsored or runtime < 90 }
        task unscored { volunteer sponsored
          policies none }
    """
    assert codes(source) == []
    assert codes(source + "task t { volunteer runtime > user.age\npolicies none }") == [
        "missing-fact"
    ]


def test_a_slip_in_a_fact_is_found_after_any_number_of_absent_values(tmp_path):
    names = [f"Director {chr(0x4E00 + n) * 3}" for n in range(300)] + ["Steven Spielberg"]
    (tmp_path / "a.csv").write_text("\n".join(["director", *names]), encoding="utf-8")
    absent = "".join(f'"Nobody {n}", ' for n in range(30))
    (tmp_path / "a.tau").write_text(f"""domain a {{ catalog "a.csv" }}
        task t {{ fact disliked = [{absent}"Steven Spielburg"]
          volunteer director not in user.disliked }}""")
    [found] = (d for d in analyze(tmp_path).diagnostics if d.code == "unknown-value")
    assert found.message == 'no item has "Steven Spielburg" in `director`'
