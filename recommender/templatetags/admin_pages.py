"""The admin's front page and menu."""

from typing import Any

from django import template
from django.conf import settings
from django.urls import reverse

from recommender.models import Import, Job, TrainingRun
from recommender.selectors import evaluations, overview, status
from recommender.services import training

register = template.Library()
register.filter(evaluations.spelled)

SECTIONS = {
    "People": ["User", "Link", "SignUpPolicy", "Token", "Group"],
    "Catalogue": ["Song", "Artist", "Tag", "SongTag", "ArtistTag"],
    "Listening": ["Listen", "Rating", "PlayTotal", "Block", "Mix"],
    "Upkeep": ["Job", "TrainingRun", "Evaluation", "Import", "ReferenceSet"],
    "Outside": ["OutsideService", "Connection", "RelayedListen", "LastfmLookup"],
}


@register.filter
def gist(error: str) -> str:
    """Of a traceback, its last line."""
    return error.strip().rpartition("\n")[2]


@register.filter
def format_report_counts(report: dict[str, Any]) -> str:
    """Return the row counts of an import's report in words, or "" if it read no row."""
    if not report.get("read"):
        return ""
    stored, duplicates = f"{report['stored']:,} stored", f"{report['duplicates']:,} already here"
    skipped_count = sum(report["skipped"].values())
    counts = (
        f"{stored}, {duplicates} and {skipped_count:,} skipped"
        if skipped_count
        else f"{stored} and {duplicates}"
    )
    return f"{counts}, of {report['read']:,} read"


@register.filter
def seconds_taken(run: TrainingRun) -> float:
    return ((run.finished_at or run.started_at) - run.started_at).total_seconds()


@register.filter
def page(row: Job | Import) -> str:
    return reverse(f"admin:recommender_{row._meta.model_name}_change", args=[row.pk])


@register.inclusion_tag("admin/menu.html", takes_context=True)
def admin_menu(context: template.Context, apps: list[dict[str, Any]], whole: bool = False) -> dict[str, Any]:
    """Models that no section names are listed apart, and only in the `whole` menu."""
    models = {model["object_name"]: model for app in apps for model in app["models"] if model["admin_url"]}
    sections = [
        (title, [models.pop(name) for name in names if name in models]) for title, names in SECTIONS.items()
    ]
    return {
        "sections": [(title, listed) for title, listed in sections if listed],
        "others": list(models.values()) if whole else [],
        "path": context["request"].path,
    }


@register.inclusion_tag("admin/status.html", takes_context=True)
def admin_status(context: template.Context) -> dict[str, Any]:
    work = overview.read()  # first: if nothing is under way, the page is not fetched again
    now = status.read()
    return {
        "status": now,
        "is_behind": now.is_trained and training.is_outdated(),
        "is_healthy": now.overall == "ok" and not work.failing_services,
        "failing_services": work.failing_services,
        **work._asdict(),
        "auto_train": settings.AUTO_TRAIN,
        "has_redis": bool(settings.REDIS_URL),
        "perms": context["perms"],
        "user": context["user"],
    }
