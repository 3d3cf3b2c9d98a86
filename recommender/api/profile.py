"""The listener's taste profile, and questions put to it."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import listener_of
from accounts.serializers import Strict
from recommender.selectors.taste import QuestionError, Taste
from recommender.selectors.vocabulary import RELEVANT

from .fields import LearnerChoice, Whole
from .requests import LONGEST_LIST
from .responses import Entry


class Value(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        return ("yes" if data else "no") if isinstance(data, bool) else super().to_internal_value(data)


class ProfileOptions(Strict):
    learner = LearnerChoice()


class Question(ProfileOptions):
    given = serializers.DictField(child=Value(), default=dict, help_text="Any of the profile's attributes.")
    ask = serializers.CharField(default=RELEVANT)
    n = Whole(1, LONGEST_LIST, default=10, help_text="How many matching songs.")


class Node(serializers.Serializer[Any]):
    name = serializers.CharField()
    kind = serializers.ChoiceField(["relevance", "context", "band", "tag"])
    values = serializers.ListField(child=serializers.CharField())
    parents = serializers.ListField(child=serializers.CharField())
    table = serializers.JSONField(
        help_text="P(value | parents), nested by each parent's value, then its own."
    )


class Statement(serializers.Serializer[Any]):
    text = serializers.CharField()
    given = serializers.DictField(child=serializers.CharField())
    probability = serializers.FloatField()


class TasteProfile(serializers.Serializer[Any]):
    ready = serializers.BooleanField()
    advice = serializers.CharField(allow_null=True, help_text="What to do while it is not ready.")
    judged_songs = serializers.IntegerField()
    caveats = serializers.ListField(
        child=serializers.CharField(), help_text="What limits all its statements."
    )
    learner = serializers.CharField()
    nodes = Node(many=True)
    likes = Statement(many=True)
    dislikes = Statement(many=True)


class Answer(serializers.Serializer[Any]):
    text = serializers.CharField()
    ask = serializers.CharField()
    distribution = serializers.DictField(child=serializers.FloatField())
    songs = Entry(many=True)
    caveats = serializers.ListField(
        child=serializers.CharField(), help_text="What the profile does not know about the question."
    )


class Profile(APIView):
    @extend_schema(parameters=[ProfileOptions], responses=TasteProfile)
    def get(self, request: Request) -> Response:
        """Your network, and what it has learned."""
        options = ProfileOptions().run_validation(request.query_params.dict())
        return Response(TasteProfile(Taste(listener_of(request), **options)).data)


class ProfileQuery(APIView):
    @extend_schema(request=Question, responses=Answer)
    def post(self, request: Request) -> Response:
        """The distribution of one attribute given any others, and matching songs. Nothing is stored."""
        question = Question().run_validation(request.data)
        taste = Taste(listener_of(request), question.pop("learner", None))
        try:
            return Response(Answer(taste.answer(**question)).data)
        except QuestionError as error:
            raise exceptions.ValidationError(dict([error.args])) from None
