from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.admin_lists import ReadOnlyAdmin, RecordAdmin
from accounts.models import ReferenceSet
from recommender.models import Job, MsdId, Similars, Timbre
from recommender.services import jobs

from .base import QueuedDeletion


@admin.register(ReferenceSet)
class ReferenceSetAdmin(QueuedDeletion, RecordAdmin):
    list_display = ["name", "created_at"]
    fields = ["name", "size", "created_at"]
    goes_with_it = "its listeners and all their plays and friendships. Songs, artists and tags stay"

    @admin.display(description="listeners")
    def size(self, group: ReferenceSet) -> int:
        return group.listeners.count()

    def obstacles_to_deleting(self, obj: ReferenceSet, request: HttpRequest) -> list[str]:
        return []  # its listeners go first

    def queue_deletion(self, obj: ReferenceSet) -> None:
        jobs.ask(Job.Task.REMOVE, obj.name)


class IdSearch(ReadOnlyAdmin):
    search_fields = ["pk"]
    search_help_text = "A whole id, such as TRAXLZU12903D05F94."

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        """Django would cast the key to text, and so pass its index by."""
        return queryset.filter(pk=wanted) if (wanted := search_term.strip()) else queryset, False


@admin.register(MsdId)
class MsdIdAdmin(IdSearch):
    list_display = ["id", "song"]
    list_select_related = ["song"]


class TrackArrayAdmin(IdSearch):
    list_select_related = ["track__song"]

    def song(self, row: Similars | Timbre) -> str:
        return str(row.track.song)


@admin.register(Timbre)
class TimbreAdmin(TrackArrayAdmin):
    list_display = fields = ("track", "song", "segments")

    def segments(self, timbre: Timbre) -> int:
        return len(timbre.frames)


@admin.register(Similars)
class SimilarsAdmin(TrackArrayAdmin):
    list_display = ["track", "song"]
    fields = ["track", "song", "similar_tracks"]

    def similar_tracks(self, similars: Similars) -> str:
        scores = similars.scores
        known = {row.id: row.song for row in MsdId.objects.filter(pk__in=scores).select_related("song")}
        return "\n".join(f"{score:.2f} {known.get(track, track)}" for track, score in scores.items())
