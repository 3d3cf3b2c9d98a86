"""Finds or adds the song of each record, and keeps what the record says about it."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from recommender.importers.records import NO_FEATURES, Analysis, Record, Spelling
from recommender.models import Similars, Song, Timbre
from recommender.selectors.joint_credits import find_duplicate_duets, index_by_joint_key
from recommender.selectors.songs import get_successor_ids

from . import automatic_merges, catalogue, contributions, feedback, tags, tracks

REMEMBERED_SPELLINGS = 200_000
NO_ANALYSIS = Analysis()


class Entries(NamedTuple):
    songs: list[catalogue.Resolved]  # one for each record
    new: set[int]  # the places of the records that added a song, or anything to one


class Cataloguer:
    """Without `extend_tags`, only a song that has no tags takes any."""

    def __init__(self, *, extend_tags: bool) -> None:
        self._extend_tags = extend_tags
        self._songs: dict[Spelling, catalogue.Resolved] = {}
        self._duplicate_duets: dict[str, Spelling] = {}

    def merge_duets(self) -> None:
        """Merge the stored songs that the records showed to be one. Call after their rows are stored."""
        automatic_merges.merge_duets(self._duplicate_duets)

    def add(self, records: Sequence[Record], contributor_ids: Sequence[int | None]) -> Entries:
        """`contributor_ids` has the user who brings each record, or None for the shared catalogue."""
        spellings = [record.spelling for record in records]
        cached_ids = {cached.song for spelling in spellings if (cached := self._songs.get(spelling))}
        if len(self._songs) > REMEMBERED_SPELLINGS or get_successor_ids(cached_ids):
            self._songs.clear()
        # Files may spell one track differently. Its id settles that, where the row is only about the song.
        track_ids = {
            place: r.msd.track
            for place, r in enumerate(records)
            if r.msd and r.msd.track and not r.is_personal
        }
        by_id = tracks.songs_of(set(track_ids.values()))
        first: dict[str, Spelling] = {}
        for place, track in track_ids.items():
            spellings[place] = first.setdefault(track, spellings[place])
        settled = {
            place: catalogue.Resolved(by_id[track]) for place, track in track_ids.items() if track in by_id
        }
        found = [settled.get(place) or self._songs.get(s) for place, s in enumerate(spellings)]
        unresolved = [index for index, song in enumerate(found) if not song]
        fresh, added = catalogue.resolve(
            (spellings[index] for index in unresolved),
            {spellings[index]: user_id for index in unresolved if (user_id := contributor_ids[index])},
        )
        self._songs |= fresh
        self._duplicate_duets |= find_duplicate_duets(index_by_joint_key(fresh))
        songs = [song or fresh[s] for s, song in zip(spellings, found, strict=True)]
        named = {(resolved.song, user_id) for resolved, user_id in zip(songs, contributor_ids, strict=True)}
        contributions.record_contributions([(song_id, user_id) for song_id, user_id in named if user_id])
        contributions.share_songs([song_id for song_id, user_id in named if not user_id])
        feedback.apply_pending_feedback({spelling.mbid for spelling in fresh if spelling.mbid})

        new, described = set(), {}
        for place, (record, (song, _)) in enumerate(zip(records, songs, strict=True)):
            # A spelling has only its album to give, once, and a song that it added has that already.
            first_seen = None if found[place] else fresh.pop(spellings[place], None)
            offers_album = bool(first_seen and record.spelling.album)
            if song in added:
                added.remove(song)
                new.add(place)
                offers_album = False
            if record.features or record.msd or offers_album:
                described[place] = song, record, contributor_ids[place]
        if described:
            useful = self._describe(list(described.values()))
            new.update(place for place, is_useful in zip(described, useful, strict=True) if is_useful)
        return Entries(songs, new)

    @transaction.atomic
    def _describe(self, described: list[tuple[int, Record, int | None]]) -> list[bool]:
        untaggable = contributions.find_untaggable(
            {(song, user_id) for song, record, user_id in described if user_id and record.features}
        )
        gaps, ids, song_tags, terms, timbres, similars = [], [], [], [], [], []
        for song, record, user_id in described:
            features, analysis = record.features or NO_FEATURES, record.analysis or NO_ANALYSIS
            track = record.msd.track if record.msd else ""
            gaps.append((song, record.spelling.album, features))
            ids.append((song, record.msd or ()))
            tag_names = () if (song, user_id) in untaggable else features.tags
            song_tags.append((song, (*((tag, 1.0) for tag in tag_names), *analysis.tags)))
            terms.append((song, analysis.artist_tags))
            timbres.append((track, analysis.timbre))
            similars.append((track, analysis.similars))
        with_terms = Song.objects.filter(pk__in={song for song, given in terms if given})
        artists = dict(with_terms.values_list("pk", "artist"))
        outcomes = [
            catalogue.fill_gaps(gaps),
            tracks.add_ids(ids),
            tags.tag_songs(song_tags, extend=self._extend_tags),
            tags.tag_artists([(artists.get(song, 0), given) for song, given in terms]),
            tracks.add_arrays(Similars, similars),
            new_timbres := tracks.add_arrays(Timbre, timbres),
        ]
        heard = {song for (song, *_), is_new in zip(described, new_timbres, strict=True) if is_new}
        catalogue.touch(Song.objects.filter(pk__in=heard))
        return [any(flags) for flags in zip(*outcomes, strict=True)]
