from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def record_waiting_uploads(apps: Any, schema_editor: Any) -> None:
    """Their folders were named after the import or job."""
    uploads = apps.get_model("recommender.Upload").objects
    for origin in apps.get_model("recommender.Import").objects.filter(task="import"):
        uploads.create(name=str(origin.pk), origin=origin)
    for job in apps.get_model("recommender.Job").objects.filter(is_upload=True, finished_at=None):
        uploads.create(name=f"job-{job.pk}", job=job)


class Migration(migrations.Migration):
    dependencies = [
        ("recommender", "0012_training_steps"),
    ]

    operations = [
        migrations.CreateModel(
            name="Process",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("machine", models.CharField(max_length=255)),
                ("roles", models.JSONField(default=list)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("heard_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("key", models.CharField(help_text="A digest of its secret key.", max_length=64)),
                (
                    "storage",
                    models.CharField(
                        blank=True, help_text="The mark that it last found there.", max_length=64
                    ),
                ),
                ("is_storage_down", models.BooleanField(default=False)),
                ("is_disk_full", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name_plural": "processes",
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("name", models.CharField(max_length=32, primary_key=True, serialize=False)),
                (
                    "arriving_since",
                    models.DateTimeField(blank=True, help_text="Until it is whole, and queued.", null=True),
                ),
                (
                    "job",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="recommender.job",
                    ),
                ),
                (
                    "origin",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="recommender.import",
                    ),
                ),
            ],
        ),
        migrations.RunPython(record_waiting_uploads, migrations.RunPython.noop),
    ]
