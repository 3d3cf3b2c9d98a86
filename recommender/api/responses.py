"""What clients get."""

from typing import Any

from rest_framework import serializers

from recommender.contexts import code, unpack, with_clock
from recommender.engine.context import SCHEMA
from recommender.engine.query import Stage
from recommender.models import Listen, Rating, Song


class SongName(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    artist = serializers.CharField(source="credit")
    title = serializers.CharField()


class SongDetail(serializers.ModelSerializer[Song]):
    artist = serializers.CharField(source="credit")
    artist_id = serializers.IntegerField()
    tags = serializers.SerializerMethodField()

    class Meta:
        model = Song
        fields = [
            "id",
            "artist",
            "artist_id",
            "title",
            "album",
            "year",
            "duration",
            "tempo",
            "loudness",
            "tags",
        ]

    def get_tags(self, song: Song) -> list[str]:
        return song.tag_names


class OwnRating(serializers.ModelSerializer[Rating]):
    song = SongName()
    context: Any = serializers.SerializerMethodField(help_text="As stated.")

    class Meta:
        model = Rating
        fields = ["id", "song", "stars", "context", "rated_at"]

    def get_context(self, rating: Rating) -> dict[str, str]:
        return unpack(rating.context)


class OwnListen(serializers.ModelSerializer[Listen]):
    song = SongName()
    listened_at = serializers.DateTimeField(source="started_at")
    context: Any = serializers.SerializerMethodField(help_text="As stated, and from the clock.")

    class Meta:
        model = Listen
        fields = ["id", "song", "listened_at", "context", "skipped", "played_seconds"]

    def get_context(self, listen: Listen) -> dict[str, str]:
        return SCHEMA.decode(
            with_clock(code(listen.context), listen.started_at, listen.user.zone, listen.utc_offset)
        )


class ListenCounts(serializers.Serializer[Any]):
    read = serializers.IntegerField()
    stored = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    skipped = serializers.DictField(child=serializers.IntegerField(), help_text="Not stored, by reason.")


class OwnStars(serializers.IntegerField):
    def __init__(self) -> None:
        super().__init__(allow_null=True, help_text="Your rating that counts in this context; null if none.")

    def to_representation(self, value: int) -> Any:
        return value or None


class Entry(serializers.Serializer[Any]):
    song = SongName()
    score = serializers.FloatField(help_text="Falls from 1 down the list. It means nothing between lists.")
    predicted_rating = serializers.FloatField(
        allow_null=True, help_text="Null while nobody has rated anything."
    )
    own_stars = OwnStars()
    stage = serializers.ChoiceField([stage.value for stage in Stage])
    reasons = serializers.ListField(child=serializers.CharField())


class RecommendationList(serializers.Serializer[Any]):
    context: Any = serializers.DictField(child=serializers.CharField())
    results = Entry(many=True)


class PredictedSong(SongName):
    id = serializers.IntegerField(allow_null=True, help_text="Null for a name that the catalogue lacks.")


class Prediction(serializers.Serializer[Any]):
    song = PredictedSong()
    predicted_rating = serializers.FloatField(allow_null=True)
    own_stars = OwnStars()


class PredictionList(serializers.Serializer[Any]):
    results = Prediction(many=True)
