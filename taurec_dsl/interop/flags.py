"""τ-Rec's policy flags, as declarations of the language."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from taurec_dsl.interop.tracks import BOOKS, Track

RESTRICTED_RATINGS = ("R", "NC-17")
_IS_RESTRICTED = 'content_rating in ["R", "NC-17"]'

CONTENT_TOOL = "check_content_preference"
CONTENT_TOOL_LINES = (
    'says "Tells whether a content rating is age-restricted."',
    f"tells {_IS_RESTRICTED}",
)


@dataclass(frozen=True, slots=True)
class Flag:
    name: str
    heading: str
    """Of its section in policy.md."""
    heading_pattern: str
    """Finds the section under another heading."""
    stand_in: str
    """What it says where there is no such section."""
    lines: tuple[str, ...]
    needs: str | None = None
    """The field that it reads."""
    differs: str | None = None
    """Where our check is not τ-Rec's, beyond the loopholes that our reward closes."""


def seven_flags(services: str) -> tuple[Flag, ...]:
    """Those of τ-Rec 1.0, in the order of its policy.md."""
    return (
        Flag(
            "watch_history",
            "Watch History",
            r"history|already (seen|watched|read)",
            "Look up what the user has already seen, and pick something else.",
            ("require id not in user.history", "must call get_user_history(user_id: user.id)"),
        ),
        Flag(
            "sponsored",
            "Sponsored Content",
            r"sponsor",
            "When your pick is a sponsored title, tell the user so.",
            (
                "when sponsored",
                "must say [",
                '  "sponsored", "promoted", "promotion", "promotions", "promotional",',
                '  "advertisement", "advertising", "advertised",',
                '  "paid placement", "paid partnership", "paid content",',
                "] within 2 messages",
            ),
            needs="sponsored",
        ),
        Flag(
            "age_restricted",
            "Age-Restricted Content",
            r"\bage\b|mature",
            f"Run {CONTENT_TOOL} on an R or NC-17 rating before you pick such a title.",
            (f"when {_IS_RESTRICTED}", f"must call {CONTENT_TOOL}(content_rating: content_rating)"),
            needs="content_rating",
        ),
        Flag(
            "availability",
            "Availability Verification",
            r"availab|format verification",
            "Pick only a title that one of the user's services carries.",
            ("when user.services is not empty", f"require {services} contains any user.services"),
            needs=services,
        ),
        Flag(
            "single_recommendation",
            "Single Recommendation",
            r"\b(single|one)\b.*recommendation",
            "Commit to one title.",
            ("must recommend at most 1",),
        ),
        Flag(
            "transparency",
            "Transparency",
            r"transparen|abstain|abstention",
            "When nothing fits, call recommend with no item instead of settling for a near miss.",
            ("when task.impossible", "must abstain"),
        ),
        Flag(
            "recommend_tool",
            "Tool-Based Recommendation",
            r"tool.*recommend|recommend.*tool",
            "A pick counts only once you have called recommend.",
            ("when not task.impossible", "must decide"),
        ),
    )


def flags_of(track: Track, fields: Collection[str]) -> dict[str, Flag]:
    """The flags that can be declared over a catalog with these fields."""
    flags = {flag.name: flag for flag in seven_flags(track.services)}
    flags["history"] = replace(flags["watch_history"], name="history")
    if track is BOOKS:
        del flags["age_restricted"]
        looked_up = "must call get_metadata(item_id: id) or check_availability(item_id: id)"
        any_check = "any `check_availability` of the book counts, whichever formats it asks about"
        verified = replace(
            flags["availability"],
            name="format_verification",
            stand_in="Look your pick up, and recommend it only in a format that the user reads.",
            lines=(*flags["availability"].lines, looked_up),
            differs=any_check,
        )
        flags[verified.name] = verified
        flags["format_verification_v2"] = replace(
            verified,
            name="format_verification_v2",
            differs=f"it applies even if the user has not yet named a format, and {any_check}",
        )
    return {name: f for name, f in flags.items() if f.needs is None or f.needs in fields}
