import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recommender", "0006_search"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="FormerReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.CharField(max_length=32)),
                ("started_at", models.DateTimeField()),
                ("skipped", models.BooleanField()),
                ("played_seconds", models.PositiveIntegerField(null=True)),
                ("lasted_seconds", models.PositiveIntegerField(null=True)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="listen",
            name="listens_by_time",
        ),
        migrations.AddIndex(
            model_name="listen",
            index=models.Index(
                fields=["user", "started_at", "id", "song", "skipped"], name="listens_by_time"
            ),
        ),
        migrations.AddField(
            model_name="formerreport",
            name="listen",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="former_reports",
                to="recommender.listen",
            ),
        ),
        migrations.AddField(
            model_name="formerreport",
            name="song",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="recommender.song"),
        ),
        migrations.AddField(
            model_name="formerreport",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                to=settings.AUTH_USER_MODEL,
                verbose_name="listener",
            ),
        ),
        migrations.AddIndex(
            model_name="formerreport",
            index=models.Index(fields=["user", "started_at"], name="former_reports_by_time"),
        ),
    ]
