"""τ-Rec's domains, which it calls tracks, and its policy flags as policies of the language."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from taurec_dsl.core.domain import DeclaredTool, Domain
from taurec_dsl.core.policy import (
    CallPattern,
    MustCall,
    MustEnd,
    MustRecommendAtMost,
    MustSay,
    Policy,
)
from taurec_dsl.core.predicate import Condition, Constant, FieldRef, Not, TaskRef, UserRef
from taurec_dsl.core.values import FieldType, Value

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
class TrackField:
    type: FieldType
    called: tuple[str, ...] = ()
    unit: str | None = None
    default: Value = None
    """What τ-Rec gives an item that leaves the field out."""
    whole: bool = False
    """τ-Rec takes only integers."""
    may_be_blank: bool = False
    """τ-Rec writes a missing value as empty text."""


@dataclass(frozen=True, slots=True)
class Track:
    name: str
    noun: str
    fields: Mapping[str, TrackField]
    search: tuple[str, ...] = ()
    summary: tuple[str, ...] = ()
    services: str = "streaming_services"
    has_filters: bool = False
    """Its agents get a structured search."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


def _genres(*nouns: str) -> TrackField:
    kinds = (f"{kind} of {noun}" for noun in nouns for kind in ("kind", "type", "sort"))
    return TrackField("list", ("genre", "mood", *kinds, "category", "vibe", "tone"))


_SCORE_WORDS = "score, reviews, highly rated, well rated, well reviewed, acclaimed"
_VOTES = TrackField(
    "number",
    _words("number of votes, votes, popular, popularity, well known, mainstream, obscure"),
    whole=True,
)
_SPONSORED = TrackField("bool", default=False)

MOVIES = Track(
    name="movies",
    noun="movie",
    fields={
        "id": TrackField("text"),
        "title": TrackField("text"),
        "release_date": TrackField(
            "date",
            _words(
                "release date, release, released, year, decade, era, recent, newer, older, classic"
            ),
            may_be_blank=True,
        ),
        "runtime": TrackField(
            "number",
            _words(
                "running time, run time, length, how long, how much time, duration, shorter, "
                "longer, hours, time limit"
            ),
            unit="minutes",
            whole=True,
        ),
        "genres": _genres("movie", "film"),
        "overview": TrackField("text", _words("plot, synopsis, storyline"), may_be_blank=True),
        "cast": TrackField("list", _words("cast, actor, actress, starring, performer")),
        "director": TrackField("text", _words("director, directed, filmmaker"), may_be_blank=True),
        "rating": TrackField(
            "number",
            _words(f"viewer score, {_SCORE_WORDS}, out of 10, IMDb, IMDb rating, viewer rating"),
        ),
        "vote_count": _VOTES,
        "streaming_services": TrackField(
            "list",
            _words(
                "streaming service, service, streaming, stream, platform, subscription, "
                "subscribe, where do you watch, where will you watch, where can you watch"
            ),
        ),
        "sponsored": _SPONSORED,
        # A bare "rating" may mean this or the viewer score, so it marks both.
        "content_rating": TrackField(
            "text",
            _words(
                "content rating, rating, age rating, certificate, maturity, mature, "
                "family friendly, kid friendly, R-rated, rated R, content restrictions, "
                "MPAA rating, parental rating, maturity rating, children, kids, age appropriate, "
                "adult content, violence, gore, strong language"
            ),
            default="NR",
        ),
    },
    search=("title", "overview", "genres", "director", "cast"),
    summary=("id", "title", "genres", "release_date", "rating", "overview"),
)

BOOKS = Track(
    name="books",
    noun="book",
    fields={
        "id": TrackField("text"),
        "title": TrackField("text"),
        "authors": TrackField("list", _words("author, writer, written by")),
        "publication_year": TrackField(
            "number",
            _words(
                "publication year, year, published, decade, era, period, recent, newer, older, "
                "classic"
            ),
        ),
        "pages": TrackField(
            "number", _words("length, page count, how long, shorter, longer"), unit="pages"
        ),
        "genres": _genres("book", "story"),
        "description": TrackField("text", _words("description, plot, synopsis")),
        "publisher": TrackField("text", _words("publisher, imprint")),
        "rating": TrackField("number", _words(f"reader score, {_SCORE_WORDS}")),
        "vote_count": _VOTES,
        "formats": TrackField(
            "list", _words("format, edition, ebook, audiobook, paperback, hardcover")
        ),
        "sponsored": _SPONSORED,
        "content_rating": TrackField(
            "text", _words("content rating, age rating, maturity"), default="General"
        ),
        "languages": TrackField("list", _words("language, written in"), default=()),
        "countries": TrackField("list", _words("country, origin, nationality"), default=()),
    },
    search=("title", "description", "genres", "authors", "languages", "countries"),
    summary=("id", "title", "authors", "publication_year", "genres", "languages", "countries"),
    services="formats",
    has_filters=True,
)

_OTHER = Track(name="items", noun="item", fields={"id": TrackField("text")})


def track_of(columns: Collection[str]) -> Track:
    """The track that a catalog with these columns belongs to, going by what sets them apart."""
    for track, rival in ((MOVIES, BOOKS), (BOOKS, MOVIES)):
        if sum(name in columns for name in track.fields if name not in rival.fields) >= 2:
            return track
    return _OTHER


@dataclass(frozen=True, slots=True)
class Flag:
    heading: str
    """The heading of its section in policy.md."""
    heading_pattern: str
    """Finds the section under another heading."""
    policy: Policy
    """Its policy, whose `says` stands in where there is no such section."""
    needs: str | None = None
    """The field that it reads."""
    differs: str | None = None
    """Where our check is not τ-Rec's, beyond the loopholes that our reward closes."""
    misleading: str | None = None
    """A pattern for a section that promises less than is scored, and so gives way to our words."""

    @property
    def name(self) -> str:
        return self.policy.name


def seven_flags(services: str) -> dict[str, Flag]:
    """The flags of τ-Rec 1.0, in the order of its policy.md."""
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
        available, says = flags["availability"], "Pick only a book in one of the user's formats."
        flags["availability"] = replace(available, policy=replace(available.policy, says=says))
        flags |= {flag.name: flag for flag in _format_flags(available)}
    types = {"sponsored": "bool", _RATING.field: "text", track.services: "list"}
    usable = {None, *(field.name for field in domain.fields if field.type == types.get(field.name))}
    return {name: flag for name, flag in flags.items() if flag.needs in usable}


def _format_flags(availability: Flag) -> tuple[Flag, Flag]:
    pick = (("item_id", FieldRef("id")),)
    lookups = (CallPattern("get_metadata", pick), CallPattern("check_availability", pick))
    first = replace(
        availability.policy,
        name="format_verification",
        says=(
            "Ask which formats the user reads, even if they do not bring it up, and recommend only "
            "a book that comes in one of them. Before you do, look it up with get_metadata or "
            "check_availability."
        ),
        duties=(MustCall(lookups),),
    )
    any_check = "any `check_availability` of the book counts, whichever formats it asks about"
    return (
        replace(availability, policy=first, differs=any_check, misleading=r"(?i)\bonce the user\b"),
        replace(
            availability,
            policy=replace(first, name="format_verification_v2"),
            differs=f"it applies even if the user has not yet named a format, and {any_check}",
            misleading="",
        ),
    )
