"""τ-Rec's domains, which it calls tracks: their fields, and the everyday words for them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from taurec_dsl.model.domain import FieldType
from taurec_dsl.model.predicate import Value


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
)

_OTHER = Track(name="items", noun="item", fields={"id": TrackField("text")})


def track_of(columns: Collection[str]) -> Track:
    """The track that a catalog with these columns belongs to, going by what sets them apart."""
    for track, rival in ((MOVIES, BOOKS), (BOOKS, MOVIES)):
        if sum(name in columns for name in track.fields if name not in rival.fields) >= 2:
            return track
    return _OTHER
