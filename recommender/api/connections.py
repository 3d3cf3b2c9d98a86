"""A listener's players, and their accounts on outside services."""

from typing import Any

from django.views.decorators.debug import sensitive_variables
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import exceptions, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import listener_of
from accounts.serializers import Strict
from recommender.models import OutsideService
from recommender.player_apps import player_apps
from recommender.search_links import SearchService
from recommender.selectors import connections as state
from recommender.selectors import outlets
from recommender.services import connections

from .fields import Choice


class PlayerAddress(serializers.Serializer[Any]):
    name = serializers.CharField()
    address = serializers.CharField()
    advice = serializers.CharField()


class ScrobblingToken(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    heard_at = serializers.DateTimeField(source="scrobbler.heard_at", allow_null=True)
    last_play = serializers.CharField(source="scrobbler.last_play")
    problem = serializers.CharField(source="scrobbler.problem")


class SearchPreference(Strict):
    search_service = Choice(SearchService.values, help_text="Where links to songs lead.")


class PlayerSetUp(SearchPreference):
    apps = PlayerAddress(many=True)
    scrobblers = ScrobblingToken(many=True)


class ConnectionStatus(serializers.Serializer[Any]):
    address = serializers.CharField(source="service.address")
    connected = serializers.BooleanField()
    username = serializers.CharField()
    busy = serializers.BooleanField(help_text="Being checked or synced.")
    problem = serializers.CharField(help_text="Yours to put right.")
    outage = serializers.CharField(help_text="The admin's to put right. It is tried again by itself.")
    synced_at = serializers.DateTimeField(allow_null=True)
    songs = serializers.IntegerField(help_text="In your library.")
    waiting = serializers.IntegerField(help_text="Plays that the relay has yet to pass on.")
    refused = serializers.IntegerField(help_text="Plays that ListenBrainz would not take.")


class SubsonicCredentials(Strict):
    username = serializers.CharField(max_length=150)
    password = serializers.CharField(source="secret", max_length=500, trim_whitespace=False)


class ListenBrainzCredentials(Strict):
    token = serializers.RegexField(
        connections.TOKEN, source="secret", error_messages={"invalid": connections.NOT_A_TOKEN}
    )


class Players(APIView):
    @extend_schema(responses=PlayerSetUp)
    def get(self, request: Request) -> Response:
        """The address for each scrobbling app, what your tokens last sent, and your search service."""
        user = listener_of(request)
        found = {"search_service": outlets.search_service(user), "scrobblers": state.scrobblers(user)}
        return Response(PlayerSetUp(found | {"apps": player_apps(request)}).data)

    @extend_schema(request=SearchPreference, responses=PlayerSetUp)
    def patch(self, request: Request) -> Response:
        """Choose the service that songs link to."""
        chosen = SearchPreference().run_validation(request.data)["search_service"]
        connections.choose_search_service(user=listener_of(request), service=chosen)
        return self.get(request)


class OnService(APIView):
    kind = ""

    def status(self) -> state.Status:
        if found := state.statuses(listener_of(self.request)).get(self.kind):
            return found
        raise exceptions.NotFound("The admin has not set this service up.")


class Account(OnService):
    credentials: type[Strict]

    @extend_schema(responses=ConnectionStatus)
    def get(self, request: Request) -> Response:
        """How your account there is doing."""
        return Response(ConnectionStatus(self.status()).data)

    @sensitive_variables("given")
    def put(self, request: Request) -> Response:
        """Give your credentials. They are checked in the background: watch `busy` and `problem`."""
        service, given = self.status().service, self.credentials().run_validation(request.data)
        connections.connect(user=listener_of(request), service=service, **given)
        return self.get(request)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Forget your credentials, and your library or waiting plays. Ratings and listens stay."""
        connections.disconnect(user=listener_of(request), kind=self.kind)
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema_view(put=extend_schema(request=SubsonicCredentials, responses=ConnectionStatus))
class SubsonicAccount(Account):
    kind, credentials = OutsideService.Kind.SUBSONIC, SubsonicCredentials


@extend_schema_view(put=extend_schema(request=ListenBrainzCredentials, responses=ConnectionStatus))
class ListenBrainzAccount(Account):
    kind, credentials = OutsideService.Kind.LISTENBRAINZ, ListenBrainzCredentials


class Sync(OnService):
    @extend_schema(request=None, responses={202: ConnectionStatus})
    def post(self, request: Request) -> Response:
        """Sync the library, or send waiting and refused plays, now."""
        if not (connection := self.status().service.connections.filter(user=listener_of(request)).first()):
            raise exceptions.NotFound("Give your credentials first.")
        connections.retry(connection)
        return Response(ConnectionStatus(self.status()).data, status.HTTP_202_ACCEPTED)
