import pytest

from taurec_dsl.core.domain import Field
from taurec_dsl.language.catalog.headings import snake_case
from taurec_dsl.language.catalog.spec import FieldSpec
from tests.language.catalog.support import items, read, said, values


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("Release Date", "release_date"),
        ("RELEASE-DATE", "release_date"),
        ("releaseDate", "release_date"),
        ("IMDbRating", "imdb_rating"),
        ("imdbID", "imdb_id"),
        ("HTMLPage", "html_page"),
        ("Price ($)", "price"),
        ("Gro\u0308ße", "größe"),
        ("_id", "id"),
    ],
)
def test_snake_case(heading, name):
    assert snake_case(heading) == name


def test_default_key_and_title(tmp_path):
    catalog = read(tmp_path, "shop_id,book_id,name\n1,07,A\n1,7,B\n").catalog
    assert (catalog.key, catalog.title, catalog.row_of("7")) == ("book_id", "name", 1)
    catalog = read(tmp_path, "colour,n\nred,1\nred,2\n").catalog
    assert (catalog.fields[0], catalog.title) == (Field("id", "text", column=""), "id")
    assert [catalog.id_of(0), catalog.title_of(1)] == ["1", "2"]


def test_a_chosen_key_and_title_are_text(tmp_path):
    reading = read(tmp_path, "n,film\n1.50,300\n2,N/A\n", key="n", title="film")
    assert items(reading) == [{"n": "1.50", "film": "300"}, {"n": "2", "film": "N/A"}]
    [problem] = read(tmp_path, "id\n1\n", "a.csv", FieldSpec("id", "number")).problems
    assert (problem.field, problem.message) == ("id", "`id` is the key, which is always text")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ID,sku\na,x\n\n,y\n", 'row 4, column "ID": the key is empty'),
        ("ID,sku\na,x\nb,y\na,z\n", 'row 4, column "ID": the key "a" is also in row 2'),
    ],
)
def test_a_key_with_a_gap_or_a_repeat(tmp_path, content, message):
    reading = read(tmp_path, content)
    assert (reading.catalog, reading.problems[0].message) == (None, message)
    assert "`key sku`" in said(reading.problems[0])
    assert read(tmp_path, content, key="sku").catalog.key == "sku"


def test_names_that_are_not_in_the_file(tmp_path):
    content = "code,Film Name,runtime\na,Up,96\n"
    [problem] = read(tmp_path, content, key="cod").problems
    assert (problem.field, problem.help) == ("cod", ("did you mean `code`?",))
    lines = FieldSpec("runtme", "number"), FieldSpec("film", "text", column="Flim Name")
    reading = read(tmp_path, content, "a.csv", *lines, title="film_nme")
    assert {problem.field: problem.help[0] for problem in reading.problems} == {
        "runtme": "did you mean `runtime`?",
        "film": 'did you mean `"Film Name"`?',
        "film_nme": "did you mean `film_name`?",
    }


def test_columns_without_a_usable_name_need_a_from_line(tmp_path):
    content = ",id,3D,Not,Score,score,n,n\n0,a,yes,Al,1,2,3,4\n"
    reading = read(tmp_path, content)
    assert list(reading.catalog.columns) == ["id"]
    assert set(reading.doubts) == {"", "3d", "not", "score", "n"}
    assert '`field column_3d: text from "3D"`' in said(reading.doubts["3d"])
    assert '`field n: text from "n (2)"`' in said(reading.doubts["n"])
    lines = [
        FieldSpec("index", "number", ""),
        FieldSpec("deep", "bool", "3D"),
        FieldSpec("owner", "text", "NOT"),
        FieldSpec("critics", "number", "Score"),
        FieldSpec("critics_text", "text", "Score"),
        FieldSpec("m", "number", "n (2)"),
    ]
    [item] = items(read(tmp_path, content, "a.csv", *lines))
    assert list(item.items()) == [
        *{"index": 0, "id": "a", "deep": True, "owner": "Al", "critics": 1}.items(),
        *{"critics_text": "1", "score": 2, "n": 3, "m": 4}.items(),
    ]


def test_a_collision_is_a_problem_where_the_name_is_needed(tmp_path):
    assert read(tmp_path, "id,ID\na,b\n").catalog is None
    reading = read(tmp_path, "id,N,n\na,1,2\n", "a.csv", FieldSpec("n", "number"))
    assert '`field n: number from "N"`' in said(reading.problems[0])
    assert values(reading, "id") == ["a"]
