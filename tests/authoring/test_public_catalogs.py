import pytest

from taurec_dsl.authoring.generate.generating import generate
from taurec_dsl.authoring.generate.plan import Request
from taurec_dsl.authoring.init.starting import start_suite
from taurec_dsl.core.predicate import mentioned_fields
from tests.authoring.soundness import assert_well_made, cells, clean_suite

WISHED = {
    "books.csv": "authors original_publication_year average_rating ratings_count books_count "
    "work_text_reviews_count",
    "titles.csv": "type release_year age_certification runtime genres production_countries "
    "seasons imdb_score imdb_votes tmdb_popularity tmdb_score",
    "exercises.json": "force level mechanic equipment primary_muscles secondary_muscles category",
}


@pytest.mark.parametrize("name", WISHED)
def test_two_commands_give_200_sound_tasks(public_catalogs, tmp_path, name):
    start_suite(tmp_path, public_catalogs / name)
    examples = clean_suite(tmp_path).task_ids
    assert generate(tmp_path, tmp_path / "more.tau", Request(200)).shortfalls == []
    suite = clean_suite(tmp_path)
    tasks = [task for task in suite.tasks if task.id not in examples]
    assert len({frozenset(c.predicate for c in task.constraints) for task in tasks}) == 200
    assert sorted(cells(tasks).values()) == [22] * 7 + [23] * 2
    assert_well_made(suite, tasks)
    wished = {f for t in tasks for c in t.constraints for f in mentioned_fields(c.predicate)}
    assert wished <= set(WISHED[name].split())
    assert "filter_catalog" in suite.world.domain.tools
