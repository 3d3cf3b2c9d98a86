"""A newcomer's way to a first list."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import listener_of
from accounts.serializers import Strict
from recommender.demo import setup
from recommender.selectors import songs, starters

from .fields import Whole
from .responses import SongName

MOST_OFFERED = 50


def _ids(most: int, meaning: str) -> serializers.ListField:
    return serializers.ListField(
        child=Whole(1, songs.LARGEST_ID), max_length=most, default=list, help_text=f"{meaning} Repeat it."
    )


class StarterArtistQuery(Strict):
    q = serializers.CharField(
        max_length=200,
        allow_blank=True,
        default="",
        help_text="Search by name; `like` and `shown` are unused.",
    )
    like = Whole(1, songs.LARGEST_ID, required=False, help_text="An artist's id, for others like them.")
    shown = _ids(starters.MOST_SEEN, "The id of an artist to leave out.")
    n = Whole(1, MOST_OFFERED, default=starters.GRID)


class StarterSongQuery(Strict):
    artist = _ids(starters.MOST_PICKS, "The id of an artist that the listener picked.")
    passed = _ids(starters.MOST_SEEN, "The id of a song that the listener does not know.")
    n = Whole(1, MOST_OFFERED, default=1)


class StarterArtist(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="artist_id")
    name = serializers.CharField(source="artist.name")
    known_for = SongName(source="*")


class StarterArtists(serializers.Serializer[Any]):
    results = StarterArtist(many=True)


class StarterSongs(serializers.Serializer[Any]):
    rated = serializers.IntegerField(help_text="Your ratings, up to `enough`.")
    enough = serializers.IntegerField(help_text="The ratings to aim for. Lists are personal from the first.")
    results = SongName(many=True)


class StarterCatalogueAdded(serializers.Serializer[Any]):
    added = serializers.IntegerField(help_text="Songs added or filled in.")


class Artists(APIView):
    @extend_schema(parameters=[StarterArtistQuery], responses=StarterArtists)
    def get(self, request: Request) -> Response:
        """Artists for a newcomer to pick from: well known here, and of many kinds."""
        user, asked = listener_of(request), StarterArtistQuery().run_validation(request.query_params)
        if asked["q"]:
            found = starters.artists_named(user, asked["q"], asked["n"])
        else:
            found = starters.artists(user, like=asked.get("like", 0), shown=asked["shown"], count=asked["n"])
        return Response(StarterArtists({"results": found}).data)


class Questions(APIView):
    @extend_schema(parameters=[StarterSongQuery], responses=StarterSongs)
    def get(self, request: Request) -> Response:
        """Songs worth rating next. Answer with `POST ratings/`, and ask again: the choice adapts."""
        user, asked = listener_of(request), StarterSongQuery().run_validation(request.query_params)
        found = starters.questions(user, asked["artist"], asked["passed"], asked["n"])
        progress = {"rated": starters.progress(user), "enough": starters.ENOUGH}
        return Response(StarterSongs(progress | {"results": found}).data)


class StarterCatalogue(APIView):
    @extend_schema(request=None, responses=StarterCatalogueAdded)
    def post(self, request: Request) -> Response:
        """Add about 600 well-known songs. An admin may, and anyone while there are fewer than 100."""
        if setup.has_starter_catalogue():
            return Response({"added": 0})
        if not setup.may_add_starter_catalogue(listener_of(request)):
            raise exceptions.PermissionDenied("The catalogue has songs. Only an admin may add these to it.")
        return Response({"added": setup.add_starter_catalogue()})
