import os

from django.apps.registry import Apps
from django.db import migrations, models


def add_weather(apps: Apps, schema_editor: object) -> None:
    """It is called only for a listener who turns it on. An admin can move it, or delete it for good."""
    if address := os.environ.get("INITIAL_WEATHER_URL", "https://api.open-meteo.com").strip().rstrip("/"):
        apps.get_model("recommender", "OutsideService").objects.create(kind="weather", address=address)


def remove_weather(apps: Apps, schema_editor: object) -> None:
    apps.get_model("recommender", "OutsideService").objects.filter(kind="weather").delete()


class Migration(migrations.Migration):
    dependencies = [("recommender", "0008_evaluations")]

    operations = [
        migrations.AlterField(
            model_name="outsideservice",
            name="kind",
            field=models.CharField(
                choices=[
                    ("subsonic", "Music server"),
                    ("listenbrainz", "ListenBrainz"),
                    ("lastfm", "Last.fm"),
                    ("weather", "Weather"),
                ],
                max_length=16,
                unique=True,
                verbose_name="service",
            ),
        ),
        migrations.RunPython(add_weather, remove_weather),
    ]
