import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recommender", "0014_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="block",
            name="also_in",
            field=models.ManyToManyField(editable=False, related_name="+", to="recommender.import"),
        ),
        migrations.CreateModel(
            name="ArtistAlias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=32, unique=True)),
                ("former_name", models.CharField(max_length=500)),
                (
                    "artist",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="recommender.artist",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "artist aliases",
            },
        ),
    ]
