"""What trials share for speed changes nothing that any one of them sees."""

import pickle
from dataclasses import replace

import pytest

from taurec_dsl.core import text_index
from taurec_dsl.core.cache import PackedTexts, pack_texts
from taurec_dsl.core.catalog import NumericColumn
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.predicate import inputs
from taurec_dsl.core.trace import ToolUse
from taurec_dsl.env.episode import Episode
from tests.env.support import Talk, compiled, movies_domain, play, task_of

MOVIES = movies_domain("tools filter_catalog, get_metadata")
FILMS = 'domain films {\ncatalog "items.json"\nnoun "film"\nsearch title\n}\n'
ITEMS = [
    {"id": f"f{n}", "title": title, "plot": f"The plot of film {n}", "director": director}
    for n, (title, director) in enumerate(
        [
            ("Paper Lanterns", "Ada Marsh"),
            ("Gursha Inn", "Ada Marsh"),
            ("Quince Valley Road", "Quince Valley"),
            ("Sun Set", "Bo Reed"),
            ("Sunset", "Bo Reed"),
            ("Sun Set", "Cy Vale"),
        ]
    )
]


def filters_sent(episode):
    uses = (event for event in episode.events if isinstance(event, ToolUse))
    return repr([use.arguments["filters"] for use in uses if use.name == "filter_catalog"])


def test_equal_numbers_keep_their_own_spelling_in_filters():
    tasks = (f"task t{n} {{\nvolunteer rating >= {bound}\n}}\n" for n, bound in enumerate([7, 7.0]))
    suite = compiled(MOVIES + "".join(tasks))
    whole, decimal = (filters_sent(play("eager", suite.world, task)) for task in suite.tasks)
    assert "'value': 7}" in whole
    assert "'value': 7.0}" in decimal


def test_one_wish_is_worded_and_searched_for_by_each_users_own_facts():
    wish = "volunteer runtime <= user.minutes"
    tasks = (f"task t{most} {{\nfact minutes = {most}\n{wish}\n}}\n" for most in (95, 120))
    suite = compiled(MOVIES + "".join(tasks))
    for task, own, other in zip(suite.tasks, ("95", "120"), ("120", "95"), strict=True):
        episode = play("careful", suite.world, task)
        for text in (episode.events[0].text, filters_sent(episode)):
            assert own in text
            assert other not in text


def test_a_predicate_is_pickled_without_what_it_remembers():
    predicate = task_of("volunteer runtime <= 100")[1].constraints[0].predicate
    before = pickle.dumps(replace(predicate))
    assert inputs(predicate).fields == ["runtime"]
    assert pickle.dumps(predicate) == before


def test_an_episode_that_keeps_no_messages_says_so():
    episode = Episode(*task_of("volunteer runtime <= 100"), keeps_messages=False)
    episode.start()
    with pytest.raises(UsageError, match="keep no messages"):
        _ = episode.messages


def packed_films():
    world, task = task_of('volunteer director == "Ada Marsh"', FILMS, ITEMS)
    world.catalog.digest = "films"
    for column in world.catalog.columns.values():
        if not isinstance(column, NumericColumn):
            column.vocabulary = PackedTexts(*pack_texts(column.vocabulary))
    return world, task


def assert_names_are_found(world, task):
    talk = Talk(world, task).look_up("f1", "f2")
    assert talk.say("How about Quince Valley?").offered == ()
    assert talk.say("How about Valley Road?").offered == ("f2",)
    bare = Talk(world.without_tools, task)
    assert bare.say('How about "Paper Lanterns"?').offered == ("f0",)
    error = bare.use("recommend", title="S-unset")["error"]
    assert error.endswith('such as "f3", "f5", "f4"')
    assert bare.use("recommend", title="GurshaInn") == {"recommended": "f1"}


def test_texts_that_share_a_checksum_are_told_apart(monkeypatch):
    monkeypatch.setattr(text_index, "_entry", lambda _text, number: number)
    assert_names_are_found(*packed_films())


def test_a_cached_index_reads_no_whole_column_and_may_be_damaged(monkeypatch, tmp_path):
    monkeypatch.setenv("TAUREC_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(text_index, "CACHE_FROM_ITEMS", 0)
    assert_names_are_found(*packed_films())
    with monkeypatch.context() as patch:
        patch.delattr(text_index, "_packed")
        world, task = packed_films()
        assert_names_are_found(world, task)
        assert "_all" not in vars(world.catalog.columns["title"].vocabulary)
    for file in tmp_path.rglob("*.bin"):
        file.write_bytes(file.read_bytes()[:-8])
    assert_names_are_found(*packed_films())
