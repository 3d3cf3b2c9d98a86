from collections import Counter
from datetime import timedelta
from typing import Any

from django.db.models import Max, Min
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from accounts import services as accounts
from accounts.models import User
from recommender.importers import listen_documents
from recommender.importers.records import Spelling
from recommender.integrations import values
from recommender.selectors import connections
from recommender.selectors import scrobbles as stored
from recommender.selectors.friends import friends_of
from recommender.services import catalogue, feedback, history, scrobbles

from . import payloads
from .parameters import parse_count, parse_page, parse_timestamp, to_timestamp
from .protocol import ProtocolError, body_of, decode_jellyfin_secret, endpoint, error, given_secret, token_of

OK: dict[str, Any] = {"status": "ok"}
MOST_LISTENS = 1_000


@endpoint("GET")
def validate_token(request: HttpRequest) -> dict[str, Any]:
    if not (secret := given_secret(request) or request.GET.get("token", "").strip()):
        raise ProtocolError("Send a token, in the header Authorization: Token …")
    if not (token := accounts.find_token(secret)):
        return {"code": 200, "message": "Token invalid.", "valid": False}
    scrobbles.heard_from(token)
    return {"code": 200, "message": "Token valid.", "valid": True, "user_name": token.user.username}


@endpoint("POST")
def submit_listens(request: HttpRequest) -> dict[str, Any]:
    """A bad listen does not cost the good ones beside it: players do not send a refused batch again."""
    token, body = token_of(request), body_of(request)
    kind, listens = body.get("listen_type"), body.get("payload")
    if kind not in ("single", "import", "playing_now"):
        raise ProtocolError("listen_type must be single, import or playing_now.")
    if not (isinstance(listens, list) and 0 < len(listens) <= MOST_LISTENS):
        raise ProtocolError(f"payload must be a list of 1 to {MOST_LISTENS:,} listens.")
    if kind == "playing_now":
        spelling = payloads.spelling_of(listens[0])
        scrobbles.now_playing(token, spelling, listen_documents.seconds(listens[0]))
        if request.GET.get("return_msid"):  # so that the song can be loved before it is scrobbled
            return OK | {"recording_msid": stored.msid(catalogue.add(spelling, token.user)[0].pk)}
        return OK

    usable, skipped = [], Counter[str]()
    for listen in listens:
        try:
            usable.append(payloads.scrobble_of(listen))
        except ProtocolError as reason:
            skipped[str(reason)] += 1
    problem = " ".join(f"{count} not stored: {reason}." for reason, count in skipped.items())
    scrobbles.submit(token, usable, problem=problem)
    if not usable:
        raise ProtocolError(problem)
    return OK | ({"skipped": skipped} if skipped else {})


@endpoint("GET")
def listens(request: HttpRequest, name: str) -> dict[str, Any]:
    user = token_of(request, name).user
    after, before = (parse_timestamp(request.GET, bound) for bound in ("min_ts", "max_ts"))
    plays = stored.page_of_plays(user, after=after, before=before, count=parse_count(request))
    stop_timestamps: dict[int, int] = {}
    if decode_jellyfin_secret(request):  # the plugin finds its listen by the `listened_at` that it sent
        source = scrobbles.get_source_name(listen_documents.JELLYFIN)
        stop_timestamps = stored.get_stop_timestamps([play for play, _ in plays], source)
    page = [
        {
            "listened_at": stop_timestamps.get(play.pk, to_timestamp(play.started_at)),
            "inserted_at": to_timestamp(play.started_at),
            "recording_msid": (msid := stored.msid(play.song_id)),
            "user_name": user.username,
            "track_metadata": payloads.track_metadata(spelling, {"recording_msid": msid}),
        }
        for play, spelling in plays
    ]
    ends = stored.plays(user).aggregate(
        latest_listen_ts=Max("started_at"), oldest_listen_ts=Min("started_at")
    )
    return _listens(user, page, **{end: to_timestamp(time) for end, time in ends.items()})


@endpoint("GET")
def playing_now(request: HttpRequest, name: str) -> dict[str, Any]:
    user = token_of(request, name).user
    playing = [
        {"playing_now": True, "track_metadata": payloads.track_metadata(Spelling(**song))}
        for token in connections.scrobblers(user).order_by("-scrobbler__heard_at")
        if (song := token.scrobbler.now_playing)
    ]
    return _listens(user, playing[:1], playing_now=True)


@endpoint("GET")
def listen_count(request: HttpRequest, name: str) -> dict[str, Any]:
    return {"payload": {"count": stored.plays(token_of(request, name).user).count()}}


@endpoint("POST")
def delete_listen(request: HttpRequest) -> dict[str, Any]:
    user, body = token_of(request).user, body_of(request)
    at, msid = parse_timestamp(body, "listened_at"), values.uuid(body.get("recording_msid"))
    if not (at and msid):
        raise ProtocolError("Give the listened_at and recording_msid of one of your listens.")
    if song := stored.song_of_msid(user, msid):
        second = {"started_at__gte": at, "started_at__lt": at + timedelta(seconds=1)}
        history.forget(stored.plays(user).filter(song=song, **second))
    return OK


@endpoint("POST")
def recording_feedback(request: HttpRequest) -> dict[str, Any]:
    user, body = token_of(request).user, body_of(request)
    msid, mbid = values.uuid(body.get("recording_msid")), values.uuid(body.get("recording_mbid"))
    if body.get("score") not in (1, 0, -1) or not (msid or mbid):
        raise ProtocolError("Give a score of 1, 0 or -1, and a recording_mbid or recording_msid.")
    song = (msid and stored.song_of_msid(user, msid)) or (mbid and stored.song_of_mbid(user, mbid))
    if body["score"] and not (song or mbid):
        raise ProtocolError("No song here has this recording_msid. Submit a listen of it first.", 404)
    feedback.give_feedback(user=user, song=song or None, mbid=mbid, score=int(body["score"]))
    return OK


@endpoint("GET")
def get_feedback(request: HttpRequest, name: str) -> dict[str, Any]:
    """Ratings come first, then the feedback on recordings that are not known yet."""
    user, page = token_of(request, name).user, parse_page(request)
    scores = {"": (1, -1), "1": (1,), "-1": (-1,)}.get(request.GET.get("score", ""))
    if not scores:
        raise ProtocolError("score must be 1 or -1.")
    verdicts = stored.verdicts(user, scores)
    pending = user.pendingfeedback_set.filter(score__in=scores).order_by("-given_at", "-pk")
    ratings, rating_count = list(verdicts[page]), verdicts.count()
    mbids = stored.mbids([rating.song_id for rating in ratings])
    rows: list[dict[str, Any]] = [
        {
            "user_id": user.username,
            "score": 1 if rating.stars == stored.STARS[1] else -1,
            "created": to_timestamp(rating.rated_at),
            "recording_msid": stored.msid(rating.song_id),
            "recording_mbid": mbids.get(rating.song_id),
            "track_metadata": payloads.track_metadata(Spelling(rating.song.credit, rating.song.title)),
        }
        for rating in ratings
    ]
    rows += [
        {
            "user_id": user.username,
            "score": each.score,
            "created": to_timestamp(each.given_at),
            "recording_msid": None,
            "recording_mbid": each.recording_mbid,
            "track_metadata": None,
        }
        for each in pending[max(page.start - rating_count, 0) : max(page.stop - rating_count, 0)]
    ]
    total_count = rating_count + pending.count()
    return {"count": len(rows), "total_count": total_count, "offset": page.start, "feedback": rows}


@endpoint("GET")
def list_friends(request: HttpRequest, name: str, relation: str) -> dict[str, Any]:
    """Friendship is mutual, so `following` and `followers` are equal."""
    user = token_of(request, name).user
    return {relation: [friend.username for friend in friends_of(user.pk)], "user": user.username}


@csrf_exempt
def unknown_endpoint(request: HttpRequest) -> JsonResponse:
    return error(404, "musicrec does not have this part of the ListenBrainz API.")


def _listens(user: User, page: list[dict[str, Any]], **more: Any) -> dict[str, Any]:
    return {"payload": {"count": len(page), "user_id": user.username, "listens": page, **more}}
