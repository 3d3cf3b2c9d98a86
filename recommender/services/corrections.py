"""Renames and merges songs and artists without losing a rating, a play or a block."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from recommender import announcements
from recommender.identity import identify
from recommender.importers.records import Features
from recommender.importers.table.cells import MAX_PLAYS
from recommender.models import Artist, ArtistAlias, ArtistTotal, Block, Song, SongAlias
from recommender.selectors.songs import by_id, ids_by_key

from . import (
    blocks,
    catalogue,
    contributions,
    discovery,
    history,
    merging,
    reference_sets,
    search_index,
    tags,
)


def check_name_is_free(song_id: int | None, artist: str, title: str) -> None:
    if other := _namesake(song_id, artist, title):
        raise ValidationError(f"Song {other} already has this name. Merge the two instead.")


def _namesake(song_id: int | None, artist: str, title: str) -> int | None:
    key = identify(artist, title).song
    other = ids_by_key([key]).get(key)
    return None if other == song_id else other


@transaction.atomic
def save_song(song: Song) -> None:
    """Save a new or corrected song. Its former name still finds it."""
    _save(song)
    search_index.refresh([song.pk])


def _save(song: Song) -> None:
    identity = identify(song.credit, song.title)
    artist = catalogue.ensure_artists([identity])[identity.artist]
    if song.pk and song.key != identity.song:
        song.aliases.create(key=song.key, former_name=str(Song.objects.get(pk=song.pk)))
        if song.artist_id != artist:
            _extend_artist_blocks(song.artist_id, song)
    song.key, song.work, song.artist_id = identity.song, identity.work, artist
    song.save()
    announcements.training_wanted()


@transaction.atomic
def merge(*, keep: Song, drop: Song) -> None:
    """Make `drop` an alias of `keep`. Mixes and clients that hold its id are led there."""
    dropped = drop.pk
    _merge(keep, drop)
    search_index.refresh([dropped])


def _merge(keep: Song, drop: Song) -> None:
    merging.move_history(keep=keep, drop=drop)
    contributions.merge_contributions(keep=keep, drop=drop)
    _extend_blocks(drop.block_set.all(), song=keep)
    if drop.artist_id != keep.artist_id:
        _extend_artist_blocks(drop.artist_id, keep)
    features = Features(drop.year, drop.duration, drop.tempo, drop.loudness)
    catalogue.fill_gaps([(keep.pk, drop.album, features)])
    tags.tag_songs([(keep.pk, tuple(drop.songtag_set.values_list("tag__name", "weight")))])
    discovery.follow_merge(keep=keep, drop=drop)
    drop.library_tracks.update(song=keep)
    drop.msd_ids.update(song=keep)
    drop.spellings.update(song=keep)
    drop.aliases.update(song=keep)
    SongAlias.objects.create(song=keep, key=drop.key, former_id=drop.pk, former_name=str(drop))
    drop.delete()
    catalogue.touch(Song.objects.filter(pk=keep.pk))


@transaction.atomic
def delete(rows: QuerySet[Song] | QuerySet[Artist]) -> None:
    """The database refuses a song with ratings or plays, and an artist with songs."""
    songs = list(rows.values_list("pk", flat=True)) if rows.model is Song else []
    rows.delete()
    search_index.refresh(songs)
    announcements.training_wanted()


def check_artist_name(artist_id: int, name: str) -> None:
    identity = identify(name, "")
    if identity.artist_name != name:
        raise ValidationError("Name the artist alone. Guests belong in a song's own artist field.")
    if other := Artist.objects.filter(key=identity.artist).exclude(pk=artist_id).first():
        raise ValidationError(f"That is a spelling of the artist “{other}”. Merge the two instead.")


@transaction.atomic
def rename_artist(artist: Artist) -> None:
    """Save a corrected name, and put it on the artist's songs."""
    _remember_name(Artist.objects.get(pk=artist.pk), artist)
    artist.key = identify(artist.name, "").artist
    artist.save()
    _credit(artist.songs.all(), artist)


@transaction.atomic
def merge_artists(*, keep: Artist, drop: Artist) -> None:
    """Songs that both have become one, as in `merge`."""
    _extend_blocks(drop.block_set.all(), artist=keep)
    drop.block_set.all().delete()
    tags.tag_artists([(keep.pk, tuple(drop.artisttag_set.values_list("tag__name", "weight")))])
    _move_artist_totals(keep, drop)
    _credit(drop.songs.all(), keep)
    drop.aliases.update(artist=keep)
    _remember_name(drop, keep)
    drop.delete()


def _remember_name(former: Artist, artist: Artist) -> None:
    if former.key != identify(artist.name, "").artist:
        ArtistAlias.objects.update_or_create(
            key=former.key, defaults={"artist": artist, "former_name": former.name}
        )


def _credit(songs: QuerySet[Song], artist: Artist) -> None:
    ids = [song.pk for song in songs]
    for song in songs:
        credit = catalogue.credit_to(artist.name, song.credit)
        if twin := _namesake(song.pk, credit, song.title):
            _merge(Song.objects.get(pk=twin), song)
        else:
            song.credit = credit
            song.refresh_from_db(fields=["album", *catalogue.MEASURES])  # a merge may have filled them
            _save(song)
    search_index.refresh(ids)


def _move_artist_totals(keep: Artist, drop: Artist) -> None:
    plays = dict(drop.artisttotal_set.values_list("user", "plays"))
    with history.editing(plays):
        twins = keep.artisttotal_set.filter(user__in=drop.artisttotal_set.values("user"))
        for pk, user, held in list(twins.values_list("pk", "user", "plays")):
            ArtistTotal.objects.filter(pk=pk).update(plays=min(held + plays[user], MAX_PLAYS))
            drop.artisttotal_set.filter(user=user).delete()
        drop.artisttotal_set.update(artist=keep)
        reference_sets.revise(list(plays))


def _extend_artist_blocks(artist_id: int, song: Song) -> None:
    """Block `song` for those who block `artist_id`, unless it is hidden from them: a block shows its name."""
    artist_blocks = Block.objects.filter(artist=artist_id).select_related("user")
    block_ids = [block.pk for block in artist_blocks if by_id([song.pk], block.user)]
    _extend_blocks(artist_blocks.filter(pk__in=block_ids), song=song)


def _extend_blocks(given: QuerySet[Block], **target: Song | Artist) -> None:
    """Have these blocks cover a song or an artist. Of a listener's two, the one that lasts longer holds."""
    for block in given:
        terms = {"until": block.until, "made_at": block.made_at, "origin_id": block.origin_id}
        held, _ = Block.objects.get_or_create(user_id=block.user_id, **target, defaults=terms)
        if held.until and (not block.until or block.until > held.until):
            Block.objects.filter(pk=held.pk).update(**terms)
        if not block.until:
            for origin in (block.origin_id, *block.also_in.values_list("pk", flat=True)):
                blocks.confirm(held, origin)
