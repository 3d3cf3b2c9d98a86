import uuid
from typing import Any

from django.db import migrations, models

from recommender.search_index import COLUMNS, Segment

SONGS_A_SEGMENT = 100_000


def index_songs(apps: Any, schema_editor: Any) -> None:
    songs = apps.get_model("recommender", "Song").objects.order_by("id").values_list(*COLUMNS)
    last = 0
    while batch := list(songs.filter(id__gt=last)[:SONGS_A_SEGMENT]):
        apps.get_model("recommender", "SearchSegment").objects.create(**Segment.of(batch).as_row())
        last = batch[-1][0]


class Migration(migrations.Migration):
    dependencies = [("recommender", "0005_blocks")]

    operations = [
        # Blank first, so that the column can be put back on a table that has rows.
        migrations.AlterField("song", "search_text", models.TextField(blank=True, editable=False)),
        migrations.RemoveField("song", "search_text"),
        migrations.CreateModel(
            name="SearchSegment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("size", models.PositiveIntegerField(help_text="Songs.")),
                ("first_song", models.IntegerField()),
                ("last_song", models.IntegerField()),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.RunPython(index_songs, migrations.RunPython.noop),
    ]
