"""What the recommender's admin pages share: search by song and listener, and links between lists."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.http import urlencode

from accounts.admin_lists import BaseAdmin
from accounts.models import User, fold
from recommender.selectors import search
from recommender.services import uploads


class SongSearch(BaseAdmin):
    """Searches through the song index. Where rows are a listener's, `@name` at the end keeps theirs."""

    song_path = "song"
    search_fields = ["pk"]  # only so that Django shows the box
    search_help_text = "Words of the artist and title."

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        return search.narrow(queryset, search_term, song=self.song_path), False


class SongAndListenerSearch(SongSearch):
    search_help_text = "Words of the artist and title. End with @name for one listener's."

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        words, _, name = f" {search_term}".partition(" @")
        if name:
            listener = User.objects.filter(folded_name=fold(name)).first()
            queryset = self.of_listener(queryset, listener) if listener else queryset.none()
        return super().get_search_results(request, queryset, words)

    def of_listener(self, rows: QuerySet[Any], listener: User) -> QuerySet[Any]:
        return rows.filter(user=listener)


class QueuedDeletion(admin.ModelAdmin[Any]):
    """For rows whose deletion takes very many others with it, and so is left to a worker."""

    def queue_deletion(self, obj: Any) -> None:
        raise NotImplementedError

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        try:
            self.queue_deletion(obj)
        except uploads.BusyError as error:
            messages.error(request, f"{obj}: {error}")
        else:
            messages.success(request, f"“{obj}” is being removed in the background.")

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for obj in queryset:
            self.delete_model(request, obj)

    def message_user(
        self, request: HttpRequest, message: Any, level: Any = messages.INFO, *args: Any, **kwargs: Any
    ) -> None:
        if level != messages.SUCCESS:  # Django would say that the row is gone already
            super().message_user(request, message, level, *args, **kwargs)


class DeletionAsOne(admin.ModelAdmin[Any]):
    """Leaves every deletion to `delete_queryset`."""

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))


def page_of(model: type[Model], view: str = "changelist", *args: Any, **query: Any) -> str:
    path = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=args)
    return f"{path}?{urlencode(query)}" if query else path


def links(targets: Iterable[tuple[str, object]]) -> str:
    """From pairs of an address and a text."""
    return format_html_join(" ", '<a class="chip" href="{}">{}</a>', targets)
