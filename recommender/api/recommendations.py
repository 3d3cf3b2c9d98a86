"""Lists, what was shown of them, and predicted ratings."""

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import listener_of
from recommender.engine.query import Algorithm, Mode, Query
from recommender.identity import identify
from recommender.importers.records import Spelling
from recommender.models import Song
from recommender.selectors import recommendations, songs
from recommender.services import history, showings

from . import requests, responses
from .fields import aware
from .outlets import library_of
from .shaping import shaper

# Building a serializer costs more than using it, and these keep nothing between uses.
_QUERY, _shape_list = requests.RecommendationQuery(), shaper(responses.RecommendationList())


class Recommendations(APIView):
    @extend_schema(parameters=[requests.RecommendationQuery], responses=responses.RecommendationList)
    def get(self, request: Request) -> Response:
        """What to play. Dimensions given here are laid over your current context, for this list only."""
        user, asked = listener_of(request), _QUERY.run_validation(request.query_params.dict())
        like = {"song": asked.get("like")}
        requests.resolve_ids([like], user, "like")
        query = Query(
            n=asked["n"],
            mode=Mode(asked["mode"]),
            algorithm=Algorithm(asked["algorithm"]),
            per_artist=asked["per_artist"],
            seed=asked["seed"],
            learner=asked.get("learner"),
            like=like["song"] or 0,
            among=library_of(user) if asked["playable"] else None,
        )
        found = recommendations.recommend(
            user, query, at=aware(asked.get("at"), user), context=requests.known_dimensions(asked)
        )
        return Response(_shape_list(found))


class Showings(APIView):
    @extend_schema(request=requests.ShownSongs, responses={204: None})
    def post(self, request: Request) -> Response:
        """Report recommended songs that came into view. Those ignored day after day sink in later lists."""
        user, given = listener_of(request), requests.ShownSongs().run_validation(request.data)
        at = aware(given.get("shown_at"), user)
        if problem := history.implausible(at.timestamp()):
            raise ValidationError({"shown_at": f"That is a {problem}."})
        showings.report(user=user, song_ids=given["songs"], at=at)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Predictions(APIView):
    @extend_schema(request=requests.PredictionQuery, responses=responses.PredictionList)
    def post(self, request: Request) -> Response:
        """The stars that you would give these songs, and those that you gave, in order. Nothing is stored."""
        user, asked = listener_of(request), requests.PredictionQuery().run_validation(request.data)
        requests.resolve_ids(asked["songs"], user, "songs.{}")
        named = [item["song"] for item in asked["songs"]]
        keys = {song: identify(song.artist, song.title).song for song in named if isinstance(song, Spelling)}
        known = songs.ids_by_key(keys.values())
        ids = [known.get(keys[song], 0) if song in keys else song for song in named]
        found = songs.by_id(ids, user)
        ids = [pk if pk in found else 0 for pk in ids]
        predicted = recommendations.predict(user, ids, context=asked.get("context"))
        results = [
            {
                "song": found.get(pk) or Song(credit=song.artist, title=song.title),
                "predicted_rating": stars.predicted,
                "own_stars": stars.own,
            }
            for pk, song, stars in zip(ids, named, predicted, strict=True)
        ]
        return Response(responses.PredictionList({"results": results}).data)
