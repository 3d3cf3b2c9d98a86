"""The admin's overview reports a failing outside service."""

import uuid
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from recommender import heartbeats
from recommender.models import OutsideService, Process
from recommender.services import outside, training
from tests.outside.helpers import connect, later, sync


@pytest.fixture
def get_overview(subsonic, owner, admin_client, settings, tmp_path):
    """Return a function that renders the overview of an instance whose own processes are healthy."""
    settings.DATA_DIR = tmp_path
    connect(owner, "subsonic")
    training.train()
    roles = [heartbeats.WEB, heartbeats.BEAT, *map(heartbeats.worker_of, settings.CELERY_TASK_QUEUES)]
    Process.objects.create(id=uuid.uuid4(), machine="test", roles=roles, key="ours", storage="ours")

    def render():
        Process.objects.update(heard_at=timezone.now())
        return admin_client.get("/admin/").text

    return render


def test_the_overview_needs_attention_while_the_music_server_is_down(subsonic, owner, get_overview, client):
    assert "All is running" in get_overview()
    subsonic.fault = lambda request: None
    sync(owner)
    html = get_overview()
    assert ("All is running" in html, "Music server: failing" in html) == (False, True)
    assert client.get("/health/").json()["status"] == "ok"
    subsonic.fault = None
    later(minutes=1)
    assert "All is running" in get_overview()


def test_an_idle_music_server_is_pinged_between_syncs(subsonic, owner, outsider, get_overview):
    connect(outsider, "subsonic")
    request_count = len(subsonic.requests)
    outside.tend()
    OutsideService.objects.update(worked_at=F("worked_at") - timedelta(minutes=6))
    outside.tend()
    assert [request.path for request in subsonic.requests[request_count:]] == ["/rest/ping.view"]
    subsonic.fault = lambda request: None
    OutsideService.objects.update(worked_at=F("worked_at") - timedelta(minutes=6))
    outside.tend()
    assert "All is running" not in get_overview()
    subsonic.fault = None
    later(minutes=1)
    assert "All is running" in get_overview()
    assert [api.read("connections/subsonic")["outage"] for api in (owner, outsider)] == ["", ""]
