"""A listener's ratings and listens."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema, extend_schema_view
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import listener_of
from recommender.contexts import unpack
from recommender.models import Listen, Rating
from recommender.selectors import history as found
from recommender.selectors import songs
from recommender.services import amendments, history, late_ratings, listens, ratings

from . import history_requests, requests, responses
from .fields import aware

# Building a serializer costs more than using it, and these keep nothing between uses.
SOURCE = "api"
_RATING, _LISTEN = history_requests.NewRating(), history_requests.NewListen()
_RATINGS, _LISTENS = (
    serializers.ListSerializer[Any](child=type(one)(), max_length=requests.MOST_IN_A_BATCH)
    for one in (_RATING, _LISTEN)
)


def _one_or_many(name: str, one: type[serializers.Serializer[Any]]) -> PolymorphicProxySerializer:
    return PolymorphicProxySerializer(name, [one, one(many=True)], resource_type_field_name=None, many=False)


def _items(request: Request, one: Any, many: Any) -> list[Any]:
    is_list = isinstance(request.data, list)
    items = many.run_validation(request.data) if is_list else [one.run_validation(request.data)]
    requests.resolve_ids(items, listener_of(request), "{}.song" if is_list else "song")
    return list(items)


def _filters(request: Request, kind: type[history_requests.HistoryFilter]) -> dict[str, Any]:
    wanted: dict[str, Any] = kind().run_validation(request.query_params)
    user = listener_of(request)
    requests.resolve_ids([wanted], user)
    return wanted | {end: aware(wanted[end], user) for end in ("since", "before") if end in wanted}


@extend_schema_view(get=extend_schema(parameters=[history_requests.RatingFilter]))
class Ratings(generics.ListAPIView[Rating]):
    """Your ratings, newest first."""

    queryset = Rating.objects.none()
    serializer_class = responses.OwnRating

    def get_queryset(self) -> Any:
        return found.ratings(
            listener_of(self.request), **_filters(self.request, history_requests.RatingFilter)
        )

    @extend_schema(
        request=_one_or_many("Ratings", history_requests.NewRating),
        responses={
            200: PolymorphicProxySerializer(
                "RatingOrCounts", [responses.OwnRating, responses.ListenCounts], resource_type_field_name=None
            ),
            201: responses.OwnRating,
        },
    )
    def post(self, request: Request) -> Response:
        """Rate a song, in place of your earlier rating in the same context; or send a list of up to 1,000.

        One rating is answered with the rating that now counts, and a list with counts. Ratings that have
        `rated_at` are harmless to send again: they never replace a newer one.
        """
        user, items, now = listener_of(request), _items(request, _RATING, _RATINGS), timezone.now()
        submissions = [
            late_ratings.Submission(**item | {"rated_at": aware(item.get("rated_at", now), user)})
            for item in items
        ]
        if isinstance(request.data, list):
            return Response(late_ratings.submit(submissions, user=user, source=SOURCE).as_dict())
        if "rated_at" in items[0]:
            rating, created = late_ratings.submit_one(submissions[0], user=user, source=SOURCE)
        else:
            song, stars, _, context = submissions[0]
            rating, created = ratings.rate(user=user, song=song, stars=stars, context=context, source=SOURCE)
        return Response(
            responses.OwnRating(rating).data, status.HTTP_201_CREATED if created else status.HTTP_200_OK
        )


@extend_schema_view(get=extend_schema(parameters=[history_requests.ListenFilter]))
class Listens(generics.ListAPIView[Listen]):
    """Your listens, newest first."""

    queryset = Listen.objects.none()
    serializer_class = responses.OwnListen

    def get_queryset(self) -> Any:
        return found.listens(
            listener_of(self.request), **_filters(self.request, history_requests.ListenFilter)
        )

    @extend_schema(
        request=_one_or_many("Listens", history_requests.NewListen), responses=responses.ListenCounts
    )
    def post(self, request: Request) -> Response:
        """Log one listen, or a list of up to 1,000. Sending them again is harmless."""
        user = listener_of(request)
        submissions = [
            listens.Submission(**item | {"listened_at": aware(item.get("listened_at"), user)})
            for item in _items(request, _LISTEN, _LISTENS)
        ]
        return Response(listens.submit(submissions, user=user, source=SOURCE).as_dict())


class HistoryItem(generics.RetrieveDestroyAPIView[Any]):
    def perform_destroy(self, instance: Rating | Listen) -> None:
        history.forget(self.get_queryset().filter(pk=instance.pk))


class OneRating(HistoryItem):
    """One of your ratings."""

    queryset = Rating.objects.none()
    serializer_class = responses.OwnRating

    def get_queryset(self) -> QuerySet[Rating]:
        return listener_of(self.request).rating_set.select_related("song")

    @extend_schema(request=history_requests.RatingCorrection)
    def patch(self, request: Request, pk: int) -> Response:
        """Correct its stars or its context. It is then as new as a rating made now."""
        rating, given = self.get_object(), history_requests.RatingCorrection().run_validation(request.data)
        return Response(responses.OwnRating(amendments.correct_rating(rating, source=SOURCE, **given)).data)


class UndoRating(APIView):
    @extend_schema(request=history_requests.RatingToUndo, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Bring back the rating that this one replaced, or remove it if it was the first."""
        user, given = listener_of(request), history_requests.RatingToUndo().run_validation(request.data)
        ratings.undo(get_object_or_404(user.rating_set, pk=pk), rated_at=aware(given["rated_at"], user))
        return Response(status=status.HTTP_204_NO_CONTENT)


class SongRating(APIView):
    @extend_schema(request=history_requests.Stars, responses=responses.OwnRating)
    def put(self, request: Request, pk: int) -> Response:
        """Give a song one rating for all contexts, in place of all your ratings of it."""
        user = listener_of(request)
        song = songs.get_or_404(pk, user)
        given = history_requests.Stars().run_validation(request.data)
        rating = ratings.rate_for_all_contexts(user=user, song=song.pk, source=SOURCE, **given)
        return Response(responses.OwnRating(rating).data)


class OneListen(HistoryItem):
    """One of your listens."""

    queryset = Listen.objects.none()
    serializer_class = responses.OwnListen

    def get_queryset(self) -> QuerySet[Listen]:
        return listener_of(self.request).listen_set.select_related("song")

    @extend_schema(request=history_requests.ListenCorrection)
    def patch(self, request: Request, pk: int) -> Response:
        """Correct its song, time or context, or whether it was skipped. No later import reverts that."""
        listen, given = self.get_object(), history_requests.ListenCorrection().run_validation(request.data)
        requests.resolve_ids([given], listener_of(request))
        if "context" in given:  # what the clock gave, if it is sent back, goes on following the clock
            derived = responses.OwnListen(listen).data["context"].items() - unpack(listen.context).items()
            given["context"] = dict(given["context"].items() - derived)
        return Response(responses.OwnListen(amendments.correct_listen(listen, **given)).data)
