"""The site, a worker and beat share a database, Redis and a bucket. Each has a data folder of its own."""

import secrets
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests import servers
from tests.live.compose import Site
from tests.servers import eventually

pytestmark = pytest.mark.slow

PUT_A_DATA_SET = """
from django.core.files.base import ContentFile
from recommender import stored_files
from recommender.services import jobs
stored_files.save("data-sets/set/deep/a.csv", ContentFile(b"user,artist,title,rating\\nann,A,From afar,5"))
jobs.ask("import", *jobs.on_the_server())
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not all(map(servers.find, ("initdb", "redis-server", "minio"))):
        pytest.skip("needs initdb, redis-server and minio")
    with servers.postgres() as postgres, servers.Bucket(tmp_path_factory.mktemp("bucket")) as bucket:
        env = {"MUSICREC_STORAGE_URL": bucket.url, "MUSICREC_SECRET_KEY": secrets.token_hex(32)}
        with Site(tmp_path_factory.mktemp("machines"), postgres, **env) as site:
            site.bucket = bucket
            yield site.open()


def send(site, title):
    file = ("plays ó.csv", f"artist,title,timestamp\nUploaded,{title},{time.time():.0f}")
    return site.http.post(f"{site.url}/api/v1/imports/", files={"file": file}, headers=site.headers)


def state(site, upload):
    return site.api(site.key, f"imports/{upload.json()['id']}")["state"]


def test_an_upload_and_a_data_set_are_imported_and_trained_on(site):
    upload = send(site, "Near")
    assert site.manage("shell", "--no-imports", "-c", PUT_A_DATA_SET).stderr == ""
    eventually(lambda: state(site, upload) == "done")
    eventually(lambda: site.sql("SELECT 1 FROM recommender_job WHERE finished_at IS NOT NULL"))
    site.is_trained()
    listed = site.api(site.key, "recommendations", algorithm="top-rated")["results"]
    titles = {entry["song"]["title"] for entry in listed}
    assert titles == {"First", "Near", "From afar"}
    assert (site.bucket.names("uploads"), list(site.folder.glob("*/downloads/*"))) == ([], [])


def test_a_worker_that_serves_one_queue_keeps_no_old_copy(site):
    (old := site.folder / "other" / "snapshots" / "000000000000-old" / "ledger.1").parent.mkdir(parents=True)
    old.touch()
    command = [sys.executable, "-m", "celery", "-A", "musicrec", "worker", "--pool=solo", "-Q", "jobs"]
    other = site._start(command, servers.ROOT, MUSICREC_DATA_DIR=str(site.folder / "other"))
    eventually(lambda: not old.parent.exists())
    other.terminate()
    other.wait()


def test_the_bucket_goes_and_comes_back(site):
    site.is_trained()
    site.bucket.stop()
    try:
        assert send(site, "Refused").status_code >= 500
        site.tells(storage="down", worker="paused")
    finally:
        site.bucket.start()
    upload = send(site, "Accepted")
    eventually(lambda: state(site, upload) == "done")
    site.is_trained()
    assert "hush" not in site.log.read_text()


def test_a_worker_that_is_set_up_otherwise_takes_no_work_and_a_backup_holds_what_waits(site):
    site.is_trained()
    site.kill("worker")
    upload = send(site, "Waiting")
    site.start("worker", MUSICREC_STORAGE_URL="", MUSICREC_SECRET_KEY="")
    site.tells(storage="differs", key="differs", worker="paused")

    assert site.manage("backup", "all.zip").returncode == 0
    elsewhere = {"DATABASE_URL": "", "MUSICREC_STORAGE_URL": f"{site.bucket.url}/copy"}
    elsewhere["MUSICREC_DATA_DIR"] = str(site.folder / "copy")
    with ThreadPoolExecutor() as commands:  # some wait for a sign of life
        run = partial(commands.submit, site.manage)
        restored = run("restore", "all.zip", **elsewhere)
        refused = {
            "running on this database": run("restore", "all.zip", "--replace"),
            "cannot join the site": run(
                "serve", "--port=0", MUSICREC_DATA_DIR="third", MUSICREC_STORAGE_URL=""
            ),
            "not set up as the site is": run("backup", "other.zip", MUSICREC_SECRET_KEY=""),
        }
    assert [why for why, command in refused.items() if why not in command.result().stderr] == []
    assert restored.result().stderr == ""
    assert site.bucket.names("copy/uploads") == site.bucket.names("uploads") != []
    assert state(site, upload) == "waiting"

    site.kill("worker")
    site.start("worker")
    eventually(lambda: state(site, upload) == "done")
    site.is_trained()
