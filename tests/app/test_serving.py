"""What a process needs to serve a crowd, and to fail well."""

import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, OperationalError, connection
from django.test import Client

from musicrec.logs import Discreet
from musicrec.sqlite.base import DatabaseWrapper
from tests.servers import ROOT

TOKEN, LINK = "0123456789" * 4, "abcd-_89" * 4


def test_several_processes_need_redis(db, settings):
    settings.REDIS_URL = ""
    with pytest.raises(CommandError, match="Set REDIS_URL"):
        call_command("serve", "--workers=2")


@pytest.mark.parametrize(("error", "status"), [(OperationalError, 503), (IntegrityError, 500)])
def test_a_failing_database_is_answered_in_each_doors_own_shape(owner, error, status):
    def fail(*query):
        raise error

    browser = Client(raise_request_exception=False, headers={"Authorization": f"Token {TOKEN}"})
    browser.force_login(owner.user)
    with connection.execute_wrapper(fail):
        api, scrobbler, *pages = map(
            browser.get, ["/api/v1/me/", "/1/validate-token", "/", "/admin/", "/no/"]
        )
        button = browser.post("/context/clear/", headers={"HX-Request": "true"})
    for reply in (api, scrobbler, *pages, button):
        assert (reply.status_code, reply.get("Retry-After")) == (status, "10" if status == 503 else None)
    assert (list(api.json()), scrobbler.json()["code"]) == (["code", "detail", "fields"], status)
    assert all("Back to your list" in page.text for page in pages)
    assert button["Content-Type"].startswith("text/plain")


def test_writers_to_sqlite_wait_their_turn_and_pass_it_on_however_it_ends(db, tmp_path):
    # A writer that went out of turn would fail at once.
    options = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": "PRAGMA busy_timeout=0"}
    opened = partial(
        DatabaseWrapper, connection.settings_dict | {"NAME": tmp_path / "file", "OPTIONS": options}
    )

    def write(own, ending):
        own.cursor().execute("INSERT INTO notes VALUES ('alone')")
        with pytest.raises(IntegrityError):
            own.cursor().execute("INSERT INTO notes VALUES (NULL)")
        own.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)  # as `atomic` does
        own.cursor().execute("INSERT INTO notes VALUES (%s)", [ending])
        getattr(own, ending)()
        own.set_autocommit(True)

    writers = [opened() for _ in range(6)]
    writers[0].cursor().execute("PRAGMA journal_mode=WAL")
    for own in writers:
        own.inc_thread_sharing()
        own.cursor().execute("CREATE TABLE IF NOT EXISTS notes (note TEXT NOT NULL)")
    write(writers[0], "close")
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda own: [write(own, end) for end in ["commit", "rollback"] * 10], writers[1:]))
    counts = writers[0].cursor().execute("SELECT note, COUNT(*) FROM notes GROUP BY note").fetchall()
    for own in writers:
        own.close()
    assert counts == [("alone", 101), ("commit", 50)]


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("Not Found: /account/join/{}/", LINK),
        ("/account/sign-in/?next=%2Ffriends%2Faccept%2F{}%2F", LINK),
        ("Authorization: Token {}", TOKEN),
        ("Cannot connect to redis://{}@host:6379/0", ":p@ssword"),
    ],
)
def test_the_log_blanks_a_secret_in_a_message_and_in_a_traceback(line, secret):
    error = ValueError(line.format(secret))
    record = logging.makeLogRecord({"msg": error, "exc_info": (ValueError, error, None)})
    assert Discreet().format(record).count(line.format("[secret]")) == 2


def test_so_does_the_log_that_celery_sets_up():
    script = f"""
import logging, musicrec
musicrec.celery_app.log.setup()
for name in ("recommender", "celery.task"):
    logging.getLogger(name).error("Token {TOKEN}")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.stderr.count("Token [secret]") == 2, done.stderr
