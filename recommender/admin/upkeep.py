from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from accounts.admin_lists import ReadOnlyAdmin, RecordAdmin
from recommender.models import Evaluation, HistoryVersion, Import, Job, StaleSong, TrainingRun, TrainingStep
from recommender.models.upkeep import Work
from recommender.services import jobs, uploads
from recommender.templatetags.admin_pages import format_report_counts

from .base import DeletionAsOne, QueuedDeletion
from .importing import import_page


class WorkAdmin(RecordAdmin):
    @admin.display(description="rows")
    def format_row_counts(self, work: Work) -> str:
        return format_report_counts(work.report)

    def outcome(self, work: Work) -> str:
        return render_to_string("admin/outcome.html", {"work": work})


@admin.register(Import)
class ImportAdmin(QueuedDeletion, WorkAdmin):
    list_display = ["name", "format", "owner", "started_at", "state", "stored", "format_row_counts"]
    fields = ["name", "format", "owner", "started_at", "state", "stored", "outcome"]
    list_select_related = ["owner"]
    search_fields = ["name", "owner__username"]
    goes_with_it = "those of its ratings, totals and plays that no other source saw"

    def queue_deletion(self, obj: Import) -> None:
        uploads.undo_later(obj)


@admin.register(Job)
class JobAdmin(DeletionAsOne, WorkAdmin):
    list_display = ["__str__", "started_at", "finished_at", "state", "format_row_counts"]
    fields = ["task", "name", "started_at", "finished_at", "state", "outcome"]
    list_filter = ["task"]
    goes_with_it = "whatever it has yet to do. What it has stored stays"

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("train/", guarded(require_POST(self.ask)), {"task": Job.Task.TRAIN}, name="train"),
            path("evaluate/", guarded(require_POST(self.ask)), {"task": Job.Task.EVALUATE}, name="evaluate"),
            path("import/", guarded(import_page), name="import-data"),
            *super().get_urls(),
        ]

    def ask(self, request: HttpRequest, task: Job.Task) -> HttpResponse:
        if not request.user.has_perm("recommender.add_job"):
            raise PermissionDenied
        jobs.ask(task)
        messages.success(request, f"{task.label} is in the queue.")
        return redirect("admin:index")

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Job]) -> None:
        jobs.cancel(queryset)


@admin.register(TrainingRun)
class TrainingRunAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "started_at", "finished_at", "state", "summary"]
    fields = ["started_at", "finished_at", "state", "summary", "error"]


@admin.register(TrainingStep)
class TrainingStepAdmin(ReadOnlyAdmin):
    list_display = fields = ("name", "run", "started_at", "finished_at", "attempts")
    list_select_related = ["run"]


@admin.register(Evaluation)
class EvaluationAdmin(RecordAdmin):
    list_display = ["__str__", "made_at"]
    fields = ["made_at", "results"]

    def results(self, evaluation: Evaluation) -> str:
        return render_to_string("admin/evaluation.html", {"tables": evaluation.tables})


@admin.register(HistoryVersion)
class HistoryVersionAdmin(ReadOnlyAdmin):
    list_display = ["user", "revision", "last_edit"]
    list_select_related = ["user"]


@admin.register(StaleSong)
class StaleSongAdmin(ReadOnlyAdmin):
    list_display = fields = ("user", "song_id", "revision", "marked_at")
    list_select_related = ["user"]
