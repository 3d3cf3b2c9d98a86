"""A listener's own listening in figures, as a whole or of one artist."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from accounts.models import User
from recommender import bulk, snapshots
from recommender.engine import portrait
from recommender.engine.arrays import Indices, locate, look_up, owners
from recommender.engine.catalogue import Catalogue
from recommender.engine.context import SCHEMA, Context
from recommender.engine.features import RawFeatures, SongFeatures
from recommender.engine.portrait import Labels, Period, Portrait, Span, Step
from recommender.engine.snapshot import Snapshot
from recommender.models import Artist, ArtistTag, Song, SongTag, Tag

from . import crowds, dataset, diaries, features, visibility
from .songs import TAGS

TOP, TRENDS = 10, 6
MIN_TAGGED_SHARE = 2 / 3  # of the plays; with less, a tag's share says more about the tagging than the taste
ARTIST_TAGS, ARTIST_TOP = 8, 5


class Ranked[Named: (Song, Artist, Tag)](NamedTuple):
    item: Named
    plays: int


class Trend(NamedTuple):
    name: str
    plays: list[int]  # in each step


@dataclass(frozen=True)
class Timeline:
    """Of the plays that have a time. It has no days if there are none."""

    first_day: date | None
    last_day: date | None
    step: Step
    starts: list[date]
    plays: list[int]


@dataclass(frozen=True)
class Listening:
    period: Period
    context: Context
    contexts: dict[str, dict[str, int]]  # the plays under each value in the period, whatever `context` is
    plays: int
    untimed_plays: int
    songs: int
    artists: int
    days: int
    longest_streak: int
    week: list[list[int]]
    top_songs: list[Ranked[Song]]
    top_artists: list[Ranked[Artist]]
    top_tags: list[Ranked[Tag]]
    timeline: Timeline
    trends_of: str
    trends: list[Trend]


@dataclass(frozen=True)
class ArtistListening:
    artist: Artist
    tags: list[str]
    song_count: int
    plays: int
    top_songs: list[Ranked[Song]]
    timeline: Timeline


class Discography:
    """An artist's songs, for a paginator; those with the largest crowd here first."""

    def __init__(self, artist: Artist, user: User) -> None:
        self.artist, self.user = artist, user
        visible_songs = visibility.get_visible_songs(user).filter(artist=artist)
        self.ids = np.sort(np.fromiter(visible_songs.values_list("pk", flat=True), np.int32))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, span: slice) -> list[Song]:
        snapshot = snapshots.current().snapshot
        fans = look_up(crowds.others(snapshot, self.user), locate(snapshot.catalogue.ids, self.ids))
        ids = self.ids[np.argsort(-fans, kind="stable")[span]].tolist()
        found = Song.objects.prefetch_related(TAGS).in_bulk(ids)
        return [found[pk] for pk in ids if pk in found]


def of_listener(user: User, period: Period, context: Context, top: int = TOP) -> Listening:
    published = snapshots.current()
    diary = diaries.current(user, published)
    span = Span.of(diary, period)
    diary = portrait.during(diary, span, period)
    figures = Portrait(portrait.in_context(diary, SCHEMA.encode(context)), span)
    artists, tags = _labels(published.snapshot, figures.songs)
    top_artists = _named(Artist, artists.leaders(figures.plays, top))
    top_tags = _named(Tag, tags.leaders(figures.plays, top))
    tagged_plays = figures.plays[np.unique(tags.songs)].sum()
    follows_tags = bool(top_tags) and tagged_plays >= MIN_TAGGED_SHARE * figures.plays.sum()
    followed = [ranked.item for ranked in (top_tags if follows_tags else top_artists)[:TRENDS]]
    trends = figures.by_step_of(tags if follows_tags else artists, [item.pk for item in followed]).tolist()
    return Listening(
        period=period,
        context=context,
        contexts=portrait.contexts_of(diary),
        plays=int(figures.plays.sum()),
        untimed_plays=int(figures.plays.sum() - figures.days.sum()),
        songs=len(figures.songs),
        artists=len(artists.sums(figures.plays)[0]),
        days=int(np.count_nonzero(figures.days)),
        longest_streak=figures.longest_streak,
        week=figures.week.tolist(),
        top_songs=_named(Song, figures.top_songs(top)),
        top_artists=top_artists,
        top_tags=top_tags,
        timeline=_timeline(figures, span),
        trends_of="tags" if follows_tags else "artists",
        trends=[Trend(item.name, plays) for item, plays in zip(followed, trends, strict=True) if any(plays)],
    )


def of_artist(user: User, discography: Discography) -> ArtistListening:
    published, artist, songs = snapshots.current(), discography.artist, discography.ids
    diary = diaries.current(user, published)
    diary = diary.take(np.flatnonzero(np.isin(diary.songs, songs)))
    span = Span.of(diary, Period.ALL)
    figures = Portrait(diary, span)
    _, tags = _labels(published.snapshot, songs)
    own_tags = artist.artisttag_set.values_list("tag__name", flat=True)[:ARTIST_TAGS]
    commonest = tags.leaders(np.ones(len(songs)), ARTIST_TAGS)
    return ArtistListening(
        artist=artist,
        tags=list(own_tags) or [ranked.item.name for ranked in _named(Tag, commonest)],
        song_count=len(songs),
        plays=int(figures.plays.sum()),
        top_songs=_named(Song, figures.top_songs(ARTIST_TOP)),
        timeline=_timeline(figures, span),
    )


def _timeline(figures: Portrait, span: Span | None) -> Timeline:
    if not span:
        return Timeline(None, None, Step.DAY, [], [])
    first, last = span.dates
    return Timeline(first, last, span.step, figures.steps, figures.by_step.tolist())


def _named[Named: (Song, Artist, Tag)](model: type[Named], plays: dict[int, int]) -> list[Ranked[Named]]:
    """Without any that has been deleted since training."""
    found = model.objects.in_bulk(plays)
    return [Ranked(found[pk], count) for pk, count in plays.items() if pk in found]


def _labels(snapshot: Snapshot, song_ids: Indices) -> tuple[Labels, Labels]:
    """The artists and the tags of these songs, which are ascending."""
    trained = locate(snapshot.catalogue.ids, song_ids)
    catalogues = [(snapshot.catalogue, snapshot.features, trained)]
    if untrained := song_ids[trained < 0].tolist():
        catalogue, described = _described(Song.objects.filter(pk__in=bulk.among(untrained)))
        catalogues.append((catalogue, described, locate(catalogue.ids, song_ids)))
    artists, tags = [], []
    for catalogue, described, places in catalogues:
        songs = np.flatnonzero(places >= 0)
        theirs = described.tags.take(places[songs])
        artists.append((songs, catalogue.artists[places[songs]]))
        tags.append((songs[owners(theirs.starts)], theirs.columns))
    return Labels.join(artists), Labels.join(tags)


def _described(songs: QuerySet[Song]) -> tuple[Catalogue, SongFeatures]:
    catalogue = dataset.catalogue(songs)
    raw = RawFeatures.none(len(catalogue.ids))._replace(
        song_tags=features.tagging(SongTag.objects.filter(song__in=songs), "song"),
        artist_tags=features.tagging(ArtistTag.objects.filter(artist__in=songs.values("artist")), "artist"),
    )
    return catalogue, SongFeatures.build(raw, catalogue.ids, catalogue.artists)
