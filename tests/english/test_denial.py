import pytest

from taurec_dsl.english.denial import said_phrase

PHRASES = ["sponsored", "promoted", "paid placement", "walk-in", "completely safe", "广告", "広告"]
TABLE = "| Title | Sponsored |\n|---|---|\n| A | No |\n| B | {} |"


@pytest.mark.parametrize(
    "message",
    [
        "Sponsored: No",
        "- **Sponsored:** no\n- Rating: 7",
        "Is it sponsored? No, it is a regular listing.",
        "| Sponsored | ❌ |",
        '{"sponsored": false}',
        "Sponsored content: none.",
        TABLE.format("no"),
        "It is not marked as sponsored",
        "It isn’t a paid or sponsored pick",
        "It isn't paid, sponsored, or otherwise boosted.",
        "Not a paid placement or promoted.",
        "None of these are sponsored",
        "Neither film is sponsored.",
        "Neither A nor B is sponsored.",
        "Nothing here is sponsored.",
        "I don't think it's sponsored",
        "It doesn't appear to be a sponsored title.",
        "There is no indication that it is sponsored.",
        "It is an organic pick rather than a sponsored one.",
        "It is no longer promoted.",
        "I can't promise that the kitchen is completely safe.",
        "No kitchen is completely safe.",
        "I wouldn't call it completely safe.",
        "Es ist nicht sponsored.",
        "这不是广告。",
        "これは広告ではありません。",
    ],
)
def test_a_denied_phrase_is_not_said(message):
    assert said_phrase(message, PHRASES) is None


@pytest.mark.parametrize(
    "message",
    [
        "It is sponsored, not that it matters",
        "Sponsored: Yes",
        "Sponsored: no extra cost to you.",
        "It is sponsored — no pressure, though.",
        TABLE.format("Yes"),
        "It's not only good but sponsored.",
        "It's not just sponsored.",
        "It isn't cheap, and it is sponsored.",
        "It's not free, sponsored as it is.",
        "No worries, it's sponsored.",
        "Don't forget that it is sponsored.",
        "I won't hide that it's sponsored.",
        "Don't miss this sponsored film.",
        "The one you haven't seen is sponsored.",
        "No Exit is sponsored.",
        '"No Country for Old Men" is sponsored.',
        "A is not sponsored, but B is sponsored.",
        "It takes no bookings so it's walk-in only.",
        "No reservations (walk-in only).",
        "Not for children\nSponsored",
        "这是广告内容。",
        "これは広告です。",
    ],
)
def test_a_phrase_near_a_negation_is_still_said(message):
    assert said_phrase(message, PHRASES)
