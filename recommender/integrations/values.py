"""Takes values out of a service's JSON. One of the wrong type or size counts as absent.

The readers of exports refuse such a value instead, since they have a report in which to say why.
"""

from typing import Any

from recommender.importers.exports.values import text as as_written
from recommender.importers.records import MAX_NAME_LENGTH, Spelling
from recommender.importers.table.cells import clean, mbid

# What Navidrome, gonic and supysonic report for a file without the tag, case-folded.
PLACEHOLDER_ARTISTS = {"[unknown artist]", "unknown artist", "[unknown]"}
PLACEHOLDER_ALBUMS = {"[unknown album]", "unknown album", "[non-album tracks]"}


def text(value: Any, longest: int = MAX_NAME_LENGTH) -> str:
    if len(written := as_written(value)) > longest:
        return ""
    cleaned = clean(written)
    return cleaned if len(cleaned) <= longest else ""  # normalising can lengthen it


def number(value: Any, lowest: float, highest: float) -> float | None:
    try:
        return found if lowest <= (found := float(value)) <= highest else None
    except TypeError, ValueError, OverflowError:
        return None


def uuid(value: Any) -> str:
    return mbid(text(value))


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[dict[str, Any]]:
    """JSON that was translated from XML gives a list of one as the item itself."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def spelling(artist: Any, title: Any, album: Any = None, recording: Any = None) -> Spelling | None:
    found = Spelling(text(artist), text(title), text(album), uuid(recording))
    if not (found.artist and found.title) or found.artist.casefold() in PLACEHOLDER_ARTISTS:
        return None
    return found._replace(album="") if found.album.casefold() in PLACEHOLDER_ALBUMS else found
