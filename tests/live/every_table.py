"""A script that takes a list of steps on an instance, since starting a process for each would be slow.

A step is one of these functions or a command. They find the tables without any of the backup's code.
"""

import io
import json
import random
import sys
import uuid
from datetime import UTC, datetime
from hashlib import sha256

import django
from django.apps import apps
from django.core.exceptions import ObjectDoesNotExist
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction

AWKWARD = "\t\\N\n\"'%s ó🎵\\"
MODELS_OF_DJANGO = {"ContentType", "Permission"}  # which `migrate` fills
OF_THE_MOMENT = "recommender_process"  # a restore empties it


def models():
    stored = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    return [model for model in stored if model._meta.db_table != OF_THE_MOMENT]


def value(field):
    if field.is_relation:
        return field.related_model._base_manager.latest("pk") if field.null else add(field.related_model)
    text = random.randbytes(4).hex() + AWKWARD
    kind = field.get_internal_type()
    if "Integer" in kind:
        return random.randint(1, 5 if "Small" in kind else 2**62 if "Big" in kind else 2**30)
    return {
        "BinaryField": random.choice([b"", b"\0" + random.randbytes(99)]),
        "BooleanField": random.random() < 0.5,
        "CharField": text[: field.max_length],
        "DateTimeField": datetime(2020, 2, 29, 23, 59, 59, random.choice([0, 500_000, 123_456]), UTC),
        "FloatField": random.random() * 10.0 ** random.randint(-300, 300),
        "JSONField": {text: [1, 0.1, None, True]},
        "TextField": text,
        "UUIDField": uuid.uuid4(),
    }[kind]


def add(model):
    """Some of what may be null is, and it tries until the row meets the constraints."""
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    for _ in range(100):
        try:
            with transaction.atomic():
                row = {
                    field.name: value(field) for field in fields if not field.null or random.random() < 0.5
                }
                return model._base_manager.bulk_create([model(**row)])[0]
        except IntegrityError, ObjectDoesNotExist:
            continue
    raise AssertionError(f"no row fits {model}")


@transaction.atomic
def fill():
    for model in models() * 3:
        if model.__name__ not in MODELS_OF_DJANGO:
            add(model)
    runs = apps.get_model("recommender.TrainingRun").objects  # a restore keeps only the record of them
    runs.under_way().update(finished_at=datetime(2020, 3, 1, tzinfo=UTC))
    runs.withdraw()


def plain(value):
    return sha256(value).hexdigest() if isinstance(value, bytes | memoryview) else str(value)


def describe():
    rows = {
        model._meta.db_table: sorted(
            json.dumps(row, default=plain, sort_keys=True) for row in model._base_manager.values_list()
        )
        for model in models()
    }
    with connection.cursor() as cursor:
        rules = {
            table: sorted(
                json.dumps([rule[key] for key in ("columns", "unique", "foreign_key", "check", "index")])
                for rule in connection.introspection.get_constraints(cursor, table).values()
            )
            for table in connection.introspection.table_names()
        }
    assert rules.keys() - rows.keys() == {"django_migrations", OF_THE_MOMENT}
    return {"rows": rows, "rules": rules}


def next_song():
    """The id of a song that is deleted again."""
    song = add(apps.get_model("recommender.Song"))
    given = song.pk
    song.delete()
    return given


def erase_one():
    user = apps.get_model("accounts.User").objects.filter(reference_set=None).earliest("pk")
    user.delete()
    return user.username


def upload():
    """The name in the storage of a file that waits to be imported."""
    from recommender.services import jobs

    jobs.import_upload([SimpleUploadedFile("waiting ó.csv", b"artist,title\nA,B")])
    waiting = apps.get_model("recommender.Upload").objects.get(job__name="waiting ó.csv")
    return f"{waiting.folder}/waiting ó.csv"


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


def command(*args):
    try:
        call_command(*args, stdout=(said := io.StringIO()))
    except CommandError as error:
        return f"Refused: {error}"
    return said.getvalue()


if __name__ == "__main__":
    django.setup()
    steps = {step.__name__: step for step in (fill, describe, next_song, erase_one, upload, sql)}
    asked = [[step] if isinstance(step, str) else step for step in json.loads(sys.argv[1])]
    print(
        json.dumps([steps[name](*args) if name in steps else command(name, *args) for name, *args in asked])
    )
