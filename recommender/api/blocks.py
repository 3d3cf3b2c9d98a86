"""Blocked songs and artists, and "not now"."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import listener_of
from accounts.serializers import Strict
from recommender.models import Block
from recommender.selectors.blocks import get_listed_blocks
from recommender.selectors.songs import LARGEST_ID
from recommender.selectors.visibility import get_visible_artists
from recommender.services import blocks

from .fields import Whole
from .requests import resolve_ids
from .responses import SongName


class NewBlock(Strict):
    song = Whole(1, LARGEST_ID, required=False)
    artist = Whole(1, 2**63 - 1, required=False, help_text="A song's `artist_id`.")
    for_now = serializers.BooleanField(default=False, help_text="“Not now”: it lapses after 12 hours.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("song" in attrs) == ("artist" in attrs):
            raise serializers.ValidationError({"song": "Give the id of either a song or an artist."})
        if (
            "artist" in attrs
            and not get_visible_artists(self.context["user"]).filter(pk=attrs["artist"]).exists()
        ):
            raise serializers.ValidationError({"artist": f"No artist has id {attrs['artist']}."})
        resolve_ids([attrs], self.context["user"])
        return attrs


class BlockedArtist(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()


class OwnBlock(serializers.ModelSerializer[Block]):
    song = SongName(allow_null=True)
    artist = BlockedArtist(allow_null=True)

    class Meta:
        model = Block
        fields = ["id", "song", "artist", "until", "made_at"]


class OwnBlocks(generics.GenericAPIView[Block]):
    queryset = Block.objects.none()
    serializer_class = OwnBlock

    def get_queryset(self) -> QuerySet[Block]:
        return get_listed_blocks(listener_of(self.request), timezone.now())


class Blocks(OwnBlocks, generics.ListAPIView[Block]):
    """The songs and artists that are kept out of your lists, newest first."""

    @extend_schema(request=NewBlock, responses={200: OwnBlock, 201: OwnBlock})
    def post(self, request: Request) -> Response:
        """Keep a song or an artist out of your lists. Sending it again is harmless."""
        user = listener_of(request)
        held, is_new = blocks.block(
            user=user, **NewBlock(context={"user": user}).run_validation(request.data)
        )
        return Response(OwnBlock(held).data, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)


class OneBlock(OwnBlocks, generics.DestroyAPIView[Block]):
    """Lift a block."""

    def perform_destroy(self, instance: Block) -> None:
        blocks.lift(instance)
