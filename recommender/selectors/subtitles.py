"""Matches the two titles of a Navidrome file by recording MBID.

Navidrome lists a file with a subtitle tag as "Title (Subtitle)" and scrobbles it as "Title".
"""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import User
from recommender import bulk
from recommender.identity import identify, list_title_prefixes
from recommender.importers.records import Spelling
from recommender.models import LibraryTrack, SongSpelling

from .scrobbles import MBID


def match_scrobbled_titles(tracks: Sequence[Spelling]) -> list[Spelling]:
    """Return `tracks`, each without its subtitle if its MBID is stored under the shorter title."""
    candidates = {track: _list_short_forms(track) for track in tracks}
    with_subtitle = [track for track, short_forms in candidates.items() if short_forms]
    stored_keys = {_get_key(stored) for stored in _find_by_mbid(SongSpelling.objects.all(), with_subtitle)}
    return [
        next((short for short in candidates[track] if _get_key(short) in stored_keys), track)
        for track in tracks
    ]


def match_library_titles(user: User, scrobbled: Sequence[Spelling]) -> list[Spelling]:
    """Return `scrobbled`, each with the subtitle that its MBID has in the library of `user`."""
    tracks = LibraryTrack.objects.filter(connection__user=user, song=OuterRef("song"))
    full_titles = {
        _get_key(short): stored.title
        for stored in _find_by_mbid(SongSpelling.objects.filter(Exists(tracks)), scrobbled)
        for short in _list_short_forms(stored)
    }
    return [each._replace(title=full_titles.get(_get_key(each), each.title)) for each in scrobbled]


def _list_short_forms(spelling: Spelling) -> list[Spelling]:
    titles = list_title_prefixes(spelling.title) if spelling.mbid else []
    return [spelling._replace(title=title) for title in titles]


def _get_key(spelling: Spelling) -> tuple[str, str]:
    return spelling.mbid, identify(spelling.artist, spelling.title).song


def _find_by_mbid(rows: QuerySet[SongSpelling], spellings: Sequence[Spelling]) -> list[Spelling]:
    matches = rows.filter(source_ids__in=bulk.among({MBID + each.mbid for each in spellings if each.mbid}))
    return [
        Spelling(artist, title, mbid=source_ids.removeprefix(MBID))
        for artist, title, source_ids in matches.order_by("-pk").values_list("artist", "title", "source_ids")
    ]
