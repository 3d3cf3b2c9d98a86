from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_devices_and_mail"),
    ]

    operations = [
        migrations.CreateModel(
            name="IdempotencyRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "request_digest",
                    models.CharField(
                        blank=True,
                        help_text="Null after a later request in the scope.",
                        max_length=64,
                        null=True,
                        unique=True,
                    ),
                ),
                ("scope_digest", models.CharField(db_index=True, max_length=64)),
                (
                    "encrypted_response",
                    models.TextField(blank=True, help_text="Empty while the request runs."),
                ),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
    ]
