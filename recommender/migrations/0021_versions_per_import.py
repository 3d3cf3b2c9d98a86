"""Turns each `also_in` link of a rating or total into a version, and derives `Import.untracked_counts`."""

from itertools import batched
from typing import Any

from django.db import migrations

BATCH_SIZE = 2_000
SUPERSEDED_RATING = "a newer rating of the song counts"
VERSIONED_MODELS = {
    "Rating": ("FormerRating", ("stars", "rated_at", "utc_offset", "source", "spelling_id")),
    "PlayTotal": ("FormerTotal", ("plays", "last_played_at", "source", "spelling_id")),
}
LINKED_MODELS = ("ListenReport", "Rating", "FormerRating", "PlayTotal", "FormerTotal", "Block")


def convert_links_to_versions(apps: Any, schema_editor: Any) -> None:
    for model_name, (former_name, fields) in VERSIONED_MODELS.items():
        former_model, fact = apps.get_model("recommender", former_name), model_name.lower()
        links = apps.get_model("recommender", model_name).also_in.through.objects
        rows = links.values_list(fact, "import", f"{fact}__origin", *(f"{fact}__{name}" for name in fields))
        for batch in batched(rows.iterator(BATCH_SIZE), BATCH_SIZE, strict=False):
            former_model.objects.bulk_create(
                former_model(current_id=pk, origin_id=origin_id, **dict(zip(fields, values, strict=True)))
                for pk, origin_id, winner_origin_id, *values in batch
                if origin_id != winner_origin_id
            )


def derive_untracked_counts(apps: Any, schema_editor: Any) -> None:
    block_links = apps.get_model("recommender", "Block").also_in.through.objects
    for origin in apps.get_model("recommender", "Import").objects.exclude(owner=None):
        linked_count = block_links.filter(import_id=origin.pk).exclude(block__origin=origin).count() + sum(
            apps.get_model("recommender", name).objects.filter(origin=origin).count()
            for name in LINKED_MODELS
        )
        report = origin.report
        unlinked_count = max(0, report.get("stored", 0) + report.get("duplicates", 0) - linked_count)
        stored_count = min(unlinked_count, max(0, origin.stored - linked_count))
        origin.untracked_counts = {
            "stored": stored_count,
            "duplicates": unlinked_count - stored_count,
            "skipped": {SUPERSEDED_RATING: report.get("skipped", {}).get(SUPERSEDED_RATING, 0)},
        }
        origin.save(update_fields=["untracked_counts"])


def check_constraints(apps: Any, schema_editor: Any) -> None:
    """PostgreSQL alters no table while deferred constraint checks are pending."""
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("recommender", "0020_scrobble_state"),
    ]

    operations = [
        migrations.RunPython(convert_links_to_versions, migrations.RunPython.noop),
        migrations.RunPython(derive_untracked_counts, migrations.RunPython.noop),
        migrations.RunPython(check_constraints, migrations.RunPython.noop),
        migrations.RemoveField(model_name="playtotal", name="also_in"),
        migrations.RemoveField(model_name="rating", name="also_in"),
    ]
