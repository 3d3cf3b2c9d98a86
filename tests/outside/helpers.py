from datetime import timedelta

from django.db.models import F

from recommender.models import Connection, Mix, OutsideService
from recommender.services import connections, outside
from tests.outside.stand_ins import SECRET


def set_up(kind, stand_in, key=""):
    connections.save_service(OutsideService(kind=kind, address=stand_in.address), key=key)


def connect(api, kind, secret=SECRET, username="me"):
    body = {"username": username, "password": secret} if kind == "subsonic" else {"token": secret}
    reply = api.put(f"/api/v1/connections/{kind}/", body)
    assert reply.status_code == 200, reply.content
    outside.tend()
    return api.read(f"connections/{kind}")


def sync(api, kind="subsonic"):
    assert api.post(f"/api/v1/connections/{kind}/sync/").status_code == 202
    outside.tend()
    return api.read(f"connections/{kind}")


def later(**time):
    """Let the workers find that this much time has passed."""
    due = (OutsideService, "retry_at"), (Connection, "retry_at"), (Connection, "sync_at"), (Mix, "refresh_at")
    for model, field in due:
        model.objects.update(**{field: F(field) - timedelta(**time)})
    outside.tend()


def listen(title, at=1_700_000_000, **extras):
    names = {"artist_name": f"Artist of {title}", "track_name": title}
    return {"listened_at": at, "track_metadata": names | {"additional_info": extras}}


def scrobble(api, *listens, kind="import"):
    return api.post("/1/submit-listens", {"listen_type": kind, "payload": listens})
