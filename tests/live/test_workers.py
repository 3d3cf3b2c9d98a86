"""`serve --workers 2`, on PostgreSQL and Redis."""

import json
import os
import re
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event

import pytest
import requests
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests import servers
from tests.fixtures import song
from tests.servers import Instance, eventually, listening

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not (servers.find("initdb") and servers.find("redis-server") and Path("/proc/self/smaps").exists()):
        pytest.skip("needs initdb, redis-server and Linux")
    with servers.postgres() as postgres, Instance(tmp_path_factory.mktemp("workers"), postgres) as site:
        rows = (f"listener{n % 9},Artist {n % 7},Song {n % 40},{1 + n % 5}" for n in range(200))
        (site.folder / "table.csv").write_text("\n".join(["user,artist,title,rating", *rows]))
        site.manage("import_data", "table.csv")
        site.postgres, site.key = postgres, site.token("listener0")
        site.headers = {"Authorization": f"Token {site.key}"}
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
        try:
            site.serve("--workers=2")
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        yield site


def web_processes(site):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_child = f"\nPPid:\t{site.server.pid}\n" in (folder / "status").read_text()
            if is_child and b"spawn_main" in (folder / "cmdline").read_bytes():
                found.append(int(folder.name))
    return found


def snapshots_in(pid):
    """By inode, the sizes that the kernel gives for each mapping of a snapshot."""
    smaps = Path(f"/proc/{pid}/smaps").read_text()
    return {
        inode: {name: int(size) for name, size in re.findall(r"(\w+): +(\d+) kB", sizes)}
        for inode, sizes in re.findall(r" (\d+) +/\S+/data/\S*snapshot.*\n((?:[A-Z]\w+:.*\n)+)", smaps)
    }


def shared_snapshot(site):
    """The inode of the one file that both processes have mapped, when it is so."""
    mapped = [list(snapshots_in(pid)) for pid in web_processes(site)]
    return len(mapped) == 2 and mapped[0] == mapped[1] and len(mapped[0]) == 1 and mapped[0][0]


def get(site, path):
    """On a new connection, so that either process may take it."""
    with requests.Session() as http:
        http.trust_env = False
        return http.get(site.url + path, headers=site.headers)


def socket(site):
    return connect(f"ws://127.0.0.1:{site.port}/ws/", additional_headers=site.headers, proxy=None)


@contextmanager
def every_list_is_served(site):
    ended = Event()

    def ask():
        stages = set()
        while not (stages and ended.wait(0.02)):
            stages.add(get(site, "/api/v1/recommendations/").json()["results"][0]["stage"])
        return stages

    with ThreadPoolExecutor(4) as clients:
        asking = [clients.submit(ask) for _ in range(4)]
        try:
            yield
        finally:
            ended.set()
    assert [client.result() for client in asking] == [{"blend"}] * 4


@contextmanager
def paused(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_they_share_one_snapshot_and_move_to_the_next_without_dropping_a_request(site):
    first = eventually(lambda: shared_snapshot(site), 180)
    assert site.sql("SELECT COUNT(*) FROM recommender_trainingrun") == [(1,)]
    with ExitStack() as opened:
        sockets = []
        for pid in web_processes(site):
            with paused(pid):  # so that each process holds one
                assert get(site, "/api/v1/me/").ok
                sockets.append(opened.enter_context(socket(site)))
        with every_list_is_served(site):
            site.api(site.key, "ratings", song("New") | {"stars": 5})
            for one in sockets:
                assert [json.loads(one.recv(120))["changed"] for _ in range(2)] == ["history", "training"]
            eventually(lambda: shared_snapshot(site) not in (first, False))
    for pid in web_processes(site):
        [sizes] = snapshots_in(pid).values()
        assert sizes["Anonymous"] == 0  # no page has been copied
        assert 0 < sizes["Pss"] < sizes["Rss"]  # and each pays only its part of them


def test_they_hold_more_sockets_than_the_limit_on_open_files_that_they_were_given(site):
    with ExitStack() as opened:
        for one in [opened.enter_context(socket(site)) for _ in range(600)][::100]:
            one.send("ping")
            assert json.loads(one.recv(30)) == {"pong": True}


def test_without_the_database_each_door_asks_to_try_again(site):
    site.postgres.stop()
    try:
        api, scrobbler, page = (
            get(site, path) for path in ("/api/v1/me/", "/1/validate-token", "/account/sign-up/")
        )
        with pytest.raises(InvalidStatus, match="503"), socket(site):
            pass
    finally:
        site.postgres.start()
    for reply in (api, scrobbler, page):
        assert (reply.status_code, reply.headers["Retry-After"]) == (503, "10")
    assert (api.json()["code"], scrobbler.json()["code"]) == ("unavailable", 503)
    assert "Back in a moment" in page.text


def test_more_processes_than_postgresql_has_connections_for_are_refused(site):
    assert "Raise its max_connections" in site.manage("serve", "--workers=6").stderr


def test_a_killed_process_is_replaced_and_none_outlives_serve(site):
    killed, _ = web_processes(site)
    os.kill(killed, signal.SIGKILL)
    with every_list_is_served(site):
        eventually(lambda: killed not in web_processes(site) and shared_snapshot(site), 120)
    site.server.kill()
    eventually(lambda: not listening(site.port))
