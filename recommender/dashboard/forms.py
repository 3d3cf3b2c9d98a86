import re
from typing import Any

from django import forms
from django.http import QueryDict

from recommender.engine.context import SCHEMA
from recommender.engine.query import Algorithm, Mode, Query
from recommender.importers.records import MAX_NAME_LENGTH
from recommender.importers.table.cells import clean


class ListOptions(forms.Form):
    mode = forms.TypedChoiceField(choices=[(mode, mode) for mode in Mode], coerce=Mode)
    algorithm = forms.TypedChoiceField(choices=[(name, name) for name in Algorithm], coerce=Algorithm)
    seed = forms.IntegerField(min_value=0, max_value=2**31)

    def query(self) -> Query:
        """An option that is missing or wrong in an address keeps its default."""
        self.is_valid()
        return Query(**self.cleaned_data)


class NameField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_NAME_LENGTH, **options)

    def to_python(self, value: Any) -> str:
        return clean(super().to_python(value) or "")


class SongForm(forms.Form):
    artist = NameField()
    title = NameField()
    album = NameField(required=False)


def parse_initial_song(query: QueryDict) -> dict[str, str]:
    """Return initial values for `SongForm` from `artist`, or from the search text `q`: "[artist - ]title"."""
    *artist, title = re.split(r" [-\N{EN DASH}\N{EM DASH}] ", clean(query.get("q", "")), maxsplit=1)
    return {"artist": artist[0] if artist else clean(query.get("artist", "")), "title": title}


class RatingForm(forms.Form):
    stars = forms.IntegerField(min_value=1, max_value=5)
    all_contexts = forms.BooleanField(required=False)


class UndoForm(forms.Form):
    rated_at = forms.DateTimeField()


class ChipForm(forms.Form):
    dimension = forms.ChoiceField(choices=[(name, name) for name in SCHEMA.dimensions])
    value = forms.CharField(required=False)

    def clean_value(self) -> str | None:
        dimension, value = self.cleaned_data.get("dimension"), self.cleaned_data["value"]
        if dimension and value and value not in SCHEMA.values(dimension):
            raise forms.ValidationError(f"Use one of: {', '.join(SCHEMA.values(dimension))}.")
        return value or None
