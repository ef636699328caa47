import pytest

from taurec_dsl.language.catalog.spec import FieldSpec
from tests.language.catalog.support import delimited, read, said, values


def column(folder, name, cells, *fields, delimiter=","):
    table = [["id", name], *([f"i{row}", cell] for row, cell in enumerate(cells))]
    return read(folder, delimited(table, delimiter=delimiter), "a.csv", *fields)


TEXT = [
    ("blurb", ["Two sisters, both tired, enter a contest.", "A town sinks, slowly."]),
    ("reviews", ["Cheap, but the portions are small", "Loud, and hard to find"]),
    ("author", ["James, Henry", "Baldwin, James", "Woolf, Virginia", "Le Guin, Ursula", "Eco, U."]),
    ("publishers", ["Rails, Inc.", "Acme, Ltd.", "Orbit"]),
    ("city", ["Paris, France", "Lyon, France", "New York, New York"]),
    ("address", ["1 High St, Leeds, UK", "2 Low Rd, York, UK"]),
    ("original_title", ["1776", "300", "Me, Myself, I"]),
    ("content_rating", ["NR", "Unrated", "PG", "None"]),
    ("country", ["NA", "ZA", "NO"]),
    ("region", ["NA", "EMEA", "APAC"]),
    ("motto", ['"Onward, upward"', '"Ever true"']),
    ("language", ["no", "en"]),
    ("sex", ["F"]),
    ("grade", ["+", "-", "++"]),
    ("room", ["007", "12"]),
    ("isbn13", ["9780439023481", "9.78043902348e+12"]),
    ("author_id", ["1", "2"]),
    ("screen", ["3D", "2D", "4K"]),
    ("decade", ["1990s", "2000s"]),
    ("release", ["1.2.10", "1.3.11"]),
    ("opens", ["12:30", "09:00"]),
    ("price_band", ["$", "$$"]),
    ("label", ["[draft]", "final"]),
]


@pytest.mark.parametrize(("name", "cells"), TEXT)
def test_text_stays_text(tmp_path, name, cells):
    reading = column(tmp_path, name, cells)
    assert (values(reading, name), dict(reading.doubts)) == (cells, {})


TYPED = [
    (
        "n",
        ["-750.0", "", "NaN", "unknown", "−2", "７．５"],
        [-750, None, None, None, -2, 7.5],
        None,
    ),
    ("n", ["7.375", "6.125"], [7.375, 6.125], None),
    ("n", ["1,234", "812"], [1234, 812], None),
    ("n", ["1,234", "0,5"], [1.234, 0.5], None),
    ("n", ["1'234.5", "1,23,456"], [1234.5, 123456], None),
    ("n", ["$1,299.00", "-$5", "0"], [1299, -5, 0], "$"),
    ("n", ["12,50 €", "3 €"], [12.5, 3], "€"),
    ("n", ["1 Season", "2 Seasons"], [1, 2], "Seasons"),
    ("n", ["90min", "95 minutes"], [90, 95], "minutes"),
    ("n", ["0", "1"], [0, 1], None),
    ("is_new", ["0", "1"], [False, True], None),
    ("new", ["Y", "N", "?"], [True, False, None], None),
    ("new", ["WAHR", "FALSCH"], [True, False], None),
    ("day", ["Sept. 1st, 2021", "2 May 2020", "TBA"], ["2021-09-01", "2020-05-02", None], None),
    ("day", ["01/01/2021", "02/02/2021"], ["2021-01-01", "2021-02-02"], None),
    ("tags", ["a|b", "[]", "", "Unknown", "|"], [("a", "b"), (), None, None, None], None),
    ("tags", ["a", "[]"], [("a",), ()], None),
    ("tags", ["['NA']", "None", "[None]"], [("NA",), None, None], None),
    ("tags", ["US|NA", "NA"], [("US", "NA"), ("NA",)], None),
    ("tags", [r"""["it's", 'a, b', 'c\'d\xe9']"""], [("it's", "a, b", "c'dé")], None),
    ("tags", ["[‘it’s’, ‘b’]"], [("it’s", "b")], None),
    ("tags", ['{a,"b c"}', "{b}", "{}"], [("a", "b c"), ("b",), ()], None),
    ("tags", ["{'a', 'b'}", "set()"], [("a", "b"), ()], None),
    ("tags", ["('a', 'b')", "('b',)", "()"], [("a", "b"), ("b",), ()], None),
    ("tags", ['"a", "b"', '"b"'], [("a", "b"), ("b",)], None),
    ("allergens", ["MILK", "NA", "EGG|MILK"], [("MILK",), None, ("EGG", "MILK")], None),
    ("sex", ["MALE", "NA", "FEMALE"], ["MALE", None, "FEMALE"], None),
    ("rated", ["PG", "NA", "R"], ["PG", None, "R"], None),
    ("prices", ["12,50", "24,99", "9,99"], [12.5, 24.99, 9.99], None),
    ("tags", ["[a, b]", "[c]"], [("a", "b"), ("c",)], None),
    ("sizes", ["38", "40", "38, 40"], [("38",), ("40",), ("38", "40")], None),
    ("genre", ["War, Drama", "Drama"], [("War", "Drama"), ("Drama",)], None),
    ("authors", ["Eco, U.; Poe, E.", "Poe, E."], [("Eco, U.", "Poe, E."), ("Poe, E.",)], None),
    ("authors", ["Al King, Jr., Bo Li", "Cy Wu"], [("Al King, Jr.", "Bo Li"), ("Cy Wu",)], None),
    ("crew", ["Al Bo, Cy Do, Ed Fa", "Gi"], [("Al Bo", "Cy Do", "Ed Fa"), ("Gi",)], None),
    ("parts", ["jam (fig, sugar), oil", "oil"], [("jam (fig, sugar)", "oil"), ("oil",)], None),
    ("maker", ["Acme", "N/A", "NA", "null"], ["Acme", None, None, None], None),
]


@pytest.mark.parametrize(("name", "cells", "expected", "unit"), TYPED)
def test_inferred_values(tmp_path, name, cells, expected, unit):
    reading = column(tmp_path, name, cells)
    assert not reading.doubts
    assert repr(values(reading, name)) == repr(expected)
    assert reading.catalog.fields[1].unit == unit


def test_pairs_of_numbers_under_a_plural_are_not_taken_for_decimals(tmp_path):
    cells = ["38,40", "40,42", "36"]
    assert "may be one number or a list" in column(tmp_path, "sizes", cells).doubts["sizes"].message
    for kind, first in (("list", ("38", "40")), ("number", 38.4)):
        assert (
            values(column(tmp_path, "sizes", cells, FieldSpec("sizes", kind)), "sizes")[0] == first
        )


# The cells, the start of the message, the line that it offers, and what that line gives.
DOUBTFUL = [
    (
        ["01/02/2021", "03/04/2021"],
        'row 2, column "x": "01/02/2021" may be 2021-02-01 or 2021-01-02',
        ('date format "%d/%m/%Y"', ["2021-02-01", "2021-04-03"]),
    ),
    (
        ["25/09/21"],
        'row 2, column "x": "25/09/21" has no century',
        ('date format "%d/%m/%y"', ["2021-09-25"]),
    ),
    (
        ["5-Sep-98"],
        'row 2, column "x": "5-Sep-98" has no century',
        ('date format "%d-%b-%y"', ["1998-09-05"]),
    ),
    (
        ["2021-09-25T23:30:00-05:00"],
        'row 2, column "x": "2021-09-25T23:30:00-05:00" has a time of day',
        ("date", ["2021-09-25"]),
    ),
    (
        ["812", "1.240"],
        'row 3, column "x": "1.240" may be 1.24 or 1240',
        ('number format "1.234,5"', [812, 1240]),
    ),
    (
        ["90 min", "95"],
        'row 3, column "x": "95" has no unit, unlike "90 min" in row 2',
        ('number unit "min"', [90, 95]),
    ),
    (
        ["Soho, London, UK", "Paris"],
        'row 2, column "x": "Soho, London, UK" may be one text or a list',
        ('list split ","', [("Soho", "London", "UK"), ("Paris",)]),
    ),
]


@pytest.mark.parametrize(("cells", "message", "remedy"), DOUBTFUL)
def test_an_ambiguous_column_is_text_until_the_offered_line_settles_it(
    tmp_path, cells, message, remedy
):
    reading = column(tmp_path, "x", cells)
    assert (values(reading, "x"), reading.problems) == (cells, ())
    assert reading.doubts["x"].message.startswith(message)
    line, expected = remedy
    assert f"`field x: {line}`" in said(reading.doubts["x"])
    field_type, *option = line.replace('"', "").split()
    settled = FieldSpec("x", field_type, **dict([option] if option else []))
    assert values(column(tmp_path, "x", cells, settled), "x") == expected


MIXED = [
    ("number", ["90 min", "2 Seasons"], '"2 Seasons" is in another unit than "90 min" in row 2'),
    ("number", ["1.5", "2,5"], '"2,5" has another decimal mark than "1.5" in row 2'),
    ("number", ["1", "#DIV/0!"], '"#DIV/0!" is not a number'),
    ("number", ["1", "1e999"], '"1e999" is not a finite number'),
    ("number", ["1", "9007199254740993"], '"9007199254740993" has more digits'),
    ("date", ["25/09/2021", "09/26/2021"], '"09/26/2021" has the month first, unlike "25/09/2021"'),
    ("date", ["2021-02-28", "2021-02-30"], '"2021-02-30" is not a date'),
    ("bool", ["yes", "maybe", "no"], '"maybe" is neither yes nor no'),
    ("list", ["['a']", "['b', 'c"], "\"['b', 'c\" is not a well-formed list"),
    ("list", ["[]", "[{'id': 1}]"], "\"[{'id': 1}]\" holds objects"),
]


@pytest.mark.parametrize(("field_type", "cells", "message"), MIXED)
def test_a_mixed_column_is_a_doubt_or_if_declared_a_problem(tmp_path, field_type, cells, message):
    reading = column(tmp_path, "x", cells)
    assert values(reading, "x") == cells
    assert reading.doubts["x"].message.startswith(f'row 3, column "x": {message}')
    assert "`field x: text`" in said(reading.doubts["x"])
    declared = column(tmp_path, "x", cells, FieldSpec("x", field_type))
    assert declared.problems == (reading.doubts["x"],)
    assert "x" not in declared.catalog.columns
    assert not column(tmp_path, "x", cells, FieldSpec("x", "text")).doubts


def test_the_rest_of_the_file_settles_a_decimal_mark(tmp_path):
    assert "may be 1.234 or 1234" in said(
        column(tmp_path, "x", ["1.234"], delimiter=";").doubts["x"]
    )
    assert values(read(tmp_path, "name;x;y\na;1.234;0,5\n"), "x") == [1234]
    assert values(read(tmp_path, "name;x;y\na;1.234;0.5\n"), "x") == [1.234]


def test_a_spreadsheets_count_of_days_is_no_number(tmp_path):
    doubt = column(tmp_path, "release_date", ["44464", "43897"]).doubts["release_date"]
    assert "count of days" in doubt.message


@pytest.mark.parametrize(
    ("line", "cells", "expected"),
    [
        (FieldSpec("x", "list", default=()), ["a", "", "N/A"], [("a",), (), ()]),
        (FieldSpec("x", "list", split="/"), ["a / b, c"], [("a", "b, c")]),
        (FieldSpec("x", "list"), ["Paris, France"], [("Paris", "France")]),
        (FieldSpec("x", "bool", default=False), ["x", "", "1"], [True, False, True]),
        (FieldSpec("x", "number", default=0), ["007", ""], [7, 0]),
        (FieldSpec("x", "number", unit="minutes"), ["90 min", "95"], [90, 95]),
        (FieldSpec("x", "number", unit="pounds"), ["£5"], [5]),
        (FieldSpec("x", "date", format="%Y%m%d"), ["20210925"], ["2021-09-25"]),
        (FieldSpec("x", "date", default="2000-01-01"), ["", "-"], ["2000-01-01"] * 2),
        (FieldSpec("x", "text"), ["2012.0", "a|b"], ["2012.0", "a|b"]),
    ],
)
def test_a_field_line_is_obeyed(tmp_path, line, cells, expected):
    assert values(column(tmp_path, "x", cells, line), "x") == expected


@pytest.mark.parametrize(
    ("line", "cell", "message"),
    [
        (FieldSpec("x", "number", unit="minutes"), "2 h", "is not in the declared unit"),
        (FieldSpec("x", "number", format="1,234.5"), "1,5", 'is not written like "1,234.5"'),
        (FieldSpec("x", "number", format="#.##"), "1", "the format of a number is"),
        (FieldSpec("x", "date", format="%m/%d/%Y"), "25/09/2021", "does not fit the format"),
        (FieldSpec("x", "date", format="%d/%m"), "25/09", "not a format for dates with a year"),
        (FieldSpec("x", "date", format="%d%d%Y"), "1", "not a format for dates with a year"),
        (FieldSpec("x", "text", default=" "), "a", "the default is no value"),
    ],
)
def test_a_field_line_that_does_not_fit(tmp_path, line, cell, message):
    [problem] = column(tmp_path, "x", [cell], line).problems
    assert message in problem.message
    assert problem.field == "x"
