"""Takes an import back, in short transactions. If it is interrupted, running it again finishes it."""

from functools import partial

from django.db.models import Exists, OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce

from recommender import announcements, bulk
from recommender.models import ContextStatement, Import, Listen, ListenReport
from recommender.models.listening import Timed

from . import blocks, history, replacing, restored_mixes
from .reports import Progress, unseen


def undo(origin: Import, progress: Progress = unseen) -> None:
    """Remove what no other source also saw, and the import's version of each rating and total."""
    show = partial(progress, "Undoing")
    for model, former in replacing.FORMERS.items():
        outranked_ids = former.objects.filter(origin=origin).values("current")
        remove = partial(replacing.remove_versions, model, lambda version: version.origin == origin.pk)
        history.change(model.objects.filter(Q(origin=origin) | Q(pk__in=outranked_ids)), remove, show)
    history.change(Listen.objects.filter(reports__origin=origin), partial(_take_back_plays, origin), show)
    blocks.lift_imported(origin)
    restored_mixes.remove_restored_mixes(origin)
    _remove_statements(origin)
    origin.delete()


def _remove_statements(origin: Import) -> None:
    """Delete the restored context statements that no other import contains."""
    links = ContextStatement.imports.through.objects.filter(contextstatement=OuterRef("pk"))
    exclusive = origin.statements.exclude(Exists(links.exclude(import_id=origin.pk)))
    statement_ids = list(exclusive.values_list("pk", flat=True))
    for batch in history.giving_way(bulk.batches(statement_ids, history.BATCH)):
        ContextStatement.objects.filter(pk__in=bulk.among(batch)).delete()
    if statement_ids and origin.owner_id:
        announcements.context_changed(origin.owner_id)


def _take_back_plays(origin: Import, ids: list[int]) -> None:
    # Not narrowed by import: a database may then read all of the import's reports for every batch.
    reports = ListenReport.objects.filter(listen__in=bulk.among(ids))
    ours = [
        row[1:] for row in reports.values_list("origin", "pk", "listen", "context") if row[0] == origin.pk
    ]
    ListenReport.objects.filter(pk__in=bulk.among([pk for pk, _, _ in ours])).delete()
    others = ListenReport.objects.filter(listen=OuterRef("pk"))
    Listen.objects.filter(pk__in=bulk.among(ids)).exclude(Exists(others)).only("pk").delete()
    # A play that stays must keep nothing that only this import said.
    first = others.order_by("pk")
    Listen.objects.filter(pk__in=bulk.among(ids)).update(
        **{field.name: Subquery(first.values(field.name)[:1]) for field in Timed._meta.fields}
    )
    stated = first.exclude(context="").values("context")[:1]
    staying = Listen.objects.filter(pk__in=bulk.among([listen for _, listen, context in ours if context]))
    staying.update(context=Coalesce(Subquery(stated), Value("")))
