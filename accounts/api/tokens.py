"""Signing in and out."""

from django.contrib.auth import authenticate
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, generics, permissions, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts import services
from accounts.access import listener_of
from accounts.models import Token, User
from accounts.serializers import Strict

from .fields import DeviceName, Password


class SignIn(Strict):
    username = serializers.CharField(max_length=150)
    password = Password()
    name = DeviceName()


class OwnToken(serializers.ModelSerializer[Token]):
    current = serializers.SerializerMethodField(help_text="Whether it is the one that made this call.")

    class Meta:
        model = Token
        fields = ["id", "name", "created_at", "last_used_at", "current"]

    def get_current(self, token: Token) -> bool:
        return bool(token == self.context["request"].auth)


class NewToken(serializers.ModelSerializer[Token]):
    token = serializers.SerializerMethodField(
        help_text="Shown this once. Send it as `Authorization: Token …`."
    )

    class Meta:
        model = Token
        fields = ["id", "name", "created_at", "token"]

    def get_token(self, token: Token) -> str:
        return str(self.context["secret"])


def new_token(user: User, name: str) -> Response:
    token, secret = services.issue_token(user=user, name=name)
    shown = NewToken(token, context={"secret": secret}).data
    return Response(shown, status.HTTP_201_CREATED, headers={"Cache-Control": "no-store"})


class OwnTokens(generics.GenericAPIView[Token]):
    queryset = Token.objects.none()
    serializer_class = OwnToken

    def get_queryset(self) -> QuerySet[Token]:
        return listener_of(self.request).tokens.all()


class Tokens(OwnTokens, generics.ListAPIView[Token]):
    """Your tokens, newest first."""

    errors = {"POST": [401, 429]}

    def perform_authentication(self, request: Request) -> None:
        """Left until it is needed, so that a client that still sends a revoked token can sign in again."""

    def get_permissions(self) -> list[permissions.BasePermission]:
        return [permissions.AllowAny() if self.request.method == "POST" else permissions.IsAuthenticated()]

    @extend_schema(request=SignIn, responses={201: NewToken}, auth=[])
    def post(self, request: Request) -> Response:
        """Sign in: a name and password for a token. It also serves a scrobbler."""
        given = SignIn().run_validation(request.data)
        user = authenticate(request._request, username=given["username"], password=given["password"])
        if not isinstance(user, User):
            raise exceptions.AuthenticationFailed("That name and password do not match.")
        return new_token(user, given["name"])


class OneToken(OwnTokens, generics.DestroyAPIView[Token]):
    """Revoke one of your tokens. Its sockets close."""

    def perform_destroy(self, instance: Token) -> None:
        services.revoke_token(instance)


class CurrentToken(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Sign out: revoke the token that makes this call."""
        if not isinstance(request.auth, Token):
            raise exceptions.NotFound("This call was not made with a token.")
        services.revoke_token(request.auth)
        return Response(status=status.HTTP_204_NO_CONTENT)
