from typing import Any

from django import forms
from django.contrib import admin
from django.core.validators import EmailValidator, URLValidator
from django.http import HttpRequest
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters

from accounts.admin_lists import BaseAdmin, ReadOnlyAdmin, RecordAdmin
from recommender.models import (
    Connection,
    LastfmLookup,
    LibraryTrack,
    Mix,
    OutsideService,
    PendingFeedback,
    RelayedListen,
    Scrobbler,
    SearchChoice,
    SimilarSong,
)
from recommender.services import connections

from .base import SongSearch


class ServiceForm(forms.ModelForm[OutsideService]):
    key = forms.RegexField(
        connections.TOKEN,
        label="API key",
        required=False,
        strip=True,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        error_messages={"invalid": connections.NOT_A_TOKEN},
        help_text="Only for Last.fm. It is stored encrypted and never shown; leave it blank to keep it.",
    )

    class Meta:
        model = OutsideService
        fields = ["kind", "address", "contact"]
        help_texts = {
            "address": "Music server: your Subsonic server, such as http://nas:4533. "
            "ListenBrainz: https://api.listenbrainz.org. Last.fm: https://ws.audioscrobbler.com. "
            "Weather: https://api.open-meteo.com. "
            "After a change, keys and listeners' credentials must be entered again.",
            "contact": "Only for ListenBrainz, which requires clients to name a contact: your email address "
            "or a URL. If blank, MUSICREC_URL is sent, or else each listener's user name there.",
        }

    def clean_address(self) -> str:
        return str(self.cleaned_data["address"]).rstrip("/")

    def clean_contact(self) -> str:
        if contact := str(self.cleaned_data["contact"]):
            validator = URLValidator if "://" in contact else EmailValidator
            validator(message="Enter an email address or a URL.")(contact)
        return contact

    def clean_key(self) -> str:
        key, held = str(self.cleaned_data["key"]), self.instance
        if self.cleaned_data.get("kind", held.kind) != OutsideService.Kind.LASTFM:
            if key:
                raise forms.ValidationError("This service takes none: each listener gives their own.")
        elif not key and self.cleaned_data.get("address", held.address) != held.address:
            raise forms.ValidationError("Enter the key for this address.")
        return key


@admin.register(OutsideService)
@method_decorator(sensitive_post_parameters("key"), name="changeform_view")
class OutsideServiceAdmin(BaseAdmin):
    form = ServiceForm
    list_display = ["kind", "address", "problem", "worked_at"]
    goes_with_it = "listeners' credentials, libraries and plays waiting for it"

    def get_readonly_fields(self, request: HttpRequest, obj: OutsideService | None = None) -> list[str]:
        return ["kind", "problem", "failures", "retry_at", "worked_at"] if obj else []

    def save_model(self, request: HttpRequest, obj: OutsideService, form: Any, change: bool) -> None:
        connections.save_service(obj, key=form.cleaned_data["key"])


@admin.register(Connection)
class ConnectionAdmin(ReadOnlyAdmin):
    list_display = ["user", "service", "username", "problem", "worked_at"]
    fields = [
        "user",
        "service",
        "username",
        "problem",
        "worked_at",
        "address",
        "sends_password",
        "failures",
        "retry_at",
        "synced_at",
        "sync_at",
    ]
    list_select_related = ["user", "service"]


@admin.register(LibraryTrack)
class LibraryTrackAdmin(SongSearch, ReadOnlyAdmin):
    list_display = ["song", "connection", "path", "stars"]
    list_select_related = ["song", "connection__user", "connection__service"]


@admin.register(RelayedListen)
class RelayedListenAdmin(RecordAdmin):
    list_display = ["id", "connection", "state"]
    list_filter = ["state"]
    list_select_related = ["connection__user", "connection__service"]


@admin.register(Scrobbler)
class ScrobblerAdmin(ReadOnlyAdmin):
    list_display = ["token", "heard_at", "problem"]
    list_select_related = ["token"]


@admin.register(PendingFeedback)
class PendingFeedbackAdmin(RecordAdmin):
    list_display = ["user", "recording_mbid", "score", "given_at"]
    list_select_related = ["user"]


@admin.register(SearchChoice)
class SearchChoiceAdmin(RecordAdmin):
    list_display = ["user", "service"]
    list_select_related = ["user"]


@admin.register(Mix)
class MixAdmin(RecordAdmin):
    list_display = ["name", "user", "schedule", "refreshed_at", "problem"]
    list_select_related = ["user"]


@admin.register(SimilarSong)
class SimilarSongAdmin(SongSearch, ReadOnlyAdmin):
    list_display = ["song", "similar", "score"]
    list_select_related = ["song", "similar"]


@admin.register(LastfmLookup)
class LastfmLookupAdmin(SongSearch, RecordAdmin):
    list_display = ["song", "state", "refusals"]
    list_filter = ["state"]
    list_select_related = ["song"]
