import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recommender", "0018_attribute_existing_songs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="block",
            name="previous_until",
            field=models.DateTimeField(
                editable=False,
                help_text="Of the “not now” that this replaced, which an undo restores.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="contextstatement",
            name="imports",
            field=models.ManyToManyField(editable=False, related_name="statements", to="recommender.import"),
        ),
        migrations.AddField(
            model_name="import",
            name="untracked_counts",
            field=models.JSONField(
                default=dict,
                help_text="By outcome: rows that left no row linked to the import, such as songs.",
            ),
        ),
        migrations.AlterField(
            model_name="retraction",
            name="made_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.CreateModel(
            name="DeletedReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("deleted_listen_id", models.BigIntegerField(help_text="Groups the reports of one play.")),
                (
                    "song_digest",
                    models.CharField(help_text="A keyed hash of the user id and song key.", max_length=40),
                ),
                ("source", models.CharField(max_length=32)),
                ("started_at", models.DateTimeField()),
                ("skipped", models.BooleanField()),
                ("played_seconds", models.PositiveIntegerField(null=True)),
                ("lasted_seconds", models.PositiveIntegerField(null=True)),
                ("deleted_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="listener",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["user", "started_at"], name="deleted_reports_by_time")],
            },
        ),
        migrations.CreateModel(
            name="RestoredMix",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "definition",
                    models.JSONField(help_text="The mix's settings in this import, by field name."),
                ),
                (
                    "mix",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="restorations",
                        to="recommender.mix",
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="recommender.import",
                        verbose_name="import",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("mix", "origin"), name="one_restoration_per_import")
                ],
            },
        ),
    ]
