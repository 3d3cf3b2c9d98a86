"""Every write that needs no mail, outside service or worker, through the API and through the pages."""

import random
import secrets
import time
from typing import Any

from django.core.files.base import ContentFile
from django.db.models import Manager
from django.forms import model_to_dict

from accounts.models import Link, User
from accounts.services import issue_link
from recommender.models import Song
from recommender.selectors.scrobbles import msid
from recommender.services import friends

from .visitor import API, Listener, Visitor


def everyday(listener: Listener) -> None:
    song = Song.objects.get(pk=random.choice(listener.songs))
    for kind in (_ratings, _plays, _scrobbles, _blocks, _context, _mixes, _questions, _settings):
        kind(listener, song)


def _newest(rows: Manager[Any]) -> Any:
    return rows.latest("pk")


def _ratings(listener: Listener, song: Song) -> None:
    ask, own = listener.ask, listener.user.rating_set
    rating = listener.rate()
    ask(f"POST {API}ratings/<id>/undo/", rating["id"], rated_at=rating["rated_at"])
    ask(f"PUT {API}songs/<id>/rating/", song.pk, stars=4)
    ask(f"PATCH {API}ratings/<id>/", pk := own.get(song=song).pk, stars=5)
    ask(f"DELETE {API}ratings/<id>/", pk)
    ask("POST /songs/<id>/rate/", song.pk, stars=4)
    ask("POST /ratings/<id>/undo/", (given := own.get(song=song)).pk, rated_at=given.rated_at)
    ask("POST /start/answer/", song=song.pk, stars=3)
    ask("POST /ratings/<id>/", pk := own.get(song=song).pk, stars=5)
    ask("POST /ratings/<id>/remove/", pk)


def _plays(listener: Listener, song: Song) -> None:
    ask, own = listener.ask, listener.user.listen_set
    listener.play()
    ask(f"PATCH {API}listens/<id>/", pk := _newest(own).pk, skipped=True)
    ask(f"DELETE {API}listens/<id>/", pk)
    ask(f"POST {API}songs/<id>/heard/", song.pk, listened_at=listener.next_second(), played_seconds=200)
    ask("POST /songs/<id>/heard/", song.pk, ago=600, seconds=200)
    ask("POST /songs/<id>/played/", song.pk)
    listen = _newest(own)
    ask("POST /history/<id>/", listen.pk, song=song.pk, listened_at=f"{listen.local_start:%F %T}", skipped=1)
    ask("POST /history/<id>/remove/", listen.pk)
    ask(f"POST {API}showings/", songs=listener.songs[:20])


def _scrobbles(listener: Listener, song: Song) -> None:
    ask, at, recording = listener.ask, listener.next_second(), msid(song.pk)
    listen = {"listened_at": at, "track_metadata": {"artist_name": song.credit, "track_name": song.title}}
    ask("POST /1/submit-listens/", listen_type="single", payload=[listen])
    ask("POST /1/feedback/recording-feedback/", recording_msid=recording, score=1)
    ask("POST /1/delete-listen/", recording_msid=recording, listened_at=at)


def _blocks(listener: Listener, song: Song) -> None:
    ask = listener.ask
    ask(f"DELETE {API}blocks/<id>/", ask(f"POST {API}blocks/", song=song.pk)["id"])
    targets = {
        "songs/<id>/block": song.pk,
        "songs/<id>/not-now": song.pk,
        "artists/<id>/block": song.artist_id,
    }
    for address, target in targets.items():
        ask(f"POST /{address}/", target)
        ask("POST /blocks/<id>/remove/", _newest(listener.user.block_set).pk)


def _context(listener: Listener, song: Song) -> None:
    listener.ask(f"POST {API}context/", activity="working")
    listener.ask(f"DELETE {API}context/")
    listener.ask("POST /context/", dimension="mood", value="calm")
    listener.ask("POST /context/clear/")


def _mixes(listener: Listener, song: Song) -> None:
    ask = listener.ask
    ask(f"PATCH {API}mixes/<id>/", pk := ask(f"POST {API}mixes/", name="Timed")["id"], mode="discover")
    ask(f"POST {API}mixes/<id>/refresh/", pk)
    ask(f"DELETE {API}mixes/<id>/", pk)
    form = {"name": "Timed", "size": 30, "schedule": "daily"}
    ask("POST /mixes/new/", mode="mix", **form)
    ask("POST /mixes/<id>/edit/", pk := _newest(listener.user.mix_set).pk, mode="discover", **form)
    ask("POST /mixes/<id>/refresh/", pk)
    ask("POST /mixes/<id>/delete/", pk)


def _questions(listener: Listener, song: Song) -> None:
    listener.ask(f"POST {API}predictions/", songs=listener.songs[:20])
    listener.attempt(f"POST {API}profile/query/")  # not everyone has a profile
    listener.ask(f"POST {API}songs/", artist=song.credit, title=secrets.token_hex(4))
    listener.ask("POST /songs/add/", artist=song.credit, title=secrets.token_hex(4))


def _settings(listener: Listener, song: Song) -> None:
    ask, user = listener.ask, listener.user
    ask(f"PATCH {API}me/", time_zone=user.time_zone)
    ask("POST /account/", time_zone=user.time_zone)
    ask(f"POST {API}me/privacy/", private=True)
    ask("POST /data/privacy/", private="no")
    ask(f"PATCH {API}players/", search_service=(service := ask(f"GET {API}players/")["search_service"]))
    ask("POST /players/search/", service=service)
    ask("POST /account/tokens/", name="Timed")
    ask("POST /account/tokens/<id>/revoke/", _newest(user.tokens).pk)
    ask("POST /players/tokens/", name="Timed")
    ask(f"DELETE {API}tokens/<id>/", _newest(user.tokens).pk)


def friendship(listener: Listener, other: User) -> None:
    ask = listener.ask
    ask(f"POST {API}friends/invitations/")
    ask(f"DELETE {API}friends/invitations/")
    ask(f"POST {API}friends/invitations/preview/", code=(code := friends.invite(user=other)))
    ask(f"POST {API}friends/", code=code)
    ask(f"GET {API}friends/<id>/", other.pk)
    ask(f"DELETE {API}friends/<id>/", other.pk)
    ask("POST /friends/")
    ask("POST /friends/withdraw/")
    ask("GET /friends/accept/<code>/", code := friends.invite(user=other))
    ask("POST /friends/accept/<code>/", code)
    ask("POST /friends/<id>/end/", other.pk)


def uploads(listener: Listener) -> None:
    """The requests alone are timed, and not the worker's part."""
    own = listener.user.import_set

    def wait() -> None:
        while own.exclude(task="").exists():
            time.sleep(0.1)

    for undoing in (f"DELETE {API}imports/<id>/", "POST /imports/<id>/undo/"):
        table = f"artist,title,rating\nBenchmark,{secrets.token_hex(4)},4\n"
        pk = listener.ask(f"POST {API}imports/", file=ContentFile(table.encode(), "ratings.csv"))["id"]
        wait()
        listener.ask(f"GET {API}imports/<id>/", pk)
        listener.ask(undoing, pk)
        wait()


def accounts(visitor: Visitor) -> None:
    """Two short lives. Most of the time goes on hashing passwords, which is meant to be slow."""
    ask, name, password = visitor.ask, secrets.token_hex(8), secrets.token_hex(8)
    try:
        ask("GET /account/join/<secret>/", secret := _secret(Link.Purpose.INVITATION))
        form = {"username": name, "password1": password, "password2": password, "time_zone": "UTC"}
        ask("POST /account/join/<secret>/", secret, **form)
        new = {"new_password1": password, "new_password2": password}
        ask("POST /account/password/", password=password, **new)
        ask("POST /account/browsers/sign-out/")
        ask("POST /account/email/remove/")
        ask("POST /account/sign-out/")
        ask("GET /account/sign-in/")
        ask("GET /account/password/<secret>/", secret := _secret(Link.Purpose.SET_PASSWORD, name))
        ask("POST /account/password/<secret>/", secret, **new)
        ask("POST /account/sign-in/", username=name, password=password)
        ask("POST /data/delete/", confirm=password)

        invitation = _secret(Link.Purpose.INVITATION)
        visitor.token = ask(f"POST {API}sign-up/", username=name, password=password, invitation=invitation)[
            "token"
        ]
        ask(f"POST {API}me/password/", password=password, new_password=password)
        ask(f"DELETE {API}me/browsers/")
        ask(f"DELETE {API}me/email/")
        ask(f"DELETE {API}tokens/current/")
        visitor.token = ""
        ask(f"POST {API}password/reset/", link=_secret(Link.Purpose.SET_PASSWORD, name), password=password)
        visitor.token = ask(f"POST {API}tokens/", username=name, password=password)["token"]
        ask(f"POST {API}me/delete/", confirm=password)
    finally:
        visitor.token = ""
        User.objects.filter(username=name).delete()  # or the next run would take them for a real listener


def _secret(purpose: Link.Purpose, name: str = "") -> str:
    return issue_link(purpose, user=User.objects.filter(username=name).first()).split("/")[-2]


def upkeep(staff: Visitor, listener: Listener) -> None:
    """An admin's corrections, to songs that people have played."""
    ask, user = staff.ask, listener.user
    keep, drop = Song.objects.filter(pk__in=listener.songs).order_by("?")[:2]
    listener.songs = [song for song in listener.songs if song != drop.pk]
    described = {name: value for name, value in model_to_dict(keep).items() if value is not None}
    ask("POST /admin/recommender/song/<id>/change/", keep.pk, **described)
    ask("POST /admin/recommender/song/", action="merge", _selected_action=[keep.pk, drop.pk], keep=keep.pk)
    ask("POST /admin/recommender/rating/add/", user=user.pk, song=keep.pk, stars=4)
    ask("POST /admin/recommender/rating/<id>/delete/", _newest(user.rating_set).pk, post="yes")
    account = {"username": user.username, "time_zone": user.time_zone, "kind": user.kind, "is_active": 1}
    ask("POST /admin/accounts/user/<id>/change/", user.pk, **account)
    ask(f"POST {API}invitations/")
    ask("POST /account/invite/")
