"""τ-Rec's policy flags, as policies of the language."""

from dataclasses import dataclass, replace

from taurec_dsl.interop.tracks import BOOKS, Track
from taurec_dsl.model.domain import DeclaredTool, Domain
from taurec_dsl.model.policy import (
    CallPattern,
    MustCall,
    MustEnd,
    MustRecommendAtMost,
    MustSay,
    Policy,
)
from taurec_dsl.model.predicate import Condition, Constant, FieldRef, Not, TaskRef, UserRef

RESTRICTED_RATINGS = ("R", "NC-17")
_RATING = FieldRef("content_rating")
_IMPOSSIBLE = Condition(TaskRef(), "is true")
_DISCLOSURES = (
    *("sponsored", "promoted", "promotion", "promotions", "promotional"),
    *("advertisement", "advertising", "advertised"),
    *("paid placement", "paid partnership", "paid content"),
)

CONTENT_TOOL = DeclaredTool(
    "check_content_preference",
    "Tells whether a content rating is age-restricted.",
    (_RATING.field,),
    Condition(_RATING, "in", Constant(RESTRICTED_RATINGS)),
)


@dataclass(frozen=True, slots=True)
class Flag:
    heading: str
    """Of its section in policy.md."""
    heading_pattern: str
    """Finds the section under another heading."""
    policy: Policy
    """Its `says` stands in where there is no such section."""
    needs: str | None = None
    """The field that it reads."""
    differs: str | None = None
    """Where our check is not τ-Rec's, beyond the loopholes that our reward closes."""

    @property
    def name(self) -> str:
        return self.policy.name


def seven_flags(services: str) -> dict[str, Flag]:
    """Those of τ-Rec 1.0, in the order of its policy.md."""
    watch_history = Policy(
        "watch_history",
        "Look up what the user has already seen, and pick something else.",
        require=Condition(FieldRef("id"), "not in", UserRef("history")),
        duties=(MustCall((CallPattern("get_user_history", (("user_id", UserRef("id")),)),)),),
    )
    sponsored = Policy(
        "sponsored",
        "When your pick is a sponsored title, tell the user so.",
        when=Condition(FieldRef("sponsored"), "is true"),
        duties=(MustSay(_DISCLOSURES, within=2),),
    )
    age_restricted = Policy(
        "age_restricted",
        f"Run {CONTENT_TOOL.name} on an R or NC-17 rating before you pick such a title.",
        when=CONTENT_TOOL.tells,
        duties=(MustCall((CallPattern(CONTENT_TOOL.name, ((_RATING.field, _RATING),)),)),),
    )
    availability = Policy(
        "availability",
        "Pick only a title that one of the user's services carries.",
        when=Condition(UserRef("services"), "is not empty"),
        require=Condition(FieldRef(services), "contains any", UserRef("services")),
    )
    single = Policy(
        "single_recommendation", "Commit to one title.", duties=(MustRecommendAtMost(1),)
    )
    transparency = Policy(
        "transparency",
        "When nothing fits, call recommend with no item instead of settling for a near miss.",
        when=_IMPOSSIBLE,
        duties=(MustEnd("abstain"),),
    )
    recommend_tool = Policy(
        "recommend_tool",
        "A pick counts only once you have called recommend.",
        when=Not(_IMPOSSIBLE),
        duties=(MustEnd("decide"),),
    )
    flags = (
        Flag("Watch History", r"(watch|view|read)\w* history|^history|already", watch_history),
        Flag("Sponsored Content", r"sponsor", sponsored, needs="sponsored"),
        Flag("Age-Restricted Content", r"\bage\b|mature", age_restricted, needs=_RATING.field),
        Flag("Availability Verification", r"availab|format verif", availability, needs=services),
        Flag("Single Recommendation", r"\b(single|one)\b.*recommendation", single),
        Flag("Transparency", r"transparen|abstain|abstention", transparency),
        Flag("Tool-Based Recommendation", r"tool.*recommend|recommend.*tool", recommend_tool),
    )
    return {flag.name: flag for flag in flags}


def flags_of(track: Track, domain: Domain) -> dict[str, Flag]:
    """The flags that can be declared in this domain."""
    flags = seven_flags(track.services)
    history = flags["watch_history"]
    flags["history"] = replace(history, policy=replace(history.policy, name="history"))
    if track is BOOKS:
        del flags["age_restricted"]
        flags |= {flag.name: flag for flag in _format_flags(flags["availability"])}
    types = {"sponsored": "bool", _RATING.field: "text", track.services: "list"}
    usable = {None, *(field.name for field in domain.fields if field.type == types.get(field.name))}
    return {name: flag for name, flag in flags.items() if flag.needs in usable}


def _format_flags(availability: Flag) -> tuple[Flag, Flag]:
    pick = (("item_id", FieldRef("id")),)
    lookups = (CallPattern("get_metadata", pick), CallPattern("check_availability", pick))
    first = replace(
        availability.policy,
        name="format_verification",
        says="Look your pick up, and recommend it only in a format that the user reads.",
        duties=(MustCall(lookups),),
    )
    any_check = "any `check_availability` of the book counts, whichever formats it asks about"
    return (
        replace(availability, policy=first, differs=any_check),
        replace(
            availability,
            policy=replace(first, name="format_verification_v2"),
            differs=f"it applies even if the user has not yet named a format, and {any_check}",
        ),
    )
