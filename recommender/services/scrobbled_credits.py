"""Merges the songs that a scrobble shows to be one duet under two artist strings."""

from collections.abc import Collection

from accounts.models import User
from recommender.identity import identify, is_joint_name
from recommender.importers.records import Spelling
from recommender.selectors.joint_credits import find_split_spellings
from recommender.selectors.songs import ids_by_key

from . import automatic_merges, catalogue, joint_credits


def merge_joint_credits(user: User, scrobbled: Collection[tuple[Spelling, str]]) -> None:
    """Make the joined and the split form of each spelling one song.

    `scrobbled` pairs each spelling with its `artist_name` as sent, which can have any separator.
    """
    sent_forms = {
        spelling._replace(artist=artist_name): spelling
        for spelling, artist_name in scrobbled
        if is_joint_name(artist_name, spelling.artist)
    }
    catalogue.songs_meant(list(sent_forms.values()), user)
    split_spellings = find_split_spellings([spelling for spelling, _ in scrobbled])
    for sent, spelling in sent_forms.items():
        joint_key, main_key = identify(*sent[:2]).song, identify(*spelling[:2]).song
        split_spellings[joint_key] = spelling
        song_ids = ids_by_key([joint_key, main_key])
        if main_key in song_ids and joint_key not in song_ids:
            joint_credits.add_aliases([(joint_key, song_ids[main_key], sent)])
    automatic_merges.merge_duets(split_spellings)
