"""Real servers for the tests, each on a free loopback port."""

import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import psycopg
import requests

ROOT = Path(__file__).resolve().parent.parent


def find(program):
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    folders = [*debian, f"{ROOT}/.venv/minio/bin", os.environ["PATH"]]
    return shutil.which(program, path=os.pathsep.join(folders))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, seconds=120, pause=0.1):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(pause)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.address = f"postgres://postgres@127.0.0.1:{self.port}"
        if self.user:
            shutil.chown(folder, self.user)
        self._run(
            "initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync"
        )

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -F"
        self._run("pg_ctl", "-l", f"{self.folder}/log", "-o", options, "start")

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "--mode=immediate", "stop")

    def create_database(self):
        name = f"musicrec_{uuid.uuid4().hex[:8]}"
        with psycopg.connect(self.address, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.address}/{name}"

    def _run(self, program, *args):
        command = [find(program), "-D", f"{self.folder}/data", *args]
        subprocess.run(command, check=True, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL)


@contextmanager
def postgres():
    with tempfile.TemporaryDirectory(prefix="musicrec-postgres-") as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [find("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(lambda: listening(self.port))

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()


class Bucket:
    """In MinIO, which speaks S3."""

    secret = "hush/hush+hush"

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://tester:{quote(self.secret, safe='')}@127.0.0.1:{self.port}/music/rec"
        (folder / "data" / "music").mkdir(parents=True)  # a folder is a bucket

    def start(self):
        env = {"MINIO_ROOT_USER": "tester", "MINIO_ROOT_PASSWORD": self.secret, "HOME": str(self.folder)}
        env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
        command = [find("minio"), "server", "--address", f"127.0.0.1:{self.port}", self.folder / "data"]
        self.process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT)
        eventually(self._is_ready)

    def _is_ready(self):
        with requests.Session() as http, suppress(requests.ConnectionError):
            http.trust_env = False
            return http.get(f"http://127.0.0.1:{self.port}/minio/health/cluster").ok
        return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    def names(self, folder):
        return [path.name for path in (self.folder / "data/music/rec" / folder).glob("*")]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()


class Instance(ExitStack):
    """musicrec as an admin runs it: commands and processes, with a database and a broker of their own."""

    def __init__(self, folder, postgres=None, command=(sys.executable, ROOT / "manage.py"), **env):
        super().__init__()
        self.folder, self.command, self.log = folder, list(command), folder / "log"
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("MUSICREC_", "NUMBA_CACHE"))
        }
        self.env |= {"MUSICREC_DATA_DIR": str(folder / "data"), "DATABASE_URL": "", "REDIS_URL": ""} | env
        self.env["AWS_EC2_METADATA_DISABLED"] = "true"
        if sys.dont_write_bytecode:  # or each process would spend seconds on compiling what it imports
            self.env |= {
                "PYTHONDONTWRITEBYTECODE": "",
                "PYTHONPYCACHEPREFIX": str(ROOT / ".pytest_cache/bytecode"),
            }
        self.redis = self.enter_context(Redis()) if postgres else None
        if postgres:
            self.env |= {"DATABASE_URL": postgres.create_database(), "REDIS_URL": self.redis.url}
        self.http = requests.Session()
        self.http.trust_env = False

    def manage(self, *args, **env):
        command = [*self.command, *map(str, args)]
        return subprocess.run(command, env=self.env | env, cwd=self.folder, capture_output=True, text=True)

    def serve(self, *args):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.server = self._start([*self.command, "serve", "--port", str(self.port), *args], self.folder)
        eventually(lambda: self.server.poll() is not None or listening(self.port), 180)
        assert self.server.poll() is None, self.log.read_text()
        if self.redis and "--demo" not in args:
            for role in (["worker", "--concurrency=1", "--without-mingle"], ["beat"]):
                self._start([sys.executable, "-m", "celery", "-A", "musicrec", *role], ROOT)
        return self

    def api(self, token, path, body=None, **query):
        method, headers = "GET" if body is None else "POST", {"Authorization": f"Token {token}"}
        reply = self.http.request(
            method, f"{self.url}/api/v1/{path}/", params=query, json=body, headers=headers
        )
        assert reply.ok, reply.text
        return reply.json()

    def connected(self):
        url, file = self.env["DATABASE_URL"], self.folder / "data" / "musicrec.sqlite3"
        return closing(psycopg.connect(url) if url else sqlite3.connect(file, timeout=30))

    def sql(self, statement):
        """Straight to the database, so that no server gets word of it."""
        with self.connected() as database:
            cursor = database.execute(statement)
            rows = cursor.fetchall() if cursor.description else None
            database.commit()
        return rows

    def token(self, name):
        return self.manage("issue_token", name).stdout.split("\t")[1].strip()

    def admin_link(self):
        return eventually(lambda: re.findall(r"Create the admin account: (\S+)\n", self.log.read_text()))[-1]

    def _start(self, command, folder, **env):
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                command, env=self.env | env, cwd=folder, stdout=log, stderr=log, start_new_session=True
            )
        self.callback(self._kill, process)
        return process

    @staticmethod
    def _kill(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
