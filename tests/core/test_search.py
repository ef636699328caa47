import random

import bm25s
import numpy as np
import pytest

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.domain import Field
from taurec_dsl.core.search import SearchIndex

FIELDS = [Field("id", "text"), Field("title", "text"), Field("tags", "list"), Field("n", "number")]


def index(*rows, fields=("title", "tags", "n")):
    items = [
        dict(zip(("id", "title", "tags", "n"), (str(i), *row, None, None), strict=False))
        for i, row in enumerate(rows)
    ]
    return SearchIndex(Catalog.from_items(FIELDS, items, "id", "title"), fields)


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("undertow", [0]),
        ("SCIENCE-fiction!", [0]),
        ("zoe lindqvist", [1]),
        ("Zoe\u0308", [1]),
        ("soren strasse", [1]),
        ("1999", [1]),
        ("東京", [2]),
        ("acme", [2]),
        ("nothing", []),
        ("\0 ?", []),
    ],
)
def test_words_are_split_on_punctuation_and_folded(query, rows):
    films = index(
        ("Salt/Undertow", ("Science Fiction",)),
        ("Søren’s Straße", ("Zoë Lindqvist",), 1999),
        ("東京物語", ("Acme™",)),
        (None,),
    )
    assert films.search(query) == rows


def test_the_best_come_first_and_ties_keep_catalog_order():
    films = index(*[("red fish",)] * 30, ("red red",), ("blue",))
    assert films.search("red") == [30, *range(19)]
    assert films.search("red", limit=0) == []
    assert index(("red",), fields=()).search("red") == []


def test_scores_equal_those_of_bm25s():
    chance = random.Random(1)
    vocabulary = [f"w{number}" for number in range(40)]
    texts = [chance.choices(vocabulary, k=chance.randint(1, 12)) for _ in range(200)]
    ours = index(*[(" ".join(text[:3]), tuple(text[3:])) for text in texts])
    theirs = bm25s.BM25(method="lucene")
    theirs.index(texts, show_progress=False)
    for _ in range(50):
        query = chance.choices(vocabulary, k=3)
        np.testing.assert_allclose(
            ours.scores(" ".join(query)), theirs.get_scores(query), rtol=1e-5
        )
