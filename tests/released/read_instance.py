"""Print, as JSON, what the configured instance holds of the household in `format_1/`."""

import json
import sys
from pathlib import Path

import django

django.setup()

from django.contrib.auth import authenticate  # noqa: E402
from rest_framework.test import APIClient  # noqa: E402

from recommender import sealing  # noqa: E402
from recommender.models import Connection  # noqa: E402
from tests.fixtures import PASSWORD, song  # noqa: E402

recorded = json.loads(Path(sys.argv[1]).read_text())
clients = {header: APIClient(HTTP_HOST="127.0.0.1", HTTP_AUTHORIZATION=header) for header in recorded}
first, second = clients.values()
connection = Connection.objects.get()


def list_titles(client, path):
    return sorted(entry.get("song", entry)["title"] for entry in client.get(path).json()["results"])


result = {
    "responses": {
        header: {path: clients[header].get(f"/api/v1/{path}/").json() for path in paths}
        for header, paths in recorded.items()
    },
    "visible_titles": [list_titles(client, "/api/v1/songs/") for client in (first, second)],
    "familiar_titles": list_titles(second, "/api/v1/recommendations/?mode=familiar"),
    "credential": sealing.unseal(connection.secret, connection.address),
    "password_matches": bool(authenticate(username="first", password=PASSWORD)),
    "resent": first.post(
        "/api/v1/listens/", song("Deleted") | {"listened_at": "2024-03-01T10:00:00Z"}
    ).json(),
}
print(json.dumps(result))
