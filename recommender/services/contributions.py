"""Records which listeners brought a song, and deletes the songs that only a private listener brought."""

import secrets
from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from recommender import announcements, bulk
from recommender.models import (
    Artist,
    Block,
    FormerReport,
    LibraryTrack,
    Listen,
    PlayTotal,
    Rating,
    Song,
    SongContribution,
    SongTag,
    Tag,
    VisibilityVersion,
)
from recommender.prepared import Ids, Prepared, Slot
from recommender.selectors.visibility import NO_USER_ID, build_visibility_filter

from . import history, search_index

type Contribution = tuple[int, int]  # (song id, user id)

MAX_NONCE = 2**31 - 1
_USER_FIELDS = {
    Listen: "user",
    Rating: "user",
    PlayTotal: "user",
    FormerReport: "user",
    LibraryTrack: "connection__user",
}
_OF_SONG = SongContribution.objects.filter(song=OuterRef("pk"))
_CONTRIBUTED_BY_OTHERS_ONLY = Prepared(
    Song.objects.filter(
        Exists(_OF_SONG), ~Exists(_OF_SONG.filter(user=Slot("user"))), pk__in=Ids("songs")
    ).values_list("pk")
)
_HIDDEN_SONGS = Prepared(
    Song.objects.filter(~build_visibility_filter(NO_USER_ID), pk__in=Ids("songs")).values_list("pk")
)
_PRIVATE_CONTRIBUTION = Prepared(
    SongContribution.objects.filter(
        Q(user=None) | Q(user__keeps_listening_private=True), song__in=Ids("songs")
    ).values_list("pk")[:1]
)


def insert_contributions(contributions: Collection[Contribution]) -> None:
    """Insert unconditionally. For a new song, call this in the transaction that inserts the song."""
    if contributions:
        # `keep_private` takes the same lock, so it either precedes the check below or sees these rows.
        with history.editing(user_id for _, user_id in contributions):
            bulk.insert(SongContribution, ["song", "user"], sorted(contributions))
            if _PRIVATE_CONTRIBUTION(songs={song_id for song_id, _ in contributions}):
                invalidate_hidden_songs()


def record_contributions(contributions: Collection[Contribution]) -> None:
    """Record that listeners named existing songs. Songs of the shared catalogue are left as they are."""
    if contributions:
        song_ids, user_ids = map(set, zip(*contributions, strict=True))
        if len(user_ids) == 1:
            rows = _CONTRIBUTED_BY_OTHERS_ONLY(songs=song_ids, user=user_ids.pop())
        else:  # a table of many histories: `record_other_users` covers the songs that are visible now
            rows = _HIDDEN_SONGS(songs=song_ids)
        missing_ids = {song_id for (song_id,) in rows}
        insert_contributions([pair for pair in contributions if pair[0] in missing_ids])


def share_songs(song_ids: Collection[int]) -> None:
    """Move songs to the shared catalogue, because a source other than a listener has named them."""
    contributions = SongContribution.objects.filter(song__in=bulk.among(song_ids))
    if contributions.exists():
        with transaction.atomic():
            if _PRIVATE_CONTRIBUTION(songs=song_ids):
                invalidate_hidden_songs()
            contributions.delete()


def merge_contributions(*, keep: Song, drop: Song) -> None:
    """Make `keep` visible to everyone who could see either song. A hidden song's tags are not revealed."""
    if len(hidden_ids := [pk for (pk,) in _HIDDEN_SONGS(songs=[keep.pk, drop.pk])]) == 1:
        links = SongTag.objects.filter(song__in=hidden_ids)
        tag_ids = list(links.values_list("tag", flat=True))
        links.delete()
        _delete_unused_tags(tag_ids)
    if user_ids := list(drop.contributions.values_list("user", flat=True)):
        record_contributions([(keep.pk, user_id) for user_id in user_ids if user_id])
    else:
        share_songs([keep.pk])


def find_untaggable(contributions: Collection[Contribution]) -> set[Contribution]:
    """Return the `contributions` whose user is private and whose song another listener can see."""
    untaggable: set[Contribution] = set()
    user_ids = {user_id for _, user_id in contributions}
    for user in User.objects.filter(pk__in=bulk.among(user_ids), keeps_listening_private=True):
        song_ids = {song_id for song_id, user_id in contributions if user_id == user.pk}
        own = _filter_private_songs(user).filter(pk__in=bulk.among(song_ids)).values_list("pk", flat=True)
        untaggable.update((song_id, user.pk) for song_id in song_ids.difference(own))
    return untaggable


def record_other_users(user: User) -> None:
    """Record everyone else who has played, rated or synced a song that `user` contributed.

    Actions that name a song by id record no contribution. Call this before `user` stops making songs visible.
    """
    song_ids = SongContribution.objects.filter(user=user).values("song")
    for model, user_field in _USER_FIELDS.items():
        rows = model._default_manager.filter(song__in=song_ids).exclude(**{user_field: user})
        bulk.insert(SongContribution, ["song", "user"], list(rows.values_list("song", user_field).distinct()))


@transaction.atomic
def invalidate_hidden_songs() -> None:
    """Make every process read the hidden song ids again once this transaction commits."""
    outdated_ids = list(
        VisibilityVersion.objects.select_for_update(skip_locked=True).values_list("pk", flat=True)
    )
    VisibilityVersion.objects.filter(pk__in=outdated_ids).delete()
    VisibilityVersion.objects.create(nonce=1 + secrets.randbelow(MAX_NONCE))


def delete_private_songs(user: User) -> None:
    """Delete, in short transactions, the songs that only `user` brought. Those still in use are skipped."""
    record_other_users(user)
    for song_ids in history.giving_way(bulk.batches(_find_private_song_ids(user), history.BATCH)):
        with history.editing([user.pk]):
            unused = {"listen": None, "rating": None, "playtotal": None, "formerreport": None, "block": None}
            _delete_songs(_filter_private_songs(user).filter(pk__in=bulk.among(song_ids), **unused))


@transaction.atomic
def delete_user(user: User) -> None:
    """Delete `user` and, if they are private, the songs, artists and tags that only they brought.

    A song that another listener has blocked permanently is kept for that block, and stays hidden.
    """
    record_other_users(user)
    other_blocks = Block.objects.filter(song__in=_filter_private_songs(user), until=None).exclude(user=user)
    blocked_ids = set(other_blocks.values_list("song", flat=True))
    SongContribution.objects.bulk_create(SongContribution(song_id=song_id) for song_id in blocked_ids)
    song_ids = set(_find_private_song_ids(user)) - blocked_ids
    private_blocks = user.block_set.filter(user__keeps_listening_private=True).exclude(artist=None)
    artist_ids = list(private_blocks.values_list("artist", flat=True))
    if _PRIVATE_CONTRIBUTION(songs=user.songcontribution_set.values_list("song", flat=True)):
        invalidate_hidden_songs()
    user.delete()
    _delete_songs(Song.objects.filter(pk__in=bulk.among(song_ids)))
    delete_unused_artists(artist_ids)


def _filter_private_songs(user: User) -> QuerySet[Song]:
    others = _OF_SONG.exclude(user=user).exclude(user=None)
    own = SongContribution.objects.filter(user=user, user__keeps_listening_private=True)
    return Song.objects.filter(~Exists(others), pk__in=own.values("song"))


def _find_private_song_ids(user: User) -> list[int]:
    return list(_filter_private_songs(user).values_list("pk", flat=True))


def _delete_songs(songs: QuerySet[Song]) -> None:
    if not (rows := list(songs.values_list("pk", "artist", "tags"))):
        return
    song_ids, artist_ids, tag_ids = (set(column) - {None} for column in zip(*rows, strict=True))
    Song.objects.filter(pk__in=bulk.among(song_ids)).only("pk").delete()
    search_index.refresh(song_ids)
    delete_unused_artists(artist_ids)
    _delete_unused_tags(tag_ids)
    announcements.training_wanted()


def _delete_unused_tags(tag_ids: Collection[int]) -> None:
    Tag.objects.filter(pk__in=bulk.among(tag_ids), songtag=None, artisttag=None).delete()


def delete_unused_artists(artist_ids: Collection[int]) -> None:
    unused = {"songs": None, "artisttotal": None, "artisttag": None, "block": None}
    Artist.objects.filter(pk__in=bulk.among(artist_ids), **unused).delete()
