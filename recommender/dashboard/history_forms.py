"""Searching and correcting plays and ratings."""

from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from accounts.models import User
from recommender.engine.context import CLOCK, SCHEMA
from recommender.models import Song
from recommender.selectors import songs

STARS = [(stars, f"{stars} star{'s' * (stars > 1)}") for stars in range(5, 0, -1)]
FIRST_DAY, LAST_DAY = date(1971, 1, 1), date(9998, 1, 1)  # with room to change zone


class Filters(forms.Form):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Song or artist"}),
    )
    until = forms.DateField(
        label="Jump to",
        required=False,
        validators=[MinValueValidator(FIRST_DAY), MaxValueValidator(LAST_DAY)],
        widget=forms.DateInput({"type": "date"}),
    )
    artist_id = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput)

    def wanted(self, zone: ZoneInfo) -> dict[str, Any]:
        """For `selectors.history`. A filter that is wrong is shown as such, and left out."""
        self.is_valid()
        wanted = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        if day := wanted.pop("until", None):
            wanted["before"] = datetime.combine(day + timedelta(days=1), time(), zone)
        return wanted


class PlayFilters(Filters):
    skipped = forms.TypedChoiceField(
        label="Show",
        required=False,
        choices=[("", "Plays and skips"), ("false", "Plays"), ("true", "Skips")],
        coerce=lambda choice: choice == "true",
    )


class RatingFilters(Filters):
    stars = forms.TypedChoiceField(
        label="Show", required=False, choices=[("", "All stars"), *STARS], coerce=int
    )


class InContext(forms.Form):
    """With a choice for each dimension."""

    unstated_clock = "–"

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name, values in SCHEMA.dimensions.items():
            choices = [("", self.unstated_clock if name in CLOCK else "–"), *zip(values, values, strict=True)]
            self.fields[name] = forms.ChoiceField(choices=choices, required=False)

    @property
    def dimensions(self) -> list[forms.BoundField]:
        """Those that people state most come first, and the clock's last."""
        stated = [name for name in SCHEMA.dimensions if name not in CLOCK]
        return [self[name] for name in (*reversed(stated), *CLOCK)]

    def correction(self) -> dict[str, Any]:
        """For `services.amendments`."""
        given = dict(self.cleaned_data)
        context = {name: value for name in SCHEMA.dimensions if (value := given.pop(name))}
        return given | {"context": context}


class WallClockField(forms.DateTimeField):
    """Leaves the zone open, where Django would take the server's."""

    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")

    def to_python(self, value: Any) -> datetime | None:
        parsed = super().to_python(value)
        return parsed and parsed.replace(tzinfo=None)


class PlayCorrection(InContext):
    unstated_clock = "by the clock"

    song = forms.IntegerField()
    listened_at = WallClockField(label="Began at")
    skipped = forms.BooleanField(label="I skipped it", required=False)

    def __init__(self, *args: Any, user: User, **options: Any) -> None:
        super().__init__(*args, **options)
        self._user = user

    def find_song(self, song_id: object) -> Song | None:
        """Return the song for a value of the `song` field, or None if it is invalid or unknown."""
        try:
            pk = self.fields["song"].clean(song_id)
        except forms.ValidationError:
            return None
        return songs.by_id([pk], self._user).get(pk)

    def clean_song(self) -> int:
        if not (song := self.find_song(self.cleaned_data["song"])):
            raise forms.ValidationError("That song is no longer in the catalogue. Choose another.")
        return song.pk

    def clean_listened_at(self) -> datetime | None:
        """None if it is unchanged, since the hour before the clocks go back comes twice."""
        at: datetime = self.cleaned_data["listened_at"]
        return None if at == self.initial["listened_at"] else at


class RatingCorrection(InContext):
    stars = forms.TypedChoiceField(choices=STARS, coerce=int)
