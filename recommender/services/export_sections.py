"""What a listener's export holds. To export something new, add a `Section` to `SECTIONS`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q, Subquery

from accounts.models import User, time_zones
from recommender.bulk import CHUNK, among, batches
from recommender.contexts import pack, unpack
from recommender.engine.context import SCHEMA
from recommender.importers.exports import own, values
from recommender.importers.exports.own import written_time
from recommender.importers.table import cells
from recommender.importers.table.cells import CellError
from recommender.models import (
    ContextStatement,
    FormerReport,
    Import,
    ListenReport,
    Mix,
    Rating,
    SearchChoice,
    Song,
    SongTag,
)
from recommender.search_links import SearchService
from recommender.selectors.friends import friends_of
from recommender.selectors.scrobbles import MBID, mbids
from recommender.selectors.songs import by_id

from . import amendments, blocks, catalogue, history, import_counts, privacy, restored_mixes

Rows = Iterator[Sequence[Any]]
SONG = ("artist", "title", "album")
_SONG = ("song__credit", "song__title", "song__album")
DIMENSIONS = tuple(SCHEMA.dimensions)
_HEARD = ("played_seconds", "skipped", "lasted_seconds", "source")
PLAY = ("timestamp", *SONG, *_HEARD, "mbid", *DIMENSIONS)
_REPORTED = ("lasted_seconds", "source", "spelling__source_ids")
SONGS_AT_ONCE = 900


class Section(NamedTuple):
    """One CSV file."""

    file: str
    kind: str  # of its rows; blank for a file that is only to be looked at
    columns: Sequence[str]
    rows: Callable[[User], Iterable[Sequence[Any]]]
    # Stores one row, given as text by column, for an import id. Returns whether it was new, or raises
    # `CellError`.
    # The kinds that `importers.exports.own` reads as records need none.
    restore: Callable[[User, Mapping[str, str], int], bool] | None = None


@lru_cache(maxsize=1_024)
def _stated(context: str) -> tuple[str | None, ...]:
    return tuple(map(unpack(context).get, DIMENSIONS))


def _account(user: User) -> Rows:
    joined = written_time(user.date_joined)
    yield user.username, user.time_zone, user.keeps_listening_private, joined, user.email


def _restore_account(user: User, row: Mapping[str, str], origin: int) -> bool:
    """Only settings that are still at their defaults, so that an old export undoes no later choice."""
    if (zone := row.get("time_zone") or user.time_zone) not in time_zones():
        raise CellError("unknown time zone", f"{cells.shown(zone)} is not a name such as Europe/Paris.")
    if moves := user.time_zone == "UTC" != zone:
        user.time_zone = zone
        user.save(update_fields=["time_zone"])
    hides = own.is_yes(row.get("private")) and privacy.keep_private(user, private=True)
    return moves or hides


def _ratings(user: User) -> Rows:
    rows = user.rating_set.order_by(*Rating.OLDEST_FIRST)
    columns = (*_SONG, "stars", "rated_at", "utc_offset", "source", "context")
    for *song, stars, at, offset, source, context in rows.values_list(*columns).iterator(CHUNK):
        yield *song, stars, written_time(at, offset), source, *_stated(context)


def _mbid(source_ids: str | None) -> str:
    return (source_ids or "").removeprefix(MBID)


def _listens(user: User) -> Rows:
    first = ListenReport.objects.filter(listen=OuterRef("pk")).order_by("pk")
    rows = user.listen_set.order_by("started_at", "song__key", "pk").values_list(
        *("started_at", "utc_offset", "context", *_SONG, "played_seconds", "skipped"),
        *(Subquery(first.values(name)[:1]) for name in _REPORTED),
    )
    return map(_play, rows.iterator(CHUNK))


def _play(row: Sequence[Any]) -> Sequence[Any]:
    at, offset, context, *facts, ids = row
    return written_time(at, offset), *facts, _mbid(ids), *_stated(context)


def _reports(user: User) -> Rows:
    """Each play's reports after its first, by which a later import still knows it. A repeat is left out."""
    earlier = ListenReport.objects.filter(listen=OuterRef("listen"), pk__lt=OuterRef("pk"))
    same = earlier.filter(source=OuterRef("source"), started_at=OuterRef("started_at"))
    further = ListenReport.objects.filter(Exists(earlier), ~Exists(same), listen__user=user)
    rows = further.order_by("listen__started_at", "listen__song__key", "source", "started_at").values_list(
        *("listen__started_at", "started_at", "utc_offset", "context"),
        *(f"listen__{name}" for name in _SONG),
        *("played_seconds", "skipped", *_REPORTED),
    )
    for listen_at, *report in rows.iterator(CHUNK):
        yield written_time(listen_at), *_play(report)


def _corrections(user: User) -> Rows:
    """What sources said of each play before the listener corrected it."""
    rows = user.formerreport_set.order_by("listen__started_at", "started_at", "source").values_list(
        *("listen__started_at", "started_at", "listen__song__credit", "listen__song__title"),
        *("song__credit", "song__title", *_HEARD),
    )
    for listen_at, at, *facts in rows.distinct().iterator(CHUNK):
        yield written_time(listen_at), written_time(at), *facts


def _restore_correction(user: User, row: Mapping[str, str], origin: int) -> bool:
    listen_at, at = _past(row, "listen"), _past(row, "timestamp")
    names = [values.spelling(row.get(f"{of}artist"), row.get(f"{of}title")) for of in ("listen_", "")]
    song, former_song = (catalogue.add(name, user)[0].pk for name in names)
    former = FormerReport(
        user=user,
        song_id=former_song,
        source=own.source_name(row.get("source")),
        started_at=at,
        skipped=own.is_yes(row.get("skipped")),
        played_seconds=values.seconds(row.get("played_seconds")),
        lasted_seconds=values.seconds(row.get("lasted_seconds")),
    )
    return amendments.restore_correction(former, song=song, started_at=listen_at)


def _past(row: Mapping[str, str], column: str) -> datetime:
    at = values.instant(row.get(column))
    if reason := history.implausible(at.timestamp()):
        raise CellError(reason, f"{column} {at.isoformat()} is not between 1971 and now")
    return at


def _totals(user: User) -> Rows:
    columns = (*_SONG, "plays", "last_played_at", "source", "context")
    rows = user.playtotal_set.order_by("song__key", "source", "context").values_list(*columns)
    for *song, plays, at, source, context in rows.iterator(CHUNK):
        yield *song, plays, written_time(at), source, *_stated(context)


def _get_mix_songs(user: User) -> dict[int, Song]:
    """Return the songs of all the listener's mixes, by the ids that the mixes hold."""
    return by_id({pk for ids in user.mix_set.values_list("song_ids", flat=True) for pk in ids}, user)


def _songs(user: User) -> Rows:
    theirs = Q(pk__in=among({song.pk for song in _get_mix_songs(user).values()}))
    for facts in (user.rating_set, user.listen_set, user.playtotal_set):
        theirs |= Q(pk__in=facts.values("song"))
    columns = ("pk", "credit", "title", "album", *catalogue.MEASURES)
    songs = Song.objects.filter(theirs).order_by("key").values_list(*columns)
    for batch in batches(songs.iterator(CHUNK), SONGS_AT_ONCE):
        ids = [song[0] for song in batch]
        recordings, tags = mbids(ids), defaultdict(list)
        for song, name in SongTag.objects.filter(song__in=among(ids)).values_list("song", "tag__name"):
            tags[song].append(name)
        for song, *facts in batch:
            yield *facts, "|".join(tags[song]), recordings.get(song)


def _statements(user: User) -> Rows:
    rows = user.contextstatement_set.order_by("stated_at", "pk")
    for at, *facts in rows.values_list("stated_at", "dimension", "value", "sensed").iterator(CHUNK):
        yield written_time(at), *facts


def _restore_statement(user: User, row: Mapping[str, str], origin: int) -> bool:
    at, dimension = _past(row, "timestamp"), row.get("dimension", "")
    if dimension not in DIMENSIONS:
        raise CellError("unknown dimension", f"{cells.shown(dimension)} is none of {', '.join(DIMENSIONS)}.")
    value = cells.context_value(dimension, row.get("value", ""))
    statement = {"user": user, "stated_at": at, "dimension": dimension, "value": value}
    statement["sensed"] = own.is_yes(row.get("sensed"))
    existing = ContextStatement.objects.filter(**statement).first()
    if not existing or existing.imports.exists():
        (existing or ContextStatement.objects.create(**statement)).imports.add(origin)
    return not existing


def _mixes(user: User) -> Rows:
    songs = _get_mix_songs(user)
    for mix in user.mix_set.all():
        names = own.format_song_list(
            (songs[pk].credit, songs[pk].title) for pk in mix.song_ids if pk in songs
        )
        yield mix.name, mix.mode, mix.size, mix.playable, mix.schedule, *_stated(mix.context), names


def _restore_mix(user: User, row: Mapping[str, str], origin: int) -> bool:
    stated = {name: cells.context_value(name, row[name]) for name in DIMENSIONS if row.get(name)}
    mix = Mix(user=user, name=cells.clean(row.get("name", "")), context=pack(stated))
    mix.mode, mix.schedule = (row.get(name, "").lower() for name in ("mode", "schedule"))
    mix.playable, size = own.is_yes(row.get("playable")), cells.number(row.get("size", "")) or 0
    if size not in range(1, Mix.LONGEST + 1):
        raise CellError("unreadable mix", f"size: Use a whole number from 1 to {Mix.LONGEST}.")
    mix.size = int(size)
    try:
        mix.clean_fields(exclude=["song_ids", "refreshed_at"])
        return restored_mixes.restore_mix(mix, own.parse_song_list(row.get("songs")), origin)
    except ValidationError as error:
        problems = (f"{field}: {' '.join(messages)}" for field, messages in error.message_dict.items())
        raise CellError("unreadable mix", " ".join(problems)) from None


def _search_choice(user: User) -> Rows:
    return SearchChoice.objects.filter(user=user).values_list("service").iterator()


def _restore_search_choice(user: User, row: Mapping[str, str], origin: int) -> bool:
    if (service := row.get("service", "").lower()) not in SearchService.values:
        raise CellError("unknown service", f"Use one of: {', '.join(SearchService.values)}.")
    return SearchChoice.objects.get_or_create(user=user, defaults={"service": service})[1]


def _blocks(user: User) -> Rows:
    rows = user.block_set.filter(until=None).order_by("pk")
    for name, credit, title in rows.values_list("artist__name", "song__credit", "song__title"):
        yield name or credit, title


def _restore_block(user: User, row: Mapping[str, str], origin: int) -> bool:
    artist = cells.name("artist", row.get("artist", ""))
    if title := row.get("title"):
        song, _ = catalogue.add(values.spelling(artist, title), user)
        return blocks.block(user=user, song=song.pk, origin=origin)[1]
    (artist_id,) = catalogue.artists_named([artist])
    return blocks.block(user=user, artist=artist_id, origin=origin)[1]


def _friends(user: User) -> Rows:
    return friends_of(user.pk).values_list("username").iterator()


def _devices(user: User) -> Rows:
    for token in user.tokens.all():
        yield token.name, written_time(token.created_at), written_time(token.last_used_at)


def _imports(user: User) -> Rows:
    rows = Import.objects.filter(owner=user).order_by("pk")
    counts = import_counts.get_current_counts(rows)
    return ((row.name, row.format, written_time(row.started_at), counts[row.pk].stored) for row in rows)


SECTIONS = [
    Section(
        "account.csv",
        "account",
        ("name", "time_zone", "private", "joined", "email"),
        _account,
        _restore_account,
    ),
    Section("songs.csv", own.SONG, (*SONG, "year", "duration", "tempo", "loudness", "tags", "mbid"), _songs),
    Section("ratings.csv", own.RATING, (*SONG, "rating", "timestamp", "source", *DIMENSIONS), _ratings),
    Section("listens.csv", own.LISTEN, PLAY, _listens),
    Section("reports.csv", own.REPORT, ("listen", *PLAY), _reports),
    Section(
        "corrections.csv",
        "correction",
        ("listen", "timestamp", "listen_artist", "listen_title", "artist", "title", *_HEARD),
        _corrections,
        _restore_correction,
    ),
    Section("totals.csv", own.TOTAL, (*SONG, "plays", "timestamp", "source", *DIMENSIONS), _totals),
    Section(
        "context.csv",
        "context",
        ("timestamp", "dimension", "value", "sensed"),
        _statements,
        _restore_statement,
    ),
    Section(
        "mixes.csv",
        "mix",
        ("name", "mode", "size", "playable", "schedule", *DIMENSIONS, "songs"),
        _mixes,
        _restore_mix,
    ),
    Section("search.csv", "search", ("service",), _search_choice, _restore_search_choice),
    Section("blocks.csv", "block", ("artist", "title"), _blocks, _restore_block),
    Section("friends.csv", "", ("friend",), _friends),
    Section("devices.csv", "", ("device", "created", "last_used"), _devices),
    Section("imports.csv", "", ("file", "format", "started", "stored"), _imports),
]
