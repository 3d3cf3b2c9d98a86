"""Store a simulated household. It runs in a checkout of 87239f2: see `generate.py`."""

import io
import json
import sys
from pathlib import Path

import django

django.setup()

from accounts.models import User  # noqa: E402
from recommender import sealing  # noqa: E402
from recommender.models import Connection, OutsideService  # noqa: E402
from recommender.services import imports  # noqa: E402
from tests.fixtures import PASSWORD, Api, song  # noqa: E402

SERVER_URL = "http://127.0.0.1:4533"  # never called
TABLE = b"""artist,title,rating,timestamp,plays,tags
Bj\xc3\xb6rk,J\xc3\xb3ga,5,2024-01-05T10:00:00Z,,trip hop
Portishead,Roads,,2024-01-06T10:00:00Z,,
Portishead,Sour Times,,,12,
"""

first, second = (
    Api(User.objects.create_user(name, password=PASSWORD, time_zone="Europe/Oslo"))
    for name in ("first", "second")
)
for api in (first, second):
    api.defaults["HTTP_HOST"] = "127.0.0.1"
imports.import_file(io.BytesIO(TABLE), name="table.csv", owner=first.user)
imports.import_file(
    io.BytesIO(b"artist,title,year\nNina Simone,Sinnerman,1965"), name="songs.csv", owner=None
)
first.rate("Loud", 5, activity="exercising")
first.rate("Loud", 2, activity="sleeping")
first.listen("Loud", "2024-02-01T18:00:00+01:00", context={"mood": "happy"}, played_seconds=200)
first.listen("Skipped", "2024-02-01T18:05:00+01:00", played_seconds=4)
first.listen("Deleted", "2024-03-01T10:00:00Z")
first.delete(f"/api/v1/listens/{first.read('listens')['results'][0]['id']}/")
first.send("blocks", {"song": first.send("songs", song("Blocked"))["id"]})
first.send("mixes", {"name": "Gym", "context": {"activity": "exercising"}, "size": 3})
second.send("friends", {"code": first.send("friends/invitations", {})["code"]})
second.send("me/privacy", {"private": True})
second.listen("Private", "2024-04-01T10:00:00Z")
service = OutsideService.objects.create(kind="subsonic", address=SERVER_URL)
secret = sealing.seal("music server password", SERVER_URL)
Connection.objects.create(user=first.user, service=service, address=SERVER_URL, username="me", secret=secret)

paths = ["ratings", "listens", "blocks", "mixes", "friends", "stats", "me/privacy"]
responses = {
    api._credentials["HTTP_AUTHORIZATION"]: {path: api.read(path) for path in paths}
    for api in (first, second)
}
Path(sys.argv[1]).write_text(json.dumps(responses, ensure_ascii=False, separators=(",", ":")) + "\n")
