"""Saved mixes."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import listener_of
from accounts.serializers import Strict
from recommender.contexts import pack, unpack
from recommender.engine.query import Mode
from recommender.models import Mix
from recommender.selectors import outlets
from recommender.services import mixes

from .fields import Choice, Name, Whole
from .outlets import SongOutlet
from .requests import StatedContext


class MixSettings(Strict):
    name = serializers.CharField(max_length=Mix.LONGEST_NAME)
    context: Any = StatedContext(required=False, help_text="Laid over your context when it is refreshed.")
    mode = Choice(Mode, required=False)
    size = Whole(1, Mix.LONGEST, required=False)
    playable = serializers.BooleanField(required=False, help_text="Only songs in your library, if any.")
    schedule = Choice(Mix.Schedule.values, required=False)

    def validate_name(self, name: str) -> str:
        return Name().to_internal_value(name)

    def validate_context(self, context: dict[str, str]) -> str:
        return pack(context)


class MixSummary(serializers.ModelSerializer[Mix]):
    context: Any = serializers.SerializerMethodField()
    playlist = serializers.CharField(source="sent_as", help_text="Its name on the music server, once sent.")
    shortfall = serializers.CharField(read_only=True, help_text="Why it has fewer songs than `size`, if so.")

    class Meta:
        model = Mix
        fields = [
            *("id", "name", "context", "mode", "size", "playable", "schedule"),
            *("refreshed_at", "refresh_at", "sent", "playlist", "problem", "shortfall"),
        ]

    def get_context(self, mix: Mix) -> dict[str, str]:
        return unpack(mix.context)


class MixDetail(MixSummary):
    songs = SongOutlet(many=True, read_only=True, help_text="Those not `playable` are not in the playlist.")

    class Meta(MixSummary.Meta):
        fields = [*MixSummary.Meta.fields, "songs"]

    def to_representation(self, instance: Mix) -> dict[str, Any]:
        return MixSummary(instance).data | {"songs": SongOutlet(outlets.of_mix(instance).all, many=True).data}


class OwnMixes(generics.GenericAPIView[Mix]):
    queryset = Mix.objects.none()
    serializer_class: type[MixSummary] = MixDetail

    def get_queryset(self) -> QuerySet[Mix]:
        return listener_of(self.request).mix_set.all()


class Mixes(OwnMixes, generics.ListAPIView[Mix]):
    """Your saved mixes, by name."""

    serializer_class = MixSummary

    @extend_schema(request=MixSettings, responses={200: MixDetail, 201: MixDetail})
    def post(self, request: Request) -> Response:
        """Save a mix. It is filled at once, and again on its schedule. Sent again, it gives the same mix."""
        form = MixSettings()
        mix = Mix(user=listener_of(request), **form.run_validation(request.data))
        asked = {name: getattr(mix, name) for name in form.get_fields()}
        if same := self.get_queryset().filter(**asked).first():
            return Response(MixDetail(same).data)
        mixes.save(mix)
        return Response(MixDetail(mix).data, status.HTTP_201_CREATED)


class OneMix(OwnMixes, generics.RetrieveDestroyAPIView[Mix]):
    """One of your mixes. Deleting it leaves its playlist on the music server."""

    @extend_schema(request=MixSettings)
    def patch(self, request: Request, pk: int) -> Response:
        """Change a mix. It is filled again unless only `name` or `schedule` changed."""
        mix = self.get_object()
        for name, value in MixSettings(partial=True).run_validation(request.data).items():
            setattr(mix, name, value)
        mixes.save(mix)
        return Response(MixDetail(mix).data)


class RefreshMix(OwnMixes):
    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        """Fill a mix again now."""
        mixes.refresh(mix := self.get_object())
        return Response(MixDetail(mix).data)
