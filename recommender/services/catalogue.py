"""Adds songs to the shared catalogue, and fills in what it lacks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from accounts.models import User
from recommender import announcements, bulk
from recommender.identity import Identity, digest, identify
from recommender.importers.records import MAX_NAME_LENGTH, Features, Spelling
from recommender.models import Artist, ArtistAlias, Song, SongSpelling
from recommender.selectors.joint_credits import find_split_spellings
from recommender.selectors.scrobbles import MBID
from recommender.selectors.songs import by_id, ids_by_key

from . import contributions, joint_credits, search_index

MEASURES = ("year", "duration", "tempo", "loudness")
NOTHING = ("", *[None] * len(MEASURES))  # no album and no measures


class Resolved(NamedTuple):
    song: int
    spelling: int | None = None


class Resolution(NamedTuple):
    songs: dict[Spelling, Resolved]
    added: set[int]


def resolve(
    spellings: Iterable[Spelling], contributor_ids: Mapping[Spelling, int] | None = None
) -> Resolution:
    """The song that each spelling names. Unknown songs are added, under their first spelling.

    A new song is contributed by its spelling's user in `contributor_ids`, or else is in the shared catalogue.
    """
    digests = {spelling: digest(*spelling) for spelling in dict.fromkeys(spellings)}
    known = _spellings(digests.values())
    added: set[int] = set()
    if new := {spelling: identify(*spelling[:2]) for spelling, key in digests.items() if key not in known}:
        with transaction.atomic():
            split_spellings = find_split_spellings(new)
            joint_credits.link_stored_songs(split_spellings)
            keys = {identity.song for identity in new.values()}
            songs = ids_by_key(keys | {identify(*each[:2]).song for each in split_spellings.values()})
            unknown = {spelling: identity for spelling, identity in new.items() if identity.song not in songs}
            joined = {i.song: s for s, i in unknown.items() if i.song in split_spellings}
            if missing := {s: identity for s, identity in unknown.items() if identity.song not in joined}:
                found, added = _find_or_add(missing)
                songs |= found
                if contributor_ids:
                    named = {
                        (songs[i.song], contributor_ids[s])
                        for s, i in missing.items()
                        if s in contributor_ids
                    }
                    contributions.insert_contributions([pair for pair in named if pair[0] in added])
            songs |= {key: joint_credits.resolve_joint_key(key, split_spellings, songs) for key in joined}
            joint_credits.add_aliases([(key, songs[key], spelling) for key, spelling in joined.items()])
            rows = [
                (digests[s], songs[identity.song], s.artist, s.title, s.album, s.mbid and MBID + s.mbid)
                for s, identity in new.items()
            ]
            bulk.insert(
                SongSpelling, ["digest", "song", "artist", "title", "album", "source_ids"], sorted(rows)
            )
            known |= _spellings([digests[spelling] for spelling in new])
    return Resolution({spelling: known[key] for spelling, key in digests.items()}, added)


def _resolve_for_user(spellings: Collection[Spelling], user: User) -> Resolution:
    resolution = resolve(spellings, dict.fromkeys(spellings, user.pk))
    existing_ids = {resolved.song for resolved in resolution.songs.values()} - resolution.added
    contributions.record_contributions([(song_id, user.pk) for song_id in existing_ids])
    return resolution


def songs_meant(given: Sequence[int | Spelling], user: User) -> dict[int | Spelling, Resolved]:
    """As `resolve`, for clients, which may also name a song by its id."""
    named = _resolve_for_user([song for song in given if isinstance(song, Spelling)], user).songs
    return {song: named[song] if isinstance(song, Spelling) else Resolved(song) for song in given}


def add(spelling: Spelling, user: User | None = None) -> tuple[Song, bool]:
    """The song of this name, and whether it is new, or was hidden from the `user` who now contributes it."""
    songs, added = resolve([spelling], {spelling: user.pk} if user else None)
    song, is_new = Song.objects.get(pk=songs[spelling].song), bool(added)
    if user and not is_new:
        is_new = not by_id([song.pk], user)
        contributions.record_contributions([(song.pk, user.pk)])
    return song, is_new


def _spellings(digests: Collection[str]) -> dict[str, Resolved]:
    rows = SongSpelling.objects.filter(digest__in=bulk.among(digests)).values_list("digest", "song", "id")
    return {key: Resolved(song, spelling) for key, song, spelling in rows}


def ensure_artists(identities: Iterable[Identity]) -> dict[str, int]:
    names: dict[str, str] = {}
    for identity in identities:
        names.setdefault(identity.artist, identity.artist_name)
    # Here and below, sorted: two writers that add the same rows in one order cannot deadlock.
    bulk.insert(Artist, ["key", "name"], sorted(names.items()))
    return dict(Artist.objects.filter(key__in=bulk.among(names)).values_list("key", "id"))


def artists_named(names: Sequence[str]) -> list[int]:
    """The id of each, by their present or a former name. Unknown ones are added."""
    identities = [identify(name, "") for name in names]
    renamed = _present_names(identities)
    identities = [identify(renamed[i.artist], "") if i.artist in renamed else i for i in identities]
    ids = ensure_artists(identities)
    return [ids[identity.artist] for identity in identities]


def credit_to(name: str, credit: str) -> str:
    """The credit with this name for its main artist. Guests stay where they can."""
    credit = credit.replace(identify(credit, "").artist_name, name, 1)
    fits = len(credit) <= MAX_NAME_LENGTH and identify(credit, "").artist == identify(name, "").artist
    return credit if fits else name


def _present_names(identities: Iterable[Identity]) -> dict[str, str]:
    """By key, for the artists that are named as they were before a merge or a correction."""
    aliases = ArtistAlias.objects.filter(key__in=bulk.among({identity.artist for identity in identities}))
    taken = Artist.objects.filter(key=OuterRef("key"))
    return dict(aliases.exclude(Exists(taken)).values_list("key", "artist__name"))


def _find_or_add(spellings: Mapping[Spelling, Identity]) -> tuple[dict[str, int], set[int]]:
    """For spellings whose keys are unknown: the song for each key, and the songs that are new.

    One under a former name of its artist is the song under the present name, and becomes an alias of it.
    """
    renamed = _present_names(spellings.values())
    present: dict[Spelling, Identity] = {}
    former: dict[str, tuple[str, Spelling]] = {}
    for spelling, identity in spellings.items():
        if name := renamed.get(identity.artist):
            credited = spelling._replace(artist=credit_to(name, spelling.artist))
            present[credited] = identify(credited.artist, credited.title)
            former[identity.song] = present[credited].song, spelling
        else:
            present[spelling] = identity
    songs = ids_by_key({key for key, _ in former.values()})
    missing = {spelling: identity for spelling, identity in present.items() if identity.song not in songs}
    created = _add_songs(missing) if missing else {}
    songs |= created
    aliases = [(old, songs[key], spelling) for old, (key, spelling) in former.items()]
    joint_credits.add_aliases(aliases)
    return songs | {old: song for old, song, _ in aliases}, set(created.values())


def _add_songs(spellings: Mapping[Spelling, Identity]) -> dict[str, int]:
    artists = ensure_artists(spellings.values())
    rows = {
        identity.song: (identity.song, artists[identity.artist], identity.work, *s[:3])
        for s, identity in reversed(list(spellings.items()))
    }
    bulk.insert(Song, ["key", "artist", "work", "credit", "title", "album"], sorted(rows.values()))
    announcements.training_wanted()
    added = dict(Song.objects.filter(key__in=bulk.among(rows)).values_list("key", "id"))
    search_index.refresh(added.values())
    return added


def touch(songs: QuerySet[Song]) -> None:
    """Tell training that the features or tags of these songs have changed."""
    if songs.update(changed_at=Now()):
        announcements.training_wanted()


@transaction.atomic
def fill_gaps(offers: list[tuple[int, str, Features]]) -> list[bool]:
    """Take from each (song id, album, features) the values that its song lacks, and say which gave any."""
    fields = ("album", *MEASURES)
    offered = [(song, (album, *features[: len(MEASURES)])) for song, album, features in offers]
    songs = Song.objects.filter(
        pk__in=bulk.among({song for song, given in offered if given != NOTHING})
    ).order_by("pk")
    values = {row[0]: row[1:] for row in songs.select_for_update().values_list("pk", *fields)}
    useful, changed = [], {}
    for song, given in offered:
        held = values.get(song, NOTHING)
        filled = tuple(new if old in (None, "") else old for old, new in zip(held, given, strict=True))
        useful.append(filled != held)
        if useful[-1]:
            values[song] = changed[song] = filled
    bulk.update(Song, fields, changed)
    touch(Song.objects.filter(pk__in=bulk.among(changed)))
    return useful
