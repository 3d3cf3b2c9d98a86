"""Parts fail under real processes: those of compose.yaml, run without containers, and `serve` on its own."""

import json
import os
import resource
import time

import pytest
from redis import Redis
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests import servers
from tests.live.compose import Site, minutes
from tests.servers import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def production(tmp_path_factory):
    if not (servers.find("initdb") and servers.find("redis-server")):
        pytest.skip("needs initdb and redis-server")
    with servers.postgres() as postgres, Site(tmp_path_factory.mktemp("production"), postgres) as site:
        yield site.open()


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("embedded")) as site:
        yield site.open()


@pytest.fixture(params=["embedded", "production"])
def site(request):
    return request.getfixturevalue(request.param)


def test_a_snapshot_cut_short_while_it_is_mapped(site):
    site.is_trained()
    site.shift("trainingrun", "started_at finished_at", 1_000_000)  # none is due, so the fallback is seen
    [(name,)] = site.sql("SELECT snapshot FROM recommender_trainingrun WHERE snapshot <> ''")
    os.truncate(site.folder / "data" / "snapshots" / name, 0)
    site.tells(snapshot="missing")
    site.shift("trainingrun", "started_at finished_at", -1_000_000)
    site.is_trained()


def test_a_restore_refuses_to_run_beside_the_site(embedded):
    assert embedded.manage("backup", "backup.zip").returncode == 0
    assert "running on this data folder" in embedded.manage("restore", "backup.zip", "--replace").stderr


def test_the_web_process_is_killed(production):
    with production.under_writes():
        production.kill("web")
        production.start("web")
    assert production.is_healthy()
    production.tells()


def test_the_only_process_is_killed_as_it_imports(embedded):
    with embedded.under_writes(), embedded.during_an_import(lambda: embedded.kill("web")):
        embedded.start("web")
    embedded.presume_dead()
    embedded.is_trained()


def test_redis_goes_and_comes_back(production):
    site = production

    def socket():
        return connect(f"ws://127.0.0.1:{site.port}/ws/", additional_headers=site.headers, proxy=None)

    with socket() as early, site.under_writes() as answers:
        site.redis.stop()
        with pytest.raises(ConnectionClosed, match="1013"):  # Redis forgets who listens
            eventually(lambda: not early.recv(30))
    assert all(answers.values())
    site.tells(broker="down")
    assert site.play(next(minutes))
    site.redis.start()
    site.is_trained()
    with socket() as late:
        site.api(site.key, "context", {"mood": "sad"})
        eventually(lambda: json.loads(late.recv(30)) == {"changed": "context"})


def test_a_queue_that_nobody_serves_does_not_fill_redis(production):
    production.kill("worker")
    with Redis.from_url(production.redis.url) as redis:
        eventually(lambda: redis.llen("outside"))
        redis.rpush("outside", *[redis.lindex("outside", 0)] * 5_000)
        eventually(lambda: redis.llen("outside") < 1_010)
    production.start("worker")
    production.is_trained()


def test_a_worker_is_killed_as_it_both_trains_and_imports(production):
    site = production
    site.is_trained()

    def kill_it_in_training():
        eventually(lambda: site.sql("SELECT 1 FROM recommender_trainingstep WHERE finished_at IS NULL"))
        site.kill("worker")

    with site.connected() as holder:
        holder.execute("LOCK TABLE recommender_similarsong")  # which holds training still
        with site.during_an_import(kill_it_in_training):
            holder.rollback()
            site.presume_dead()
            site.tells(worker="silent", training="cut off")
            site.start("worker")
    site.is_trained()


def test_postgresql_crashes_and_comes_back(production):
    site = production
    with site.under_writes(), site.during_an_import(site.postgres.stop):
        try:
            assert (site.health().status_code, site.is_healthy()) == (503, False)
        finally:
            site.postgres.start()
        assert all(site.serves_a_list() for _ in range(20))  # at once, on every thread
    site.presume_dead()
    site.is_trained()


def test_an_import_outlives_the_loss_of_its_connection(production):
    others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with production.during_an_import(
        lambda: production.sql(f"SELECT pg_terminate_backend(pid) FROM {others}")
    ):
        assert all(production.serves_a_list() for _ in range(20))


def test_postgresqls_disk_is_full(production):
    """A limit of nothing on its temporary files stands in for it."""

    def set_limit(size):
        with production.connected() as database:
            database.autocommit = True
            database.execute(f"ALTER SYSTEM SET temp_file_limit = {size}")
            database.execute("SELECT pg_reload_conf()")

    production.is_trained()
    set_limit(0)
    try:
        production.tells(database="full")
    finally:
        set_limit(-1)
    production.tells()


def test_the_disk_is_full(embedded):
    """A limit of nothing on the size of the server's files stands in for it, and needs no root."""
    site, unlimited = embedded, resource.RLIM_INFINITY

    def leave_room(size):
        resource.prlimit(site.processes["web"].pid, resource.RLIMIT_FSIZE, (size, unlimited))

    with site.under_writes(), site.during_an_import(lambda: leave_room(0)):
        assert not site.play(next(minutes))
        site.tells(disk="full")
        time.sleep(3)  # for the import to reach its next write, of which a full disk lets it leave no trace
        leave_room(unlimited)
    site.presume_dead()
    site.is_trained()
    assert site.sql("PRAGMA integrity_check") == [("ok",)]
