"""Asks Last.fm for the tags and similar tracks of what people play, and adds them to the catalogue."""

from collections import Counter
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Aggregate, Count, QuerySet, Sum

from accounts.models import User
from recommender import bulk, sealing
from recommender.engine.history import LIKED
from recommender.importers.records import Spelling
from recommender.integrations.http import RefusedError, ServiceError, UnavailableError
from recommender.integrations.lastfm import Lastfm
from recommender.models import LastfmLookup, Listen, OutsideService, PlayTotal, Rating, SimilarSong, Song

from . import catalogue, contributions, tags

PAUSE = timedelta(seconds=1.5)  # after a song's two requests: Last.fm forbids several a second for long
IDLE = timedelta(minutes=2)
MOST_LOOKUPS = 20_000  # keeps what is stored well under the 100 MB that Last.fm's terms allow
QUEUE = 200
BATCH = 25  # answers stored together, since each change to the catalogue brings a training run
State = LastfmLookup.State
_WAITING = LastfmLookup.objects.filter(state=State.WAITING)


def step(service: OutsideService) -> timedelta:
    """Look one song up, and say how long to rest."""
    lookup = _next()
    if lookup and not any(facts.filter(song=lookup.song_id).exists() for facts, _ in _reasons_to_ask()):
        drop_waiting()
        lookup = None
    if not lookup or (lookup.failed_at and service.failures):  # songs that fail must not keep others out
        _store_answers(at_least=1)
        _queue_most_played()
    if not (lookup := _next()):
        return IDLE
    try:
        _ask(service, lookup)
    except ServiceError:
        _store_answers(at_least=1)  # the next may be long in coming
        raise
    _store_answers(at_least=BATCH)
    return PAUSE


def drop_waiting() -> None:
    """For when a listener's songs may no longer be asked about. The queue fills again with the others'."""
    _WAITING.delete()


def _next() -> LastfmLookup | None:
    return _WAITING.select_related("song__artist").order_by(*LastfmLookup.LONGEST_WAITING_FIRST).first()


def _reasons_to_ask() -> list[tuple[QuerySet[Any], Aggregate]]:
    """Songs that only private listeners, or those of a public data set, played are left alone."""
    shared = {"user__kind": User.Kind.PERSON, "user__keeps_listening_private": False}
    return [
        (Listen.objects.filter(skipped=False, **shared), Count("pk")),
        (PlayTotal.objects.filter(**shared), Sum("plays")),
        (Rating.objects.filter(stars__gte=LIKED, **shared), Sum("stars")),
    ]


def _queue_most_played() -> None:
    weights: Counter[int] = Counter()
    for facts, weight in _reasons_to_ask():
        unasked = facts.filter(song__lastfm_lookup=None).values_list("song")
        weights.update(dict(unasked.annotate(weight=weight).order_by("-weight")[:QUEUE]))
    room = min(QUEUE, MOST_LOOKUPS - LastfmLookup.objects.count())
    if weights and room <= 0 and not _WAITING.exists():
        raise UnavailableError(f"It has been asked about {MOST_LOOKUPS:,} songs, which is the limit.")
    LastfmLookup.objects.bulk_create(LastfmLookup(song_id=song) for song, _ in weights.most_common(room))


def _ask(service: OutsideService, lookup: LastfmLookup) -> None:
    lastfm = Lastfm(service.address, sealing.unseal(service.secret, service.address))
    names, row = (lookup.song.artist.name, lookup.song.title), LastfmLookup.objects.filter(pk=lookup.pk)
    try:
        answer = {"tags": lastfm.tags(*names), "similar": lastfm.similar(*names)}
    except ServiceError as error:
        if error.may_be_the_item and lookup.note_failure(service, refused=isinstance(error, RefusedError)):
            row.update(state=State.DONE)
        raise
    row.update(state=State.ANSWERED, answer=answer)


def _store_answers(*, at_least: int) -> None:
    if len(answered := list(LastfmLookup.objects.filter(state=State.ANSWERED))) >= at_least:
        _store(answered)


@transaction.atomic
def _store(lookups: list[LastfmLookup]) -> None:
    pairs = [
        (lookup.song_id, Spelling(*names), score)
        for lookup in lookups
        for names, score in lookup.answer["similar"]
    ]
    songs = catalogue.resolve(spelling for _, spelling, _ in pairs).songs
    contributions.share_songs([resolved.song for resolved in songs.values()])
    _link([(song, songs[spelling].song, score) for song, spelling, score in pairs])
    tags.tag_songs([(lookup.song_id, tuple(map(tuple, lookup.answer["tags"]))) for lookup in lookups])
    LastfmLookup.objects.filter(pk__in=[lookup.pk for lookup in lookups]).update(state=State.DONE, answer={})


def _link(pairs: list[tuple[int, int, float]]) -> None:
    bulk.insert(SimilarSong, ["song", "similar", "score"], [pair for pair in pairs if pair[0] != pair[1]])
    catalogue.touch(Song.objects.filter(pk__in=bulk.among({song for song, _, _ in pairs})))


def follow_merge(*, keep: Song, drop: Song) -> None:
    """Give `keep` the similar songs of `drop`, and its place among those of others."""
    own = SimilarSong.objects.filter(song=drop).values_list("similar", "score")
    others = SimilarSong.objects.filter(similar=drop).values_list("song", "score")
    _link([(keep.pk, *row) for row in own] + [(song, keep.pk, score) for song, score in others])
