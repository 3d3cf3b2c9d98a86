"""The page of a listener's imports. The files themselves go to the API."""

from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts.access import listener_of
from recommender.importers.exports.kinds import NAMES
from recommender.models import Import
from recommender.services import import_counts, uploads
from recommender.services.history import Counts

from .replies import changed

ON_A_PAGE = 20


@never_cache
@require_safe
@login_required
def page(request: HttpRequest) -> HttpResponse:
    own = listener_of(request).import_set.order_by("-started_at", "-pk")
    shown = Paginator(own, ON_A_PAGE).get_page(request.GET.get("page"))
    counts = import_counts.get_current_counts(shown)
    context = {
        "page": shown,
        "imports": [
            (
                origin,
                NAMES.get(origin.format, origin.format),
                counts[origin.pk],
                _skipped(origin, counts[origin.pk]),
            )
            for origin in shown
        ],
        "is_busy": any(origin.task for origin in shown),
        "most_bytes": uploads.MAX_BYTES,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "most_rows": uploads.MAX_ROWS,
        "limits": uploads.LIMITS,
    }
    return render(
        request, "imports/list.html" if "HX-Request" in request.headers else "imports/page.html", context
    )


def _skipped(origin: Import, counts: Counts) -> list[tuple[str, int, list[Any]]]:
    """Each reason with its count and examples, the commonest first. A changed count outdates the examples."""
    unchanged = {
        reason for reason, n in origin.report.get("skipped", {}).items() if n == counts.skipped[reason]
    }
    examples = [row for row in origin.report.get("examples", []) if row["reason"] in unchanged]
    return [
        (reason, count, [row for row in examples if row["reason"] == reason])
        for reason, count in counts.skipped.most_common()
    ]


@require_POST
@login_required
def undo(request: HttpRequest, import_id: int) -> HttpResponse:
    try:
        uploads.undo_later(get_object_or_404(listener_of(request).import_set, pk=import_id))
    except uploads.BusyError as error:
        return HttpResponse(str(error), status=409, content_type="text/plain; charset=utf-8")
    return changed()
