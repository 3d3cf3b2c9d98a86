"""Records the listeners who have each existing song in their history or library. No song is deleted.

A song that nobody has stays shared: earlier schemas do not tell a deleted account's song from a song table's.
"""

import csv
import secrets
from collections.abc import Iterator
from importlib.resources import files
from itertools import batched
from typing import Any

from django.db import migrations

STARTER_IMPORT_NAME = "Starter catalogue (model-labelled tags)"
BATCH_SIZE = 5_000
USER_FIELDS = {
    "Listen": "user",
    "Rating": "user",
    "PlayTotal": "user",
    "FormerReport": "user",
    "LibraryTrack": "connection__user",
}


def attribute_songs(apps: Any, schema_editor: Any) -> None:
    contribution_model = apps.get_model("recommender", "SongContribution")
    for batch in batched(find_contributions(apps), BATCH_SIZE, strict=False):
        rows = [contribution_model(song_id=song_id, user_id=user_id) for song_id, user_id in batch]
        contribution_model.objects.bulk_create(rows, ignore_conflicts=True)
    if contribution_model.objects.exists():
        apps.get_model("recommender", "VisibilityVersion").objects.create(nonce=1 + secrets.randbelow(2**30))


def find_contributions(apps: Any) -> Iterator[tuple[int, int]]:
    """Yield (song id, user id)."""
    shared_ids = find_shared_song_ids(apps)
    for model_name, user_field in USER_FIELDS.items():
        rows = get_rows(apps, model_name).exclude(**{f"{user_field}__kind": "reference"})
        for song_id, user_id in rows.values_list("song", user_field).distinct().iterator(BATCH_SIZE):
            if song_id not in shared_ids:
                yield song_id, user_id


def find_shared_song_ids(apps: Any) -> set[int]:
    """Return the songs of data sets, Last.fm, the admin's form and the starter catalogue."""
    song_ids = read_ids(get_rows(apps, "MsdId"), "song") | read_ids(get_rows(apps, "SimilarSong"), "similar")
    song_ids |= read_ids(get_rows(apps, "Song").filter(spellings=None), "pk")  # added in the admin's form
    for model_name in ("Listen", "PlayTotal"):
        song_ids |= read_ids(get_rows(apps, model_name).filter(user__kind="reference"), "song")
    if get_rows(apps, "Import").filter(owner=None, name=STARTER_IMPORT_NAME).exists():
        song_ids |= find_starter_song_ids(apps)
    return song_ids


def find_starter_song_ids(apps: Any) -> set[int]:
    """Match by name, because no row links a song to the import that added it."""
    lines = files("recommender.demo").joinpath("catalogue.csv").read_text(encoding="utf-8").splitlines()
    names = {(row["artist"], row["title"]) for row in csv.DictReader(lines)}
    spellings = get_rows(apps, "SongSpelling").filter(title__in={title for _, title in names})
    return {row[0] for row in spellings.values_list("song", "artist", "title") if row[1:] in names}


def get_rows(apps: Any, model_name: str) -> Any:
    return apps.get_model("recommender", model_name).objects.order_by()


def read_ids(rows: Any, field_name: str) -> set[int]:
    return set(rows.values_list(field_name, flat=True).distinct().iterator(BATCH_SIZE))


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_devices_and_mail"),
        ("recommender", "0017_song_contributions"),
    ]

    operations = [migrations.RunPython(attribute_songs, migrations.RunPython.noop)]
