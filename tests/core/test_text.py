"""Text is folded alike in predicates, phrases and search."""

import pytest

from taurec_dsl.english.denial import said_phrase
from tests.env.support import task_of

HEAD = 'domain d {\ncatalog "items.json"\nsearch note\n}'


def found(stored, wanted):
    """Whether a list, a text, a message and a search each have the wanted text."""
    items = [{"id": "a", "tags": [stored], "note": stored}, {"id": "b", "tags": [], "note": "-"}]
    world, task = task_of(
        f'on_ask tags excludes "{wanted}"; on_ask note excludes "{wanted}"', HEAD, items
    )
    in_list, in_text = (0 not in fitting.rows() for fitting in world.solve(task).fitting)
    return (
        in_list,
        in_text,
        bool(said_phrase(stored, [wanted])),
        world.search_index.search(wanted) == [0],
    )


@pytest.mark.parametrize(
    ("stored", "wanted"),
    [
        ("Children’s", "Children's"),
        ("Childrenʼs", "children's"),
        ("Science  Fiction", "Science Fiction"),
        ("Science Fiction", "science\u3000 fiction"),
        ("sci\u2011fi", "sci-fi"),
        ("pea\xadnut\u200b", "peanut"),
        ("ＰＣ", "pc"),
        ("ﾋﾟｰﾅｯﾂ", "ピーナッツ"),
    ],
)
def test_the_same_text_typed_otherwise_is_the_same(stored, wanted):
    assert found(stored, wanted) == (True, True, True, True)


@pytest.mark.parametrize(
    ("stored", "wanted"),
    [
        ("ピーナッツ入りのクッキー", "ピーナッツ"),
        ("这是广告内容。", "广告"),
        ("含有USB接口", "usb"),
        ("ขนมมีถั่วลิสงบด", "ถั่วลิสง"),
    ],
)
def test_scripts_without_spaces_have_words(stored, wanted):
    assert found(stored, wanted) == (False, True, True, True)


def test_a_word_is_still_not_found_inside_another():
    assert found("coconut", "nut") == (False, False, False, False)
