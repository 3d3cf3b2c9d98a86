import io
import os
from pathlib import Path

import pytest
from rest_framework.test import APIClient

from accounts import services as accounts
from accounts.models import User
from recommender import stored_files, tasks, training_files
from recommender.services import imports, training
from tests.servers import ROOT, Instance

PASSWORD = "long enough 4 anyone"


class Api(APIClient):
    """A client signed in by token, with the calls that most tests make."""

    def __init__(self, user):
        super().__init__()
        self.user = user
        self.credentials(HTTP_AUTHORIZATION=f"Token {accounts.issue_token(user=user, name='test')[1]}")

    def read(self, path, **query):
        reply = self.get(f"/api/v1/{path}/", query)
        assert reply.status_code == 200, reply.content
        return reply.json()

    def send(self, path, body):
        reply = self.post(f"/api/v1/{path}/", body)
        assert reply.status_code in (200, 201), reply.content
        return reply.json()

    def rate(self, title, stars, **context):
        return self.send("ratings", song(title) | {"stars": stars, "context": context})

    def listen(self, title, at, **more):
        return self.send("listens", song(title) | {"listened_at": at} | more)

    def titles(self, **query):
        return [entry["song"]["title"] for entry in self.read("recommendations", **query)["results"]]


def song(title):
    return {"artist": f"Artist of {title}", "title": title}


def stored_uploads():
    return stored_files.names_in("uploads")


def import_table(text, owner=None):
    """The counts from importing these lines."""
    content = "\n".join(line.strip() for line in text.strip().splitlines()).encode()
    return imports.import_file(io.BytesIO(content), name="table.csv", owner=owner).counts.as_dict()


def catch_up():
    """What beat and a worker would do about training."""
    tasks.train_if_due()
    while training.take_step():
        pass


def snapshot_files():
    return sorted(path.name for path in training_files.path_of("").glob("*/*"))


@pytest.fixture(autouse=True)
def _own_storage_and_quick_passwords(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def listener(db):
    def make(name, **fields):
        user = User.objects.filter(username=name).first()
        return Api(user or User.objects.create_user(name, password=PASSWORD, **fields))

    return make


@pytest.fixture
def owner(listener):
    return listener("owner")


@pytest.fixture
def outsider(listener):
    return listener("outsider")


@pytest.fixture
def instance(request, tmp_path):
    with Instance(tmp_path, request.config.postgres) as instance:
        yield instance


@pytest.fixture
def public_data():
    folder = Path(os.environ.get("MUSICREC_TEST_DATA") or ROOT.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("needs the public data sets: set MUSICREC_TEST_DATA to their folder")
    return folder
