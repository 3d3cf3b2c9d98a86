"""Friends, and the invitations that make them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import listener_of
from accounts.models import User
from accounts.serializers import Strict
from accounts.services import public_address
from recommender.models import FriendInvitation
from recommender.selectors.friends import friends_of
from recommender.services import friends


class Friend(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField(source="username")


class Acceptance(Strict):
    code = serializers.CharField(max_length=100)


class Inviter(serializers.Serializer[Any]):
    name = serializers.CharField(source="username")


class OpenInvitation(serializers.Serializer[Any]):
    expires_at = serializers.DateTimeField()


class NewFriendInvitation(serializers.Serializer[Any]):
    code = serializers.CharField(help_text="For `POST friends/`. It works once, for a week.")
    url = serializers.URLField(help_text="The same, for a browser.")


@contextmanager
def _blaming_the_code() -> Iterator[None]:
    try:
        yield
    except friends.InvitationError as error:
        raise serializers.ValidationError({"code": str(error)}) from None


class OwnFriends(generics.GenericAPIView[User]):
    queryset = User.objects.none()
    serializer_class = Friend

    def get_queryset(self) -> QuerySet[User]:
        return friends_of(listener_of(self.request).pk)


class Friends(OwnFriends, generics.ListAPIView[User]):
    """Your friends, by name."""

    @extend_schema(request=Acceptance, responses={201: Friend})
    def post(self, request: Request) -> Response:
        """Accept an invitation. Each of you then sees the other's name, and gets songs that they like."""
        with _blaming_the_code():
            friend = friends.accept(**Acceptance().run_validation(request.data), user=listener_of(request))
        return Response(Friend(friend).data, status.HTTP_201_CREATED)


class OneFriend(OwnFriends, generics.RetrieveDestroyAPIView[User]):
    """One of your friends. Deleting ends the friendship for both."""

    def perform_destroy(self, instance: User) -> None:
        friends.end(user=listener_of(self.request), friend=instance)


class Preview(APIView):
    @extend_schema(request=Acceptance, responses=Inviter)
    def post(self, request: Request) -> Response:
        """Whose invitation this is, to ask before accepting it. Nothing is stored."""
        with _blaming_the_code():
            code = Acceptance().run_validation(request.data)["code"]
            return Response(Inviter(friends.inviter(code, invited=listener_of(request))).data)


class Invitations(generics.ListAPIView[FriendInvitation]):
    """Your open invitations, newest first."""

    queryset = FriendInvitation.objects.none()
    serializer_class = OpenInvitation

    def get_queryset(self) -> QuerySet[FriendInvitation]:
        own = listener_of(self.request).friendinvitation_set
        return own.filter(expires_at__gt=timezone.now()).order_by("-pk")

    @extend_schema(request=None, responses={201: NewFriendInvitation})
    def post(self, request: Request) -> Response:
        """Make an invitation. Whoever accepts it becomes your friend."""
        code = friends.invite(user=listener_of(request))
        url = public_address(request, reverse("accept-friend", args=[code]))
        return Response({"code": code, "url": url}, status.HTTP_201_CREATED)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Withdraw all your open invitations."""
        friends.withdraw_invitations(user=listener_of(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
