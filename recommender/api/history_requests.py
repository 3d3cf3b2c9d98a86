"""What clients send to add to, search and correct their history."""

from typing import Any

from rest_framework import serializers

from accounts.serializers import Strict
from recommender.selectors.songs import LARGEST_ID

from .fields import Time, Whole
from .requests import SongReference, SongSearch, StatedContext


class Flag(serializers.BooleanField):
    """Left out of a query string, it is not given. A form's checkbox would be false."""

    default_empty_html = serializers.empty


class HistoryFilter(SongSearch):
    song = Whole(1, LARGEST_ID, required=False)
    artist_id = Whole(1, 2**63 - 1, required=False)
    since = Time(required=False, help_text="At or after this time.")
    before = Time(required=False)


class ListenFilter(HistoryFilter):
    skipped = Flag(required=False)


class RatingFilter(HistoryFilter):
    stars = Whole(1, 5, required=False)


class NewRating(SongReference):
    """A song by its id, or by its artist and title, and its stars."""

    stars = Whole(1, 5)
    rated_at = Time(required=False, help_text="Default: now. Without it, a rating sent again is a new one.")
    context: Any = StatedContext(
        required=False, allow_null=True, help_text="Default: your context at that time. `{}` is no context."
    )


class NewListen(SongReference):
    listened_at = Time(required=False, help_text="When the play began. Default: now.")
    context: Any = StatedContext(
        required=False, allow_null=True, help_text="Default: your context at that time."
    )
    skipped = serializers.BooleanField(required=False, allow_null=True)
    played_seconds = Whole(0, 86_400, required=False, help_text="If given, it decides: under 30 is a skip.")


class RatingCorrection(Strict):
    """What is left out stays as it is."""

    stars = Whole(1, 5, required=False)
    context: Any = StatedContext(required=False, help_text="In place of the whole context. `{}` is none.")


class ListenCorrection(SongReference):
    """What is left out stays as it is."""

    listened_at = Time(required=False, help_text="Without an offset, it is on the listen's own clock.")
    context: Any = StatedContext(required=False, help_text="In place of the whole context. `{}` is none.")
    skipped = serializers.BooleanField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return super().validate(attrs) if attrs.keys() & {"artist", "title", "album"} else attrs


class Stars(Strict):
    stars = Whole(1, 5)


class RatingToUndo(Strict):
    rated_at = Time(help_text="As the rating has it, so that sending this twice undoes only one.")
