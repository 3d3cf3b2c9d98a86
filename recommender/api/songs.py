"""Finding and adding songs and artists."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import listener_of
from recommender.importers.records import Spelling
from recommender.models import Artist, Song
from recommender.selectors import search, songs
from recommender.services import catalogue

from . import requests, responses


class FoundArtist(serializers.ModelSerializer[Artist]):
    class Meta:
        model = Artist
        fields = ["id", "name"]


def _search(request: Request) -> search.Search:
    text = requests.SongSearch().run_validation(request.query_params)["q"]
    return search.Search(text, listener_of(request))


@extend_schema_view(get=extend_schema(parameters=[requests.SongSearch]))
class Songs(generics.ListAPIView[Song]):
    """Search the catalogue by the starts of words, whatever the case and accents. The best come first."""

    queryset = Song.objects.none()
    serializer_class = responses.SongDetail

    def get_queryset(self) -> Any:
        return _search(self.request).songs()

    @extend_schema(request=requests.NewSong, responses={200: responses.SongDetail, 201: responses.SongDetail})
    def post(self, request: Request) -> Response:
        """Add a song, or find it if the catalogue has it under any spelling."""
        song, added = catalogue.add(
            Spelling(**requests.NewSong().run_validation(request.data)), listener_of(request)
        )
        return Response(
            responses.SongDetail(song).data, status.HTTP_201_CREATED if added else status.HTTP_200_OK
        )


class OneSong(generics.RetrieveAPIView[Song]):
    """One song. The id of a merged song gives the song that it became."""

    queryset = Song.objects.none()
    serializer_class = responses.SongDetail

    def get_object(self) -> Song:
        return songs.get_or_404(self.kwargs["pk"], listener_of(self.request))


@extend_schema_view(get=extend_schema(parameters=[requests.SongSearch]))
class Artists(generics.ListAPIView[Artist]):
    """Search the artists who have songs here, in the same way."""

    queryset = Artist.objects.none()
    serializer_class = FoundArtist

    def get_queryset(self) -> Any:
        return _search(self.request).artists()
