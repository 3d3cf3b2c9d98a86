"""Writes saved mixes to the music server as playlists.

A mix stores the id of its playlist, and no other mix writes to that id. Only a playlist whose name has the
suffix "(musicrec)" is ever changed, so one that the listener created, or renamed to keep it, is safe.
"""

import re
from collections.abc import Sequence
from itertools import count

from django.db.models import Exists, OuterRef, Q

from recommender import bulk
from recommender.integrations.http import RefusedError
from recommender.integrations.subsonic import NotFoundError, Playlist, Subsonic
from recommender.models import Connection, Mix
from recommender.selectors import outlets

from . import connections

HAS_WORK = Q(Exists(Mix.objects.filter(user=OuterRef("user"), sent=False)))
NOTHING_TO_SEND = "None of its songs is in your library."
_NAME_SUFFIX = re.compile(r" \(musicrec(?: \d+)?\)\Z")


def step(connection: Connection) -> None:
    """A song that the library lacks is left out, and nothing takes its place."""
    if not (mix := Mix.objects.filter(user=connection.user_id, sent=False).first()):
        return
    track_ids = [outlet.track.remote_id for outlet in outlets.of_mix(mix).all if outlet.track]
    problem = "" if track_ids else NOTHING_TO_SEND
    try:
        if track_ids or mix.sent_as:
            _write_playlist(connections.subsonic(connection), mix, track_ids)
    except RefusedError as error:
        problem = f"The music server refused it. {error}"
        if isinstance(error, NotFoundError) and problem != mix.problem:
            connections.retry(connection)  # a sync finds which song has gone, and sends the mix again
    Mix.objects.filter(pk=mix.pk, edition=mix.edition).update(sent=True, problem=problem)


def _write_playlist(server: Subsonic, mix: Mix, track_ids: Sequence[str]) -> None:
    available, reserved_names = _list_available_playlists(server, mix)
    playlist = next((each for each in available if each.id == mix.playlist_id), None)
    playlist = playlist or _find_by_name(available, mix.sent_as)
    if playlist and _NAME_SUFFIX.sub("", playlist.name) == mix.name:
        name = playlist.name
    else:
        name = _choose_name(mix, reserved_names)
    same_name = _find_by_name(available, name)  # unless it is `playlist`, a deleted mix left it
    if not (playlist := playlist or same_name):
        if track_ids:
            _create_playlist(server, mix, name, track_ids)
        return
    row = Mix.objects.filter(pk=mix.pk)
    row.update(playlist_id=playlist.id)
    if playlist.name != name:
        if same_name:
            server.delete_playlist(same_name)
        server.rename_playlist(playlist, name)
    row.update(sent_as=name)
    server.replace_playlist_tracks(playlist, track_ids)


def _create_playlist(server: Subsonic, mix: Mix, name: str, track_ids: Sequence[str]) -> None:
    row = Mix.objects.filter(pk=mix.pk)
    row.update(playlist_id="", sent_as=name)  # if the response is lost, the retry finds it by this name
    try:
        server.create_playlist(name, track_ids)
    except RefusedError:
        row.update(sent_as="")
        raise
    if created := _find_by_name(_list_available_playlists(server, mix)[0], name):
        row.update(playlist_id=created.id)


def _list_available_playlists(server: Subsonic, mix: Mix) -> tuple[list[Playlist], set[str]]:
    """Return the playlists that `mix` may write to, and the names of other listeners' playlists.

    The names of the same listener's other playlists are not reserved: if one clashes, its rename is pending.
    """
    playlists = {each.id: each for each in server.list_playlists() if _NAME_SUFFIX.search(each.name)}
    other_mixes = Mix.objects.filter(playlist_id__in=bulk.among(list(playlists))).exclude(pk=mix.pk)
    user_ids = dict(other_mixes.values_list("playlist_id", "user"))
    available = [playlist for playlist in playlists.values() if playlist.id not in user_ids]
    return available, {playlists[pk].name for pk, user_id in user_ids.items() if user_id != mix.user_id}


def _choose_name(mix: Mix, reserved_names: set[str]) -> str:
    """Listeners who share an account are distinguished by a number, which reveals no user name."""
    names = (f"{mix.name} (musicrec{f' {number}' if number > 1 else ''})" for number in count(1))
    return next(name for name in names if name not in reserved_names)


def _find_by_name(playlists: Sequence[Playlist], name: str) -> Playlist | None:
    return next((playlist for playlist in playlists if playlist.name == name), None)
