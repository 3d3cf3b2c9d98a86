"""The one path from a listener's question to the engine and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from django.db.models import Exists, OuterRef
from django.utils import timezone

from accounts.models import User
from recommender import bulk, snapshots
from recommender.contexts import with_clock
from recommender.engine import answers
from recommender.engine.arrays import locate
from recommender.engine.catalogue import Catalogue
from recommender.engine.context import SCHEMA, Context
from recommender.engine.profiles.profile import Profile
from recommender.engine.query import NO_CHANGES, Cause, Evidence, Mode, Moment, Query, Stage
from recommender.engine.snapshot import Snapshot
from recommender.models import Listen, PlayTotal, Rating, Song
from recommender.reasons import Names, reasons

from . import blocks, dataset, live, news, provisional, songs, visibility
from .context import stated_context
from .friends import friends_of
from .vocabulary import Vocabulary

UNTRAINED_SONGS = 2_000  # how many songs newer than the snapshot may fill a short list


@dataclass(frozen=True)
class Recommendation:
    song: Song
    score: float
    predicted_rating: float | None
    stage: Stage
    reasons: list[str]
    own_stars: int


@dataclass(frozen=True)
class Stars:
    predicted: float | None
    own: int


@dataclass(frozen=True)
class Recommendations:
    context: Context
    stated: Context
    results: list[Recommendation]


def recommend(
    user: User,
    query: Query,
    *,
    at: datetime | None = None,
    context: Context | None = None,
    submitted: Context | None = None,
) -> Recommendations:
    """A list for the listener's context at that time, with `context` laid over it. It writes nothing.

    A caller that has read what they `submitted` passes it, to spare a query.
    """
    return listing(*situation(user, at or timezone.now(), context or {}, submitted), query)


def listing(
    snapshot: Snapshot, moment: Moment, query: Query, profile: Profile | None = None
) -> Recommendations:
    def knowing(more: Catalogue) -> Moment:
        changes = moment.changes or NO_CHANGES
        return replace(moment, changes=changes._replace(songs=Catalogue.union(changes.songs, more)))

    last_trained = int(snapshot.catalogue.ids[-1]) if len(snapshot.catalogue.ids) else 0
    if query.like > last_trained:
        moment = knowing(dataset.catalogue_of(np.array([query.like])))
    strict_query = replace(query, loosens_cap=False)
    entries = answers.recommend(snapshot, moment, strict_query, profile)
    any_will_do = query.mode != Mode.FAMILIAR and not (query.having or query.like)
    if len(entries) < query.n and any_will_do:
        untrained = _get_untrained_filler(moment, query, last_trained)
        if len(untrained.ids):
            moment = knowing(untrained)
            entries = answers.recommend(snapshot, moment, strict_query, profile)
    if len(entries) < query.n and query.loosens_cap:
        entries = answers.recommend(snapshot, moment, query, profile)

    details: list[Evidence | Cause] = [entry.evidence for entry in entries]
    details += [cause for entry in entries for cause in entry.evidence.causes]
    found = songs.by_id([entry.song for entry in entries] + [detail.anchor for detail in details])
    words = Vocabulary(trait.attribute for detail in details for trait in detail.traits)
    # Read afresh, so that nobody is named to someone who has stopped being their friend.
    has_friend = any(cause.friend for entry in entries for cause in entry.evidence.causes)
    friends = dict(friends_of(moment.listener).values_list("pk", "username")) if has_friend else {}
    names = Names(found, words.spell, friends)
    barred = set(moment.blocked.artists.tolist()) if moment.blocked else set()
    results = [
        Recommendation(
            song, entry.score, entry.predicted_rating, entry.stage, reasons(entry, names), entry.own_stars
        )
        for entry in entries
        if (song := found.get(entry.song)) and song.pk == entry.song  # not deleted or merged since training
        if song.artist_id not in barred  # nor given to a blocked artist
    ]
    return Recommendations(SCHEMA.decode(moment.context), SCHEMA.decode(moment.stated), results)


def _get_untrained_filler(moment: Moment, query: Query, last_trained_id: int) -> Catalogue:
    """Return songs newer than the snapshot. Those that others have rated or played are no filler."""
    songs = Song.objects.filter(pk__gt=last_trained_id)
    if moment.hidden:
        songs = songs.filter(visibility.build_visibility_filter(moment.listener))
    if query.among is not None:  # the listener's own library
        songs = songs.filter(pk__in=bulk.among(query.among[query.among > last_trained_id].tolist()))
    else:
        for model in (Listen, Rating, PlayTotal):
            by_others = model.objects.filter(song=OuterRef("pk"), user__keeps_listening_private=False)
            songs = songs.filter(~Exists(by_others.exclude(user=moment.listener)))
    return dataset.catalogue(songs, UNTRAINED_SONGS)


def predict(user: User, song_ids: Sequence[int], *, context: Context | None = None) -> list[Stars]:
    asked = *situation(user, timezone.now(), context or {}), np.array(song_ids, np.int64)
    return list(map(Stars, answers.predict(*asked), answers.own_stars(*asked), strict=True))


def own_stars(user: User, song_ids: Sequence[int]) -> list[int]:
    snapshot, moment = situation(user, timezone.now(), {})
    return answers.own_stars(snapshot, moment, np.array(song_ids, np.int64))


def situation(
    user: User, at: datetime, context: Context, submitted: Context | None = None
) -> tuple[Snapshot, Moment]:
    published, pulse = provisional.with_catalogue(snapshots.current()), live.pulse(user)
    snapshot = published.snapshot
    row = locate(snapshot.listener_ids, np.array([user.pk]))[0]
    revision = int(published.revisions[row]) if row >= 0 else 0
    changed = pulse.revision != revision
    stated = SCHEMA.encode({**(stated_context(user, at) if submitted is None else submitted), **context})
    changes = news.since(user, revision, pulse, snapshot.catalogue).as_changes() if changed else None
    if changes and changes.friends is not None:
        has_friends = len(changes.friends) > 0
    else:
        has_friends = row >= 0 and len(snapshot.friends.row(row)[0]) > 0
    return snapshot, Moment(
        listener=user.pk,
        at=int(at.timestamp()),
        context=with_clock(stated, at, user.zone),
        stated=stated,
        changes=changes,
        recent=live.recent(published, pulse.last_listen),
        shown=pulse.shown,
        blocked=blocks.blocked(user, at) if pulse.has_blocks else None,
        hidden=visibility.get_hidden_songs(user, snapshot, pulse.visibility_version),
        friend_blocks=blocks.get_friend_blocks(user) if has_friends else None,
    )
