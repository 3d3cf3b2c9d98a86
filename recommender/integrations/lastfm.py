"""Last.fm's tags and similar tracks: https://www.last.fm/api"""

from dataclasses import dataclass, field
from typing import Any

from recommender.importers.exports.values import get
from recommender.importers.records import MAX_TAG_LENGTH, Spelling

from . import http, values
from .http import DeniedError, NonsenseError, RefusedError, UnavailableError

MOST_SIMILAR = 20
MOST_TAGS = 20
WEAKEST_TAG = 5  # of 100 for a track's strongest
RATE_LIMIT_WAIT = 300  # seconds

# Error codes, which come under any HTTP status.
UNKNOWN_TRACK = (6, 7)
OPERATION_FAILED = 8
RATE_LIMITED = 29
DENIALS: dict[float, str] = {
    4: "This key has no access to the service.",
    10: "It does not accept this key.",
    26: "It has suspended this key.",
}


@dataclass
class Lastfm:
    address: str
    key: str = field(repr=False)

    def tags(self, artist: str, title: str) -> list[tuple[str, float]]:
        """With weights from 0 to 1, the strongest first."""
        return [
            (name, count / 100)
            for tag in self._list("track.getTopTags", "toptags", "tag", artist=artist, track=title)
            if (name := values.text(tag.get("name"), MAX_TAG_LENGTH))
            and (count := values.number(tag.get("count"), WEAKEST_TAG, 100))
        ][:MOST_TAGS]

    def similar(self, artist: str, title: str) -> list[tuple[Spelling, float]]:
        """With scores from 0 to 1, the closest first."""
        tracks = self._list(
            "track.getSimilar", "similartracks", "track", artist=artist, track=title, limit=MOST_SIMILAR
        )
        found = [
            (spelling, match)
            for track in tracks
            if (spelling := values.spelling(get(track, "artist", "name"), track.get("name")))
            and (match := values.number(track.get("match"), 0, 100))
        ][:MOST_SIMILAR]
        scale = max([1, *(match for _, match in found)])  # the documentation's own example goes past 1
        return [(spelling, match / scale) for spelling, match in found]

    def _list(self, method: str, outer: str, inner: str, **parameters: Any) -> list[dict[str, Any]]:
        asked = {"method": method, "api_key": self.key, "format": "json", "autocorrect": 1} | parameters
        status, _, body = http.call("GET", f"{self.address.removesuffix('/2.0')}/2.0/", params=asked)
        code = values.number(body.get("error"), 1, 999)
        if code in UNKNOWN_TRACK:
            return []
        if code == RATE_LIMITED or status == 429:
            raise UnavailableError("It asked for fewer requests.", RATE_LIMIT_WAIT)
        if code in DENIALS:
            raise DeniedError(DENIALS[code])
        if code:
            kind = RefusedError if code == OPERATION_FAILED else UnavailableError
            raise kind(f"It answered with its error {code:g}.")
        if not isinstance(body.get(outer), dict):
            raise NonsenseError(status)
        return values.mappings(body[outer].get(inner))
