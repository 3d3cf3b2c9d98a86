from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from accounts.admin_lists import BaseAdmin, ReadOnlyAdmin
from recommender.identity import identify
from recommender.importers.table import cells
from recommender.models import (
    Artist,
    ArtistAlias,
    ArtistTag,
    Listen,
    PlayTotal,
    Rating,
    Song,
    SongAlias,
    SongSpelling,
    SongTag,
    Tag,
)
from recommender.selectors import search
from recommender.services import catalogue, corrections

from .base import DeletionAsOne, SongSearch, links, page_of

MOST_MERGED = 20
MOST_ARTISTS_FOUND = 500


class ArtistSearch(BaseAdmin):
    artist_path = "artist"
    search_fields = ["pk"]  # only so that Django shows the box
    search_help_text = "Words of the artist's name."

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        if not search_term.strip():
            return queryset, False
        found = search.Search(search_term).artists().ids(slice(MOST_ARTISTS_FOUND))
        named = Artist.objects.filter(key=identify(search_term, "").artist)  # found even without a song
        found += named.values_list("pk", flat=True)
        return queryset.filter(**{f"{self.artist_path}__in": found}), False


class MergingAdmin(DeletionAsOne, BaseAdmin):
    actions = ["merge"]
    what_a_merge_does: str

    def merge_two(self, keep: Any, drop: Any) -> None:
        raise NotImplementedError

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        corrections.delete(queryset)

    @admin.action(description="Merge the selected %(verbose_name_plural)s into one", permissions=["change"])
    def merge(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        chosen = {str(row.pk): row for row in queryset[: MOST_MERGED + 1]}
        if not 2 <= len(chosen) <= MOST_MERGED:
            messages.error(request, f"Select from 2 to {MOST_MERGED} to merge.")
            return None
        if not (keep := chosen.pop(request.POST.get("keep", ""), None)):
            return self._ask_which_to_keep(request, chosen.values())
        for drop in chosen.values():
            self.log_change(request, keep, f"Took in {drop} (id {drop.pk}).")
            self.merge_two(keep, drop)
        messages.success(request, f"Merged into {keep}.")
        return None

    def _ask_which_to_keep(self, request: HttpRequest, rows: Iterable[Any]) -> HttpResponse:
        context = {
            "title": f"Merge {self.opts.verbose_name_plural}",
            "opts": self.opts,
            "rows": rows,
            "effect": self.what_a_merge_does,
        }
        return TemplateResponse(request, "admin/merge.html", self.admin_site.each_context(request) | context)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        """Two names that no one search finds can so be listed together, and merged."""
        parts = [part for part in search_term.split("|") if part.strip()][:MOST_MERGED] or [""]
        found = [super(MergingAdmin, self).get_search_results(request, queryset, part)[0] for part in parts]
        return reduce(or_, found), False


def validate_nonzero(value: float) -> None:
    if not value:
        raise forms.ValidationError("Use a value above 0, or leave it empty if it is unknown.")


class SongForm(forms.ModelForm[Song]):
    """Its ranges are those of an imported table."""

    year = forms.IntegerField(required=False, min_value=cells.MIN_YEAR, max_value=cells.MAX_YEAR)
    duration = forms.FloatField(
        required=False,
        min_value=0,
        max_value=cells.MAX_DURATION,
        validators=[validate_nonzero],
        help_text="Seconds.",
    )
    tempo = forms.FloatField(
        required=False,
        min_value=0,
        max_value=cells.MAX_TEMPO,
        validators=[validate_nonzero],
        help_text="Beats a minute.",
    )
    loudness = forms.FloatField(
        required=False, min_value=cells.MIN_LOUDNESS, max_value=cells.MAX_LOUDNESS, help_text="Decibels."
    )

    def clean(self) -> dict[str, Any]:
        if {"credit", "title"} <= set(self.cleaned_data):
            corrections.check_name_is_free(
                self.instance.pk, self.cleaned_data["credit"], self.cleaned_data["title"]
            )
        return self.cleaned_data


@admin.register(Song)
class SongAdmin(MergingAdmin, SongSearch):
    form = SongForm
    song_path = ""
    list_display = ["title", "credit", "album", "year"]
    search_help_text = "Words of the artist and title. Put | between searches to list songs for a merge."
    goes_with_it = "its tags and spellings"
    what_a_merge_does = "It takes the others' ratings, plays, blocks, tags, names and ids."

    def get_readonly_fields(self, request: HttpRequest, obj: Song | None = None) -> list[str]:
        return ["its_tags", "see_also"] if obj else []

    @admin.display(description="tags")
    def its_tags(self, song: Song) -> str:
        held = [(page_of(SongTag, "change", tag.pk), tag) for tag in song.songtag_set.select_related("tag")]
        return links([*held, (page_of(SongTag, "add", song=song.pk), "Add a tag")])

    def see_also(self, song: Song) -> str:
        models = (Rating, Listen, PlayTotal, SongSpelling, SongAlias)
        lists = [(page_of(model, song=song.pk), model._meta.verbose_name_plural) for model in models]
        return links([(page_of(Artist, "change", song.artist_id), "artist"), *lists])

    def save_model(self, request: HttpRequest, obj: Song, form: Any, change: bool) -> None:
        corrections.save_song(obj)

    def merge_two(self, keep: Song, drop: Song) -> None:
        corrections.merge(keep=keep, drop=drop)


class ArtistForm(forms.ModelForm[Artist]):
    def clean_name(self) -> str:
        corrections.check_artist_name(self.instance.pk, name := str(self.cleaned_data["name"]))
        return name


@admin.register(Artist)
class ArtistAdmin(MergingAdmin, ArtistSearch):
    form = ArtistForm
    artist_path = "pk"
    readonly_fields = ["see_also"]
    search_help_text = "Words of the name. Put | between searches to list artists for a merge."
    goes_with_it = "its tags"
    what_a_merge_does = "It takes the others' songs, tags and blocks. Songs of one title become one."

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # an artist comes with their first song

    def see_also(self, artist: Artist) -> str:
        return links(
            [(page_of(Song, artist=artist.pk), "songs"), (page_of(ArtistTag, artist=artist.pk), "tags")]
        )

    def save_model(self, request: HttpRequest, obj: Artist, form: Any, change: bool) -> None:
        if form.has_changed():
            corrections.rename_artist(obj)

    def merge_two(self, keep: Artist, drop: Artist) -> None:
        corrections.merge_artists(keep=keep, drop=drop)


class TagsAdmin(DeletionAsOne, BaseAdmin):
    """Marks the songs that an edit bears on as changed, so that training follows."""

    paths_from_song: list[str]

    def touch_songs(self, rows: Iterable[Any]) -> None:
        for path in self.paths_from_song:
            catalogue.touch(Song.objects.filter(**{f"{path}__in": rows}))

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:  # the row may be moving to another song
            self.touch_songs([obj])
        obj.save()
        self.touch_songs([obj])

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self.touch_songs(queryset)
        queryset.delete()


@admin.register(Tag)
class TagAdmin(TagsAdmin):
    paths_from_song = ["tags", "artist__artisttag__tag"]
    search_fields = ["name"]
    ordering = ["key"]
    goes_with_it = "its place on every song and artist"


@admin.register(SongTag)
class SongTagAdmin(TagsAdmin, SongSearch):
    paths_from_song = ["songtag"]
    list_display = ["tag", "song", "weight"]
    list_select_related = raw_id_fields = ("tag", "song")


@admin.register(ArtistTag)
class ArtistTagAdmin(TagsAdmin, ArtistSearch):
    paths_from_song = ["artist__artisttag"]
    list_display = ["tag", "artist", "weight"]
    list_select_related = raw_id_fields = ("tag", "artist")


@admin.register(SongSpelling)
class SongSpellingAdmin(SongSearch, ReadOnlyAdmin):
    list_display = ["artist", "title", "album", "song"]
    list_select_related = ["song"]


admin.site.register(ArtistAlias, ReadOnlyAdmin)


@admin.register(SongAlias)
class SongAliasAdmin(SongSearch, ReadOnlyAdmin):
    list_display = ["former_name", "former_id", "song"]
    list_select_related = ["song"]
