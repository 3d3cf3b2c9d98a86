"""`stats/user/NAME/…`: the user's listens, counted on request. Pano Scrobbler's charts use them."""

import calendar
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from accounts.models import User
from recommender import bulk
from recommender.engine.arrays import Longs
from recommender.models import Listen
from recommender.selectors import scrobbles as stored

from .parameters import parse_page, to_timestamp
from .protocol import ProtocolError, endpoint, token_of
from .stats_ranges import ALL_TIME, RANGES, Interval, compute_interval, list_buckets

_ARTIST_NAME = {"artist_name": F("song__artist__name")}
GROUP_BY = {
    "artist": _ARTIST_NAME,
    "release": _ARTIST_NAME | {"release_name": F("song__album")},
    "release_group": _ARTIST_NAME | {"release_group_name": F("song__album")},
    "recording": {
        "artist_name": F("song__credit"),
        "track_name": F("song__title"),
        "release_name": F("song__album"),
        "song_pk": F("song"),
    },
}
UNCALCULATED = (
    "artist-map",
    "artist-activity",
    "artist-evolution-activity",
    "era-activity",
    "genre-activity",
)
_EPOCH_WEEKDAY = calendar.THURSDAY


class Selection(NamedTuple):
    user: User
    range_name: str
    interval: Interval
    listens: QuerySet[Listen]


@endpoint("GET")
def list_top_entities(request: HttpRequest, name: str, entity: str) -> dict[str, Any]:
    selection, page = _select_listens(request, name), parse_page(request)
    listens = selection.listens.exclude(song__album="") if "release" in entity else selection.listens
    columns = GROUP_BY[entity]
    ranking = listens.values(**columns).annotate(listen_count=Count("pk")).order_by("-listen_count", *columns)
    rows: list[dict[str, Any]] = [dict(row) for row in ranking[page]]
    mbids = stored.mbids([row["song_pk"] for row in rows if "song_pk" in row])
    for row in rows:
        if entity == "artist":
            row["artist_mbid"] = None
        else:
            row["artist_mbids"] = []
        if entity == "recording":
            row["recording_mbid"] = mbids.get(row.pop("song_pk"))
            row["release_name"] = row["release_name"] or None
    totals = {"count": len(rows), "offset": page.start, f"total_{entity}_count": ranking.count()}
    return _build_payload(selection, {f"{entity}s": rows} | totals)


@endpoint("GET")
def get_listening_activity(request: HttpRequest, name: str) -> dict[str, Any]:
    """As on ListenBrainz, it also covers the previous period, and `all_time` omits years without listens."""
    selection = _select_listens(request, name, period_count=2)
    timestamps, range_name = np.sort(_read_timestamps(selection.listens)), selection.range_name
    activity = []
    for bucket in list_buckets(range_name, selection.interval):
        start, end = map(to_timestamp, bucket)
        listen_count = int(timestamps.searchsorted(end) - timestamps.searchsorted(start))
        if listen_count or range_name != ALL_TIME:
            label = bucket.start.strftime(RANGES[range_name].bucket_format)
            activity.append(
                {"from_ts": start, "to_ts": end - 1, "time_range": label, "listen_count": listen_count}
            )
    return _build_payload(selection, {"listening_activity": activity})


@endpoint("GET")
def get_daily_activity(request: HttpRequest, name: str) -> dict[str, Any]:
    """Hours are in UTC, as on ListenBrainz: clients convert them."""
    selection = _select_listens(request, name)
    hours_of_week = (_read_timestamps(selection.listens) // 3_600 + 24 * _EPOCH_WEEKDAY) % (7 * 24)
    counts = np.bincount(hours_of_week, minlength=7 * 24).reshape(7, 24).tolist()
    activity = {
        day.name.title(): [{"hour": hour, "listen_count": count} for hour, count in enumerate(counts[day])]
        for day in calendar.Day
    }
    return _build_payload(selection, {"daily_activity": activity})


@endpoint("GET")
def get_uncalculated_statistic(request: HttpRequest, name: str) -> HttpResponse:
    """204 is ListenBrainz's response for a statistic that it has not calculated."""
    token_of(request, name)
    return HttpResponse(status=204)


def _select_listens(request: HttpRequest, name: str, period_count: int = 1) -> Selection:
    user, range_name = token_of(request, name).user, request.GET.get("range", ALL_TIME)
    if range_name not in RANGES:
        raise ProtocolError(f"range must be one of {', '.join(RANGES)}.")
    interval = compute_interval(range_name, timezone.now().astimezone(user.zone), period_count)
    listens = stored.plays(user).filter(started_at__gte=interval.start, started_at__lt=interval.end)
    return Selection(user, range_name, interval, listens)


def _read_timestamps(listens: QuerySet[Listen]) -> Longs:
    return np.fromiter(
        listens.values_list(bulk.Epoch("started_at"), flat=True).iterator(bulk.CHUNK), np.int64
    )


def _build_payload(selection: Selection, statistic: dict[str, Any]) -> dict[str, Any]:
    metadata = {
        "user_id": selection.user.username,
        "range": selection.range_name,
        "from_ts": max(to_timestamp(selection.interval.start), 0),
        "to_ts": to_timestamp(selection.interval.end),
        "last_updated": to_timestamp(timezone.now()),
    }
    return {"payload": metadata | statistic}
