"""What must hold on every page, admin list, endpoint and download."""

import csv
import io
from datetime import UTC, datetime, timedelta
from functools import cache

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from recommender.playlist_files import FORMATS
from recommender.services import imports, training
from tests.fixtures import Api
from tests.importers.exports import unzipped
from tests.routes import FORMULA, MARKUP, addresses

START = datetime.now(UTC) - timedelta(days=3)
QUERIES = ("", "?q=alert")


def add_rows(owner, listener, numbers):
    """A row for each number in every list that a listener has, with names that would run if they could."""
    for n in numbers:
        table = io.StringIO()
        rows = csv.writer(table)
        rows.writerow(["artist", "title", "album", "tags", "rating", "timestamp", "activity"])
        for k, name in enumerate((MARKUP, FORMULA, f"{MARKUP} liked", f"{MARKUP} blocked")):
            song = [f"{name} {n % 3}", f"{name} {n}", name, f"<i>{n % 4}|=tag"]
            at = (START + timedelta(hours=n, minutes=10 * k)).isoformat()
            rows.writerows([[*song, 5 - k % 2, at, ""], [*song, "", at, "working"], [*song, "", "", ""]])
        imports.import_file(io.BytesIO(table.getvalue().encode()), name=f"{MARKUP}{n}", owner=owner.user)
        owner.send("blocks", {"song": owner.read("songs", q=f"blocked {n}")["results"][0]["id"]})
        owner.send("mixes", {"name": f"{(MARKUP, FORMULA)[n % 2]} {n}"})
        owner.send("songs", {"artist": f"{MARKUP} new", "title": f"{MARKUP} {n}"})
        Api(owner.user).user.tokens.update(name=MARKUP)
        code = listener(f"friend{n}").send("friends/invitations", {})["code"]
        owner.send("friends", {"code": code})
    training.train()
    owner.send("listens", {"artist": MARKUP, "title": f"Since training {numbers}"})


@pytest.fixture
def visit(listener):
    """Adds rows, then opens every address. Gives the reply and the number of queries of each that answers."""
    owner, browser = listener("owner", is_staff=True, is_superuser=True), Client()
    browser.force_login(owner.user)
    first_id = cache(lambda kind: min(row["id"] for row in owner.read(kind)["results"]))

    def visit(numbers):
        add_rows(owner, listener, numbers)
        replies = {}
        for address in (address + query for address in addresses(first_id) for query in QUERIES):
            if (
                not address.startswith(("/api/schema/", "/api/docs/"))
                and browser.get(address).status_code == 200
            ):
                with CaptureQueriesContext(connection) as queries:
                    reply = browser.get(address)
                    text = "".join(unzipped(reply).values()) if reply.streaming else reply.text
                replies[address] = reply["Content-Type"], text, len(queries)
        return replies

    visit.owner = owner
    return visit


def test_names_stay_text_and_no_query_count_grows_with_the_rows(visit):
    few, many = visit(range(3)), visit(range(3, 12))
    assert {"/", "/history/", "/search/?q=alert", "/admin/recommender/song/", "/api/v1/mixes/"} <= set(few)
    grown = {path: (few[path][2], many[path][2]) for path in few if many[path][2] > few[path][2]}
    assert grown == {}

    pages = {path: text for path, (kind, text, _) in many.items() if kind.startswith("text/html")}
    assert [path for path, text in pages.items() if "<script>alert" in text or "<img src=x" in text] == []
    assert [path for path, text in pages.items() if "<i>1" in text] == []
    assert sum("&lt;script&gt;alert" in text for text in pages.values()) > 30

    owner = visit.owner
    songs = ",".join(str(row["id"]) for row in owner.read("songs")["results"])
    files = {
        name: owner.get("/api/v1/download/", {"songs": songs, "format": name, "name": MARKUP}).text
        for name in FORMATS
    }
    assert "<script>" not in files["xspf"]
    tables = [files["csv"], *unzipped(owner.get("/api/v1/me/export/")).values()]
    cells = [cell for table in tables for row in csv.reader(io.StringIO(table)) for cell in row]
    assert f"'{FORMULA} 1" in cells
    assert [cell for cell in cells if cell.startswith("=")] == []
