"""The commands of compose.yaml as plain processes, and what the tests of faults do to them."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event

import requests
import yaml

from tests.fixtures import song
from tests.servers import ROOT, Instance, eventually, free_port, listening

SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
PLAYS = 16_000  # in an import: four of its batches
ADMIN = """
from django.test import Client
from accounts import models, services
admin, client = models.User.objects.create_superuser("admin"), Client()
client.force_login(admin)
print(services.issue_token(user=admin, name="test")[1], client.cookies["musicrec"].value)
"""
minutes = count(25_000_000, 5)


class Site(Instance):
    def __init__(self, folder, postgres=None, **env):
        shared = {name: value for name, value in SERVICES["web"]["environment"].items() if value is None}
        super().__init__(folder, postgres, **dict.fromkeys(shared, "") | env)
        self.postgres, self.port, self.processes = postgres, free_port(), {}
        self.url = f"http://127.0.0.1:{self.port}"

    def open(self):
        for service in ("worker", "beat", "web") if self.postgres else ("web",):
            self.start(service)
        self.key, self.session = self.manage("shell", "--no-imports", "-c", ADMIN).stdout.split()
        self.headers = {"Authorization": f"Token {self.key}"}
        self.api(self.key, "ratings", song("First") | {"stars": 5})
        self.is_trained()
        return self

    def start(self, service, **env):
        program, *args = map(self.localised, SERVICES[service]["command"])
        command = self.command if program == "musicrec" else [sys.executable, "-m", program]
        if self.env["MUSICREC_STORAGE_URL"]:  # as if each had a machine of its own
            env = {"MUSICREC_DATA_DIR": str(self.folder / service)} | env
        self.processes[service] = process = self._start([*command, *args], ROOT, **env)
        if service == "web":
            eventually(lambda: process.poll() is not None or listening(self.port), 300)
            assert process.poll() is None, self.log.read_text()

    def localised(self, word):
        return word.replace("0.0.0.0", "127.0.0.1").replace("8000", str(self.port))

    def kill(self, service):
        os.killpg(self.processes[service].pid, signal.SIGKILL)
        self.processes[service].wait()
        self.shift("process", "heard_at", -1, f"CAST(roles AS text) LIKE '%{service}%'")

    def is_healthy(self):
        """By compose.yaml's own check."""
        _, _, *words = map(self.localised, SERVICES["web"]["healthcheck"]["test"])
        return subprocess.run([sys.executable, *words], env={}, capture_output=True).returncode == 0

    def shift(self, table, columns, by, where="TRUE"):
        """Moves times by some minutes, in place of waiting."""
        moved = (
            "{0} = {0} + interval '{1} minutes'" if self.postgres else "{0} = datetime({0}, '{1} minutes')"
        )
        times = ", ".join(moved.format(column, by) for column in columns.split())
        self.sql(f"UPDATE recommender_{table} SET {times} WHERE {where}")

    def presume_dead(self):
        """Whoever had an import or a step of training when the fault struck."""
        for table in ("import", "trainingstep"):
            self.shift(table, "alive_at", -3, "attempts = 1")

    def health(self):
        return self.http.get(f"{self.url}/health/")

    def front_page(self):
        return self.http.get(f"{self.url}/admin/", cookies={"musicrec": self.session}).text

    def serves_a_list(self):
        return bool(self.api(self.key, "recommendations")["results"])

    def tells(self, **wrong):
        """/health/ and the admin's front page come to name just these faults. Lists are served meanwhile."""

        def agree():
            assert self.serves_a_list()
            self.seen = parts = self.health().json()
            page, overall = self.front_page(), parts.pop("status")
            return (
                {part: state for part, state in parts.items() if state != "ok"} == wrong
                and (overall == "ok") == ("All is running" in page) == (not wrong)
                and all(f"{part.capitalize()}: {state}<" in page for part, state in parts.items())
            )

        try:
            eventually(agree, pause=0.3)
        except AssertionError as error:
            error.add_note(f"{self.seen}\n{self.log.read_text()[-3_000:]}")
            raise

    def is_trained(self):
        def skip_the_rest():
            self.shift("trainingrun", "started_at finished_at", -10, "finished_at IS NOT NULL")

        eventually(lambda: "Up to date" in self.front_page() or skip_the_rest(), 300, pause=0.3)
        self.tells()

    def play(self, minute):
        """Whether it was acknowledged."""
        body = song("Streamed") | {"listened_at": minute * 60}
        with requests.Session() as http, suppress(requests.RequestException):
            http.trust_env = False
            return http.post(f"{self.url}/api/v1/listens/", json=body, headers=self.headers).ok
        return False

    def played(self):
        seconds = "EXTRACT(EPOCH FROM started_at)" if self.postgres else "strftime('%s', started_at)"
        songs = "SELECT id FROM recommender_song WHERE title = 'Streamed'"
        rows = self.sql(f"SELECT {seconds} FROM recommender_listen WHERE song_id IN ({songs})")
        return sorted(int(second) // 60 for (second,) in rows)

    @contextmanager
    def under_writes(self):
        """Clients scrobble as the fault strikes. Afterwards they send again what was not acknowledged."""
        before, answers, ended = self.played(), {}, Event()

        def scrobble():
            while not ended.is_set():
                minute = next(minutes)
                answers[minute] = self.play(minute)
                if not answers[minute]:
                    return

        with ThreadPoolExecutor(8) as clients:
            try:
                for _ in range(8):
                    clients.submit(scrobble)
                eventually(lambda: len(answers) > 16)
                yield answers
            finally:
                ended.set()
        assert {minute for minute, is_acknowledged in answers.items() if is_acknowledged} <= set(
            self.played()
        )
        assert all(self.play(minute) for minute in answers if not answers[minute])
        assert self.played() == sorted([*before, *answers])

    @contextmanager
    def during_an_import(self, fault):
        """The fault strikes once some of its rows are stored. After the block it must end by itself."""
        rows = (f"Imported,Song {n % 300},{next(minutes) * 60}" for n in range(PLAYS))
        file = "\n".join(["artist,title,timestamp", *rows])
        reply = self.http.post(f"{self.url}/api/v1/imports/", files={"file": file}, headers=self.headers)
        origin = reply.json()["id"]
        row = f"recommender_import WHERE id = {origin}"
        with self.connected() as database:
            holding = "FOR NO KEY UPDATE" if self.postgres else ""  # its next batch waits for this row
            query = f"SELECT 1 FROM {row} AND stored_since > 0 {holding}"
            eventually(lambda: database.execute(query).fetchall(), pause=0.005)
            fault()
        yield
        eventually(lambda: self.sql(f"SELECT 1 FROM {row} AND attempts > 1") or self.presume_dead())
        eventually(lambda: self.api(self.key, f"imports/{origin}")["state"] in ("done", "failed"), pause=0.3)
        ended = self.api(self.key, f"imports/{origin}")
        [(stored,)] = self.sql(f"SELECT COUNT(*) FROM recommender_listenreport WHERE origin_id = {origin}")
        assert (ended["state"], ended["report"]["stored"], stored) == ("done", PLAYS, PLAYS)
