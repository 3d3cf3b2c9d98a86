"""Evidence that one artist string, such as "A & B", names several artists.

A separator alone is no evidence, because "Simon & Garfunkel" is one artist.
"""

import re
from collections.abc import Collection, Iterable, Mapping

from accounts.models import User
from recommender import bulk
from recommender.identity import identify, list_joint_keys, list_main_artist_keys
from recommender.importers.exports.values import listed_credit
from recommender.importers.records import Spelling
from recommender.models import SongSpelling

from .songs import by_id, ids_by_key
from .visibility import get_visible_artists

MAX_JOINED_ARTISTS = 12
# After a comma, these usually continue a name: "Tyler, the Creator", "Earth, Wind & Fire".
_CONTINUATION = re.compile(r"^(?:the|jr|sr|his|her)\b|&|\band\b", re.I)


def find_split_spellings(spellings: Collection[Spelling]) -> dict[str, Spelling]:
    """Map song keys of the form "A & B" to a spelling of that title as "A feat. B".

    The evidence is a spelling with guests: one of `spellings`, or a stored one that they could be joining.
    """
    song_ids = ids_by_key({key for each in spellings for key in list_main_artist_keys(*each[:2])})
    rows = SongSpelling.objects.filter(song__in=bulk.among(set(song_ids.values()))).order_by("pk")
    # A merged song also has spellings under other keys, which need not resolve any more.
    stored = [
        Spelling(*names) for names in rows.values_list("artist", "title") if identify(*names).song in song_ids
    ]
    return index_by_joint_key([*stored, *spellings])


def index_by_joint_key(spellings: Iterable[Spelling]) -> dict[str, Spelling]:
    """Map each song key of the form "A & B" to the first of `spellings` that has it as "A feat. B"."""
    split_spellings: dict[str, Spelling] = {}
    for spelling in spellings:
        for key in list_joint_keys(*spelling[:2]):
            split_spellings.setdefault(key, spelling)
    return split_spellings


def find_duplicate_duets(split_spellings: Mapping[str, Spelling]) -> dict[str, Spelling]:
    """Return the items of `split_spellings` whose key and spelling resolve to two different songs."""
    joint_ids = ids_by_key(split_spellings)
    main_keys = {key: identify(*split_spellings[key][:2]).song for key in joint_ids}
    main_ids = ids_by_key(set(main_keys.values()))
    return {
        key: split_spellings[key]
        for key, song_id in joint_ids.items()
        if main_ids.get(main_keys[key], song_id) != song_id
    }


def split_comma_joined_artists(user: User, spelling: Spelling, artist_mbid_count: int) -> Spelling:
    """Return `spelling` with "A, B" as "A feat. B", for a client that is known to join artists with ", ".

    The evidence is one artist MBID per part, the same title by A, or A being a known artist while "A, B"
    is not. Without evidence, `spelling` is returned unchanged.
    """
    parts = spelling.artist.split(", ")
    if not 1 < len(parts) <= MAX_JOINED_ARTISTS:
        return spelling
    index = (
        1 if artist_mbid_count == len(parts) else _find_first_guest(user, parts, spelling, artist_mbid_count)
    )
    if not index:
        return spelling
    credit = listed_credit([", ".join(parts[:index]), *parts[index:]], spelling.artist)
    return spelling._replace(artist=credit or spelling.artist)


def _find_first_guest(user: User, parts: list[str], spelling: Spelling, artist_mbid_count: int) -> int | None:
    """Return the index in `parts` of the first guest. The longest possible main artist is tried first."""

    def is_known_artist(name: str) -> bool:
        return get_visible_artists(user).filter(key=identify(name, "").artist).exists()

    may_be_one_artist = artist_mbid_count == 1 or is_known_artist(spelling.artist)
    for index in reversed(range(1, len(parts))):
        if _CONTINUATION.search(parts[index]) and not is_known_artist(parts[index]):
            continue
        main_artist = ", ".join(parts[:index])
        song_ids = ids_by_key([identify(main_artist, spelling.title).song]).values()
        if by_id(song_ids, user) or (not may_be_one_artist and is_known_artist(main_artist)):
            return index
    return None
