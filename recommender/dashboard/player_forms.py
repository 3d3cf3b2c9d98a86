from django import forms

from recommender.search_links import SearchService
from recommender.services.connections import NOT_A_TOKEN, TOKEN

_NOT_THIS_SITES = {"autocomplete": "new-password"}  # or browsers fill in the musicrec password


class SubsonicForm(forms.Form):
    username = forms.CharField(label="Your name there", max_length=150)
    secret = forms.CharField(
        label="Your password there", max_length=500, strip=False, widget=forms.PasswordInput(_NOT_THIS_SITES)
    )


class ListenBrainzForm(forms.Form):
    secret = forms.RegexField(
        TOKEN,
        label="Your ListenBrainz token",
        strip=True,
        widget=forms.PasswordInput(_NOT_THIS_SITES),
        error_messages={"invalid": NOT_A_TOKEN},
    )


class SearchServiceForm(forms.Form):
    service = forms.ChoiceField(choices=SearchService.choices)


class HeardForm(forms.Form):
    ago = forms.FloatField(min_value=0, max_value=10**9)  # not a time, since the browser's clock may be off
    seconds = forms.IntegerField(min_value=0, max_value=86_400)
    finished = forms.BooleanField(required=False)
    mix = forms.IntegerField(required=False)
