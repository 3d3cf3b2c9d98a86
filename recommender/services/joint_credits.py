"""Resolves "A & B" and "A feat. B" with one title to one song, while the catalogue adds spellings.

Nothing here deletes a song. `automatic_merges` handles the case that both songs are stored.
"""

from collections.abc import Collection, Mapping

from recommender import announcements, bulk
from recommender.identity import identify
from recommender.importers.records import Spelling
from recommender.models import Artist, ArtistAlias, Song, SongAlias
from recommender.selectors.songs import ids_by_key

from . import contributions, search_index


def link_stored_songs(split_spellings: Mapping[str, Spelling]) -> None:
    """Give the key of each "A feat. B" that has no song to the stored song "A & B", if there is one."""
    main_keys = {joint_key: identify(*each[:2]).song for joint_key, each in split_spellings.items()}
    song_ids = ids_by_key({*main_keys, *main_keys.values()})
    links: dict[int, Spelling] = {}
    for joint_key, main_key in main_keys.items():
        if joint_key in song_ids and main_key not in song_ids:
            song_ids[main_key] = song_ids[joint_key]
            add_aliases([(main_key, song_ids[main_key], split_spellings[joint_key])])
            links[song_ids[main_key]] = split_spellings[joint_key]
    if links:
        _credit_main_artists(links)


def resolve_joint_key(key: str, split_spellings: Mapping[str, Spelling], song_ids: Mapping[str, int]) -> int:
    """Return the song id for the joint `key`. The main artist's key can be a joint key in turn."""
    while key not in song_ids:
        key = identify(*split_spellings[key][:2]).song
    return song_ids[key]


def add_aliases(aliases: Collection[tuple[str, int, Spelling]]) -> None:
    """Insert a `SongAlias` for each (key, song id, spelling)."""
    rows = [(key, song_id, f"{spelling.artist} – {spelling.title}") for key, song_id, spelling in aliases]
    bulk.insert(SongAlias, ["key", "song", "former_name"], rows)


def _credit_main_artists(spellings: Mapping[int, Spelling]) -> None:
    """Rename each song id in `spellings` from "A & B" to "A feat. B", unless "A & B" looks like a band."""
    songs = Song.objects.filter(pk__in=bulk.among(spellings)).select_related("artist").order_by("pk")
    renamed = [song for song in songs if is_joined_name(song.artist, spellings[song.pk], spellings)]
    joint_artist_ids = {song.artist_id for song in renamed}
    for song in renamed:
        spelling = spellings[song.pk]
        identity = identify(*spelling[:2])
        song.aliases.filter(key=identity.song).update(key=song.key, former_name=str(song))
        song.artist, _ = Artist.objects.get_or_create(
            key=identity.artist, defaults={"name": identity.artist_name}
        )
        song.credit, song.title = spelling[:2]
        song.key, song.work = identity.song, identity.work
        song.save(update_fields=["artist", "credit", "title", "key", "work", "changed_at"])
    search_index.refresh([song.pk for song in renamed])
    contributions.delete_unused_artists(joint_artist_ids)
    announcements.training_wanted()


def is_joined_name(artist: Artist, spelling: Spelling, linked_song_ids: Collection[int]) -> bool:
    """Whether a song can leave `artist` for the main artist of `spelling`.

    It cannot if that would lift a block or revert an admin's correction, or if `artist` has other songs
    and the main artist is unknown.
    """
    main_key = identify(*spelling[:2]).artist
    if (
        artist.block_set.exists()
        or artist.aliases.exists()
        or ArtistAlias.objects.filter(key=main_key).exists()
    ):
        return False
    has_other_songs = artist.songs.exclude(pk__in=bulk.among(linked_song_ids)).exists()
    return not has_other_songs or Artist.objects.filter(key=main_key).exists()
