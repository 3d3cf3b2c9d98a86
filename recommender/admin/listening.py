from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.admin_lists import ReadOnlyAdmin, RecordAdmin
from accounts.models import User
from recommender.contexts import unpack
from recommender.models import (
    ArtistTotal,
    Block,
    ContextStatement,
    FriendInvitation,
    Friendship,
    Listen,
    ListenReport,
    PlayTotal,
    Rating,
    Showings,
)
from recommender.services import blocks, history, ratings

from .base import DeletionAsOne, SongAndListenerSearch
from .catalogue import ArtistSearch


class FactAdmin(DeletionAsOne, SongAndListenerSearch):
    list_select_related = ["user", "song"]

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        history.forget(queryset)


class StarsFilter(admin.SimpleListFilter):
    """Django's own would read every rating to learn which values there are."""

    title = parameter_name = "stars"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(stars, f"{stars} of 5") for stars in "12345"]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Rating]) -> QuerySet[Rating]:
        return queryset.filter(stars=int(self.value() or 0)) if self.value() in set("12345") else queryset


@admin.register(Rating)
class RatingAdmin(FactAdmin):
    list_display = ["song", "user", "stars", "context", "rated_at", "source"]
    list_filter = [StarsFilter]
    fields = ["user", "song", "context", "stars"]
    raw_id_fields = ["user", "song"]

    def get_readonly_fields(self, request: HttpRequest, obj: Rating | None = None) -> list[str]:
        return ["user", "song", "context"] if obj else []

    def save_model(self, request: HttpRequest, obj: Rating, form: Any, change: bool) -> None:
        if change and not form.has_changed():  # it keeps its time and its import
            return
        context = unpack(obj.context)
        obj.pk = ratings.rate(
            user=obj.user, song=obj.song_id, stars=obj.stars, context=context, source="admin"
        )[0].pk


@admin.register(Listen)
class ListenAdmin(FactAdmin, RecordAdmin):
    list_display = ["song", "user", "started_at", "context", "skipped"]

    def get_ordering(self, request: HttpRequest) -> tuple[str]:
        """One listener's come in the order of their index."""
        return ("-started_at",) if "user" in request.GET else ("-pk",)

    def of_listener(self, rows: QuerySet[Listen], listener: User) -> QuerySet[Listen]:
        return rows.filter(user=listener).order_by("-started_at", "-pk")


@admin.register(PlayTotal)
class PlayTotalAdmin(FactAdmin, RecordAdmin):
    list_display = ["song", "user", "plays", "context", "source"]


@admin.register(ArtistTotal)
class ArtistTotalAdmin(ArtistSearch, ReadOnlyAdmin):
    list_display = ["artist", "user", "plays"]
    list_select_related = ["artist", "user"]


@admin.register(Block)
class BlockAdmin(DeletionAsOne, RecordAdmin):
    list_display = ["__str__", "user", "until"]
    list_select_related = ["user", "song", "artist"]

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Block]) -> None:
        for block in queryset:
            blocks.lift(block)


@admin.register(Friendship)
class FriendshipAdmin(ReadOnlyAdmin):
    list_display = list_select_related = ("user", "friend")


@admin.register(FriendInvitation)
class FriendInvitationAdmin(RecordAdmin):
    list_display = ["user", "expires_at"]
    list_select_related = ["user"]


@admin.register(Showings)
class ShowingsAdmin(RecordAdmin):
    list_display = list_select_related = ("user",)


@admin.register(ListenReport)
class ListenReportAdmin(ReadOnlyAdmin):
    list_display = ["started_at", "spelling", "source", "origin"]
    list_select_related = ["spelling", "origin"]
    fields = [
        "listen",
        "spelling",
        "source",
        "origin",
        "started_at",
        "utc_offset",
        "played_seconds",
        "skipped",
        "context",
    ]


@admin.register(ContextStatement)
class ContextStatementAdmin(RecordAdmin):
    list_display = ["user", "dimension", "value", "sensed", "stated_at"]
    list_select_related = ["user"]
