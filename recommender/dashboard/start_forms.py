from typing import Any

from django import forms

from recommender.selectors import songs, starters


class Id(forms.IntegerField):
    def __init__(self, *, required: bool = True) -> None:
        super().__init__(min_value=1, max_value=songs.LARGEST_ID, required=required)


class Ids(forms.Field):
    widget = forms.MultipleHiddenInput

    def __init__(self, most: int) -> None:
        super().__init__(required=False)
        self.most = most

    def to_python(self, value: Any) -> list[int]:
        if len(value or ()) > self.most:
            raise forms.ValidationError(f"Choose at most {self.most}.")
        return list(dict.fromkeys(map(Id().clean, value or ())))


class ArtistsForm(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    like = Id(required=False)
    shown = Ids(starters.MOST_SEEN)


class InterviewForm(forms.Form):
    artist = Ids(starters.MOST_PICKS)
    passed = Ids(starters.MOST_SEEN)


class AnswerForm(InterviewForm):
    song = Id()
    stars = forms.IntegerField(min_value=1, max_value=5, required=False)
    undo = forms.BooleanField(required=False)
