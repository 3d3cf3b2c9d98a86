"""What clients send to ask for songs, and the parts that other requests share."""

from collections.abc import Mapping, Sequence
from typing import Any

from rest_framework import serializers

from accounts.models import User
from accounts.serializers import Exact, JSONObject, Strict
from recommender.engine.context import SCHEMA
from recommender.engine.query import DEFAULT_ALGORITHM, Algorithm, Mode, Query
from recommender.importers.records import Spelling
from recommender.selectors import songs

from .fields import Choice, Dimension, LearnerChoice, Name, Time, Whole

MOST_IN_A_BATCH = 1_000
LONGEST_LIST = 500


class Dimensions(Strict):
    noun = "dimension"

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {name: Dimension(name) for name in SCHEMA.dimensions}


def known_dimensions(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: values[name] for name in SCHEMA.dimensions if values.get(name)}


class StatedContext(Dimensions):
    def to_internal_value(self, data: Any) -> dict[str, str]:
        return known_dimensions(super().to_internal_value(data))


class RecommendationQuery(Dimensions):
    noun = "parameter or dimension"

    n = Whole(1, LONGEST_LIST, default=Query.n)
    mode = Choice(Mode, default=Query.mode.value)
    algorithm = Choice(Algorithm, default=DEFAULT_ALGORITHM.value)
    per_artist = Whole(
        0, LONGEST_LIST, default=Query.per_artist, help_text="Most songs by one artist; 0 for no cap."
    )
    at = Time(required=False, help_text="The time to recommend for. Default: now.")
    seed = Whole(0, 2**63 - 1, default=Query.seed, help_text="Another seed, other good songs.")
    learner = LearnerChoice()
    playable = serializers.BooleanField(default=False, help_text="Only songs in your library.")
    like = Whole(1, songs.LARGEST_ID, required=False, help_text="A song's id: list songs like it instead.")


class ShownSongs(Strict):
    songs = serializers.ListField(child=Whole(1, songs.LARGEST_ID), max_length=MOST_IN_A_BATCH)
    shown_at = Time(required=False, help_text="Default: now.")


class NewSong(Strict):
    artist = Name()
    title = Name()
    album = Name(required=False, allow_blank=True)


class SongReference(Strict):
    """A song by its id, or by its artist and title."""

    song = Whole(1, songs.LARGEST_ID, required=False)
    artist = Name(required=False)
    title = Name(required=False)
    album = Name(required=False, allow_blank=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        names = {field: attrs.pop(field) for field in ("artist", "title", "album") if field in attrs}
        if "song" not in attrs:
            if not {"artist", "title"} <= set(names):
                raise serializers.ValidationError(
                    {"song": "Give a song's id, or both its artist and its title."}
                )
            attrs["song"] = Spelling(**names)
        return attrs


class SongOrId(SongReference):
    """A song by its artist and title, or by its id, which may also stand alone."""

    def to_internal_value(self, data: Any) -> Any:
        fields = JSONObject(data if isinstance(data, Mapping) else {"song": data})
        if "id" in fields:  # a song as this API gives it
            fields["song"] = fields.pop("id")
        return super().to_internal_value(fields)


class PredictionQuery(Strict):
    songs = serializers.ListSerializer[Any](child=SongOrId(), max_length=MOST_IN_A_BATCH)
    context: Any = StatedContext(required=False, allow_null=True, help_text="Laid over your current context.")


class SongSearch(Exact):
    q = serializers.CharField(
        default="", allow_blank=True, max_length=200, help_text="Words of the artist or title."
    )


def resolve_ids(items: Sequence[dict[str, Any]], user: User, path: str = "song") -> None:
    """Refuse song ids unknown to `user`, and put the present id in place of a merged song's."""
    ids = {place: item["song"] for place, item in enumerate(items) if isinstance(item.get("song"), int)}
    found = songs.by_id(ids.values(), user)
    advice = "Use an id from songs/, or name the song by artist and title."
    if unknown := {
        path.format(place): f"No song has id {pk}. {advice}" for place, pk in ids.items() if pk not in found
    }:
        raise serializers.ValidationError(unknown)
    for place, pk in ids.items():
        items[place]["song"] = found[pk].pk
