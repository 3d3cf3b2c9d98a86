"""Merges a stored song "A & B" into the stored song "A feat. B", unless a listener would lose by it."""

from collections.abc import Mapping

from django.db import transaction

from recommender.identity import identify
from recommender.importers.records import Spelling
from recommender.models import Song
from recommender.selectors.joint_credits import find_duplicate_duets
from recommender.selectors.songs import ids_by_key

from . import contributions, corrections, history, joint_credits, merging


def merge_duets(split_spellings: Mapping[str, Spelling]) -> None:
    """Merge the song of each joint key in `split_spellings` into the song of its spelling."""
    for joint_key, spelling in history.giving_way(find_duplicate_duets(split_spellings).items()):
        _merge_duet(joint_key, spelling)


@transaction.atomic
def _merge_duet(joint_key: str, spelling: Spelling) -> None:
    keys = identify(*spelling[:2]).song, joint_key
    song_ids = ids_by_key(keys)
    songs = Song.objects.select_for_update(no_key=True).order_by("pk").in_bulk(song_ids.values())
    if len(songs) < 2:  # merged or deleted since `find_duplicate_duets`
        return
    keep, drop = (songs[song_ids[key]] for key in keys)
    may_leave_artist = joint_credits.is_joined_name(drop.artist, spelling, [drop.pk])
    if may_leave_artist and not merging.has_conflicting_history(keep, drop):
        corrections.merge(keep=keep, drop=drop)
        contributions.delete_unused_artists([drop.artist_id])
