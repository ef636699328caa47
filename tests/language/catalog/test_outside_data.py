import json

import pytest

from taurec_dsl.core.search import SearchIndex
from taurec_dsl.language.catalog.reading import read_catalog
from taurec_dsl.language.catalog.spec import CatalogSpec
from tests.language.catalog.support import delimited, items, read

PUBLIC = {
    "books.csv": (
        (10_000, "book_id", "title"),
        "authors",
        "books_count original_publication_year average_rating ratings_count work_ratings_count "
        "work_text_reviews_count ratings_1 ratings_2 ratings_3 ratings_4 ratings_5",
    ),
    "titles.csv": (
        (5_806, "id", "title"),
        "genres production_countries",
        "release_year runtime seasons imdb_score imdb_votes tmdb_popularity tmdb_score",
    ),
    "exercises.json": (
        (873, "id", "name"),
        "primary_muscles secondary_muscles instructions images",
        "",
    ),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_catalogs_get_the_types_that_a_person_would_give(public_catalogs, name):
    shape, lists, numbers = PUBLIC[name]
    reading = read_catalog(CatalogSpec(public_catalogs / name))
    assert (len(items(reading)), reading.catalog.key, reading.catalog.title) == shape
    assert {f.name: f.type for f in reading.catalog.fields if f.type != "text"} == {
        **dict.fromkeys(lists.split(), "list"),
        **dict.fromkeys(numbers.split(), "number"),
    }


@pytest.fixture(scope="module")
def real(tau_rec_data):
    path = tau_rec_data / "catalog.json"
    return json.loads(path.read_bytes()), read_catalog(CatalogSpec(path))


def test_the_real_catalog_comes_back_equal(real):
    films, reading = real
    assert json.loads(json.dumps(items(reading))) == films


@pytest.mark.parametrize("write_list", ["|".join, ", ".join, repr])
def test_the_real_catalog_is_the_same_as_csv(real, tmp_path, write_list):
    # A comma inside a name cannot be told from one between names.
    films = [film for film in real[0] if not any("," in name for name in film["cast"])]
    table = [
        [(write_list(v) or "[]") if isinstance(v, list) else v for v in film.values()]
        for film in films
    ]
    assert len(films) > 150
    assert (
        json.loads(json.dumps(items(read(tmp_path, delimited([list(films[0]), *table]))))) == films
    )


def test_a_genre_or_a_full_name_finds_its_films(real):
    films, reading = real
    index = SearchIndex(reading.catalog, ["title", "overview", "genres", "director", "cast"])
    wanted = {row for row, film in enumerate(films) if "Science Fiction" in film["genres"]}
    assert len(wanted) == 24
    assert set(index.search("science fiction")) <= wanted
    assert set(index.search("science fiction", 30)) >= wanted
    for row, film in enumerate(films):
        for person in filter(None, [film["director"], *film["cast"]]):
            assert row in index.search(person), person
