import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("recommender", "0007_listening")]

    operations = [
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("tables", models.JSONField(help_text="As `evaluate --json` prints them.")),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("report", models.JSONField(blank=True, default=dict, help_text="Of the last complete run.")),
                ("error", models.TextField(blank=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "alive_at",
                    models.DateTimeField(
                        blank=True, help_text="When its worker last made progress.", null=True
                    ),
                ),
                ("step", models.CharField(blank=True, max_length=255)),
                ("progress", models.FloatField(default=0)),
                (
                    "task",
                    models.CharField(
                        choices=[
                            ("train", "Training"),
                            ("evaluate", "Evaluation"),
                            ("import", "Import"),
                            ("remove", "Removal"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        blank=True, help_text="The data set to import or remove.", max_length=255
                    ),
                ),
                (
                    "is_upload",
                    models.BooleanField(default=False, help_text="Otherwise its files are on the server."),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="alive_at",
            field=models.DateTimeField(blank=True, help_text="Its last sign of life.", null=True),
        ),
    ]
