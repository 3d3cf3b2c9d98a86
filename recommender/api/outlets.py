"""Ways to hear songs: audio from the music server, links to a search, and playlist files."""

from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import exceptions, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import listener_of
from accounts.models import User
from accounts.serializers import Strict
from recommender.engine.arrays import Longs
from recommender.integrations.http import ServiceError
from recommender.playlist_files import FORMATS, Item
from recommender.selectors import outlets, songs
from recommender.services import history, playback

from .fields import Choice, Name, Time, Whole, aware
from .files import FileView
from .requests import LONGEST_LIST, resolve_ids
from .responses import SongName

SONG_IDS = OpenApiParameter(
    "songs",
    {
        "type": "array",
        "items": {"type": "integer", "minimum": 1, "maximum": songs.LARGEST_ID},
        "minItems": 1,
        "maxItems": LONGEST_LIST,
    },
    required=True,
    style="form",
    explode=False,
    description="Ids, between commas.",
)


class SongIds(Strict):
    noun = "parameter"

    songs = serializers.CharField()

    def validate_songs(self, text: str) -> list[int]:
        if len(parts := text.split(",")) > LONGEST_LIST:
            raise serializers.ValidationError(f"Name at most {LONGEST_LIST} songs.")
        whole = Whole(1, songs.LARGEST_ID)
        items = [{"song": whole.run_validation(part)} for part in parts]
        resolve_ids(items, self.context["user"], "{}")
        return [item["song"] for item in items]


class DownloadQuery(SongIds):
    format = Choice(FORMATS)
    name = Name(default="musicrec", help_text="Of the playlist.")


class SongOutlet(serializers.Serializer[Any]):
    song = SongName()
    playable = serializers.SerializerMethodField(help_text="Whether `songs/ID/audio/` has it.")
    link = serializers.CharField(help_text="A search for it on your chosen service.")

    def get_playable(self, outlet: outlets.Outlet) -> bool:
        return bool(outlet.track)


class OutletList(serializers.Serializer[Any]):
    results = SongOutlet(many=True)


class Playback(Strict):
    listened_at = Time(help_text="When the play began.")
    played_seconds = Whole(0, 86_400)
    finished = serializers.BooleanField(default=False, help_text="A short song heard whole is no skip.")
    mix = Whole(
        1, songs.LARGEST_ID, required=False, help_text="Its context fills in what you had not stated."
    )


class MusicServerFailed(exceptions.APIException):
    status_code = 502
    default_code = "music_server"


def library_of(user: User) -> Longs:
    """For a request that asks for only playable songs."""
    if (ids := outlets.playable_ids(user)) is None:
        raise serializers.ValidationError({"playable": "You have no library. See connections/subsonic/."})
    return ids


class Outlets(APIView):
    @extend_schema(parameters=[SONG_IDS], responses=OutletList)
    def get(self, request: Request) -> Response:
        """Where you can hear these songs."""
        ids = SongIds(context={"user": listener_of(request)}).run_validation(request.query_params.dict())[
            "songs"
        ]
        return Response(
            OutletList({"results": outlets.of(listener_of(request), outlets.in_order(ids)).all}).data
        )


class Download(FileView):
    @extend_schema(
        parameters=[DownloadQuery, SONG_IDS],
        responses={
            (200, kind): OpenApiTypes.OBJECT if kind.endswith("json") else OpenApiTypes.BINARY
            for kind, _ in FORMATS.values()
        },
    )
    def get(self, request: Request) -> HttpResponse:
        """Any list of songs as a playlist file."""
        asked = DownloadQuery(context={"user": listener_of(request)}).run_validation(
            request.query_params.dict()
        )
        items = [
            Item(song.credit, song.title, song.album, song.duration, track.path if track else "", link)
            for song, track, link in outlets.of(listener_of(request), outlets.in_order(asked["songs"])).all
        ]
        media_type, write = FORMATS[asked["format"]]
        file_name = f"{slugify(asked['name'], allow_unicode=True)[:60] or 'musicrec'}.{asked['format']}"
        return HttpResponse(
            write(asked["name"], items),
            content_type=f"{media_type}; charset=utf-8",
            headers={"Content-Disposition": content_disposition_header(True, file_name)},
        )


class Audio(FileView):
    errors = {"GET": [502]}

    @extend_schema(
        parameters=[OpenApiParameter("Range", location="header", description="Answered 1 MB at a time.")],
        responses={(code, "audio/*"): OpenApiTypes.BINARY for code in (200, 206)}
        | {(416, "*/*"): OpenApiResponse(description="The range lies past the end.")},
    )
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        """A song from your library. Fetching it logs no listen."""
        song = songs.get_or_404(pk, listener_of(request))
        if not (track := outlets.tracks_of(listener_of(request), [song.pk]).get(song.pk)):
            raise exceptions.NotFound("This song is not in your library.")
        try:
            audio = playback.stream(track, request.headers.get("Range", ""))
        except ServiceError as error:
            raise MusicServerFailed(f"The music server did not give the song. {error}") from None
        headers = audio.headers | {"Cache-Control": "private, no-cache"}
        return StreamingHttpResponse(audio, status=audio.status, headers=headers)


class Heard(APIView):
    @extend_schema(request=Playback, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Log a play of `audio/`, as the site's own player does. Unlike `listens/`, it is relayed."""
        user = listener_of(request)
        song, play = songs.get_or_404(pk, user), Playback().run_validation(request.data)
        at = aware(play["listened_at"], user)
        if problem := history.implausible(at.timestamp()):
            raise exceptions.ValidationError({"listened_at": f"That is a {problem}."})
        mix = user.mix_set.filter(pk=play.get("mix", 0)).first()  # it may have been deleted since
        playback.log(
            user=user, song=song, at=at, seconds=play["played_seconds"], finished=play["finished"], mix=mix
        )
        return Response(status=status.HTTP_204_NO_CONTENT)
