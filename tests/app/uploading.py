import json

from django.core.files.uploadedfile import SimpleUploadedFile

from recommender import tasks
from recommender.models import Rating

JOGA = {"artist": "Björk", "title": "Jóga"}


def stars():
    return dict(Rating.objects.values_list("song__title", "stars"))


def send(api, *contents, name="export"):
    files = [SimpleUploadedFile(name, c if isinstance(c, bytes) else c.encode()) for c in contents]
    return api.post("/api/v1/imports/", {"file": files}, format="multipart")


def upload(api, *contents, name="export"):
    """The import, once a worker has done it."""
    reply = send(api, *contents, name=name)
    assert reply.status_code == 202, reply.content
    tasks.run_imports()
    return api.read(f"imports/{reply.json()['id']}")


def ban(api, *artists):
    """Uploads a Spotify library that bans them."""
    return upload(
        api, json.dumps({"bannedTracks": [], "bannedArtists": [{"name": name} for name in artists]})
    )


def counts(job):
    return job["report"]["stored"], job["report"]["duplicates"], job["report"]["skipped"]


def undo(api, job):
    assert api.delete(f"/api/v1/imports/{job['id']}/").json()["state"] == "undoing"
    tasks.run_imports()
    assert api.get(f"/api/v1/imports/{job['id']}/").status_code == 404
