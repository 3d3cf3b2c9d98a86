"""A listener's listening in figures, and artists."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import listener_of
from recommender.engine.portrait import Period, Step
from recommender.models import Song
from recommender.selectors import portraits, visibility

from . import requests, responses
from .fields import Choice, Whole

MOST_TOP = 100


def _counts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(), **options)


class StatsQuery(requests.Dimensions):
    noun = "parameter or dimension"

    period = Choice(Period, default=Period.ALL.value, help_text="It ends on the day of your last play.")
    n = Whole(1, MOST_TOP, default=portraits.TOP, help_text="How long each top list is.")


class TopSong(serializers.Serializer[Any]):
    song = responses.SongName(source="item")
    plays = serializers.IntegerField()


class TopArtist(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="item.pk")
    name = serializers.CharField(source="item.name")
    plays = serializers.IntegerField()


class TopTag(serializers.Serializer[Any]):
    name = serializers.CharField(source="item.name")
    plays = serializers.IntegerField()


class Timeline(serializers.Serializer[Any]):
    """Of the plays that have a time. It has no days if there are none."""

    first_day = serializers.DateField(allow_null=True)
    last_day = serializers.DateField(allow_null=True)
    step = serializers.ChoiceField([step.value for step in Step])
    starts = serializers.ListField(child=serializers.DateField(), help_text="The first day of each step.")
    plays = _counts(help_text="In each step.")


class Trend(serializers.Serializer[Any]):
    name = serializers.CharField()
    plays = _counts(help_text="In each step of the timeline.")


class ListeningStats(serializers.Serializer[Any]):
    period = serializers.ChoiceField([period.value for period in Period])
    context: Any = serializers.DictField(child=serializers.CharField())
    contexts = serializers.DictField(
        child=serializers.DictField(child=serializers.IntegerField()),
        help_text="The period's plays by dimension and value, whatever the context asked for.",
    )
    plays = serializers.IntegerField(help_text="Skips are not plays.")
    untimed_plays = serializers.IntegerField(help_text="Those of them that are known only as totals.")
    songs = serializers.IntegerField()
    artists = serializers.IntegerField()
    days = serializers.IntegerField(help_text="With a play.")
    longest_streak = serializers.IntegerField(help_text="Days in a row with a play.")
    week = serializers.ListField(child=_counts(), help_text="Plays in each local hour of Monday to Sunday.")
    top_songs = TopSong(many=True)
    top_artists = TopArtist(many=True)
    top_tags = TopTag(many=True)
    timeline = Timeline()
    trends_of = serializers.ChoiceField(["tags", "artists"])
    trends = Trend(many=True)


class ArtistDetail(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="artist.pk")
    name = serializers.CharField(source="artist.name")
    tags = serializers.ListField(child=serializers.CharField())
    song_count = serializers.IntegerField()
    plays = serializers.IntegerField(help_text="Yours, as are the top songs and the timeline.")
    top_songs = TopSong(many=True)
    timeline = Timeline()


class Stats(APIView):
    @extend_schema(parameters=[StatsQuery], responses=ListeningStats)
    def get(self, request: Request) -> Response:
        """Your listening in figures. Any dimension narrows it to the plays in that context."""
        given = StatsQuery().run_validation(request.query_params)
        found = portraits.of_listener(
            listener_of(request), Period(given["period"]), requests.known_dimensions(given), given["n"]
        )
        return Response(ListeningStats(found).data)


class OneArtist(APIView):
    @extend_schema(responses=ArtistDetail)
    def get(self, request: Request, pk: int) -> Response:
        """An artist, and your own plays of their songs."""
        user = listener_of(request)
        discography = portraits.Discography(visibility.get_artist_or_404(pk, user), user)
        return Response(ArtistDetail(portraits.of_artist(user, discography)).data)


class ArtistSongs(generics.ListAPIView[Song]):
    """An artist's songs, the best known here first."""

    queryset = Song.objects.none()
    serializer_class = responses.SongDetail

    def get_queryset(self) -> Any:
        user = listener_of(self.request)
        return portraits.Discography(visibility.get_artist_or_404(self.kwargs["pk"], user), user)
