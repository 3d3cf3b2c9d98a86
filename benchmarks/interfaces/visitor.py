"""A client that times its requests."""

import json
import random
import re
import time
from collections import defaultdict
from http import HTTPStatus
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from django.conf import settings
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from accounts.models import User
from accounts.services import issue_token

API = "/api/v1/"
ME = f"GET {API}me/"
PARAMETER = re.compile(r"<(\w+)>")
KEPT_ALIVE = 3  # seconds: the server closes a connection that is idle for much longer
CSRF_SECRET = "benchmark".ljust(32, "0")


class Reply(NamedTuple):
    status: int
    content: bytes
    allowed: list[str]  # the methods, where the server names them


class Visitor:
    """One kept connection, with less of a client's own time in it than any HTTP library would add."""

    def __init__(self, address: str, user: User | None = None) -> None:
        self.address, self._connection, self._used_at = address, HTTPConnection(address), 0.0
        self.waits: defaultdict[str, list[float]] = defaultdict(list)  # seconds, by request
        self.token = self._session = ""
        if user:
            browser = Client()
            browser.force_login(user)
            self._session = browser.session.session_key or ""
            self.token = issue_token(user=user, name="Benchmark")[1]

    def ask(self, request: str, /, *values: object, **body: Any) -> Any:
        """Such as `ask("PATCH /api/v1/mixes/<id>/", 7, size=5)`. It must succeed, and gives any JSON."""
        reply = self.attempt(request, *values, **body)
        if reply.status >= HTTPStatus.BAD_REQUEST:
            raise RuntimeError(f"{request} answers {reply.status}: {reply.content[:300]!r}")
        return json.loads(reply.content) if reply.content.startswith(b"{") else None

    def attempt(self, request: str, /, *values: object, **body: Any) -> Reply:
        """Only a success is timed."""
        remaining = iter(values)
        method, path = PARAMETER.sub(lambda _: quote(str(next(remaining))), request).split()
        kind, content = _encoded(path, body)
        cookies = {settings.SESSION_COOKIE_NAME: self._session, settings.CSRF_COOKIE_NAME: CSRF_SECRET}
        headers = {
            "Content-Type": kind,
            "Cookie": "; ".join(map("=".join, cookies.items())),
            "X-CSRFToken": CSRF_SECRET,
            **({"Authorization": f"Token {self.token}"} if self.token else {}),
        }
        if time.perf_counter() > self._used_at + KEPT_ALIVE:
            self._connection.close()
            self._connection.connect()
        began = time.perf_counter()
        self._connection.request(method, path, content, headers)
        reply = self._connection.getresponse()
        answer, self._used_at = reply.read(), time.perf_counter()
        if reply.status < (HTTPStatus.MULTIPLE_CHOICES if method == "GET" else HTTPStatus.BAD_REQUEST):
            self.waits[request].append(self._used_at - began)
        for line in reply.headers.get_all("Set-Cookie", []):
            if session := SimpleCookie(line).get(settings.SESSION_COOKIE_NAME):
                self._session = session.value
        return Reply(reply.status, answer, reply.headers.get("Allow", "").replace(",", " ").split())


class Listener(Visitor):
    """One with a history, in the middle of a sitting."""

    def __init__(self, address: str, user: User) -> None:
        super().__init__(address, user)
        self.user = user
        self.songs = list(user.listen_set.order_by("-started_at").values_list("song", flat=True)[:1_000])
        self._played_at = int(time.time()) - 1_500

    def next_second(self) -> int:
        self._played_at += 3
        return self._played_at

    def play(self) -> None:
        stored = False
        while not stored:  # it may be taken for another report of an earlier play
            play = {"song": random.choice(self.songs), "listened_at": self.next_second()}
            stored = self.ask(f"POST {API}listens/", **play)["stored"]

    def rate(self) -> Any:
        return self.ask(f"POST {API}ratings/", song=random.choice(self.songs), stars=random.randint(1, 5))


def _encoded(path: str, body: dict[str, Any]) -> tuple[str, bytes]:
    if "file" in body:
        return MULTIPART_CONTENT, encode_multipart(BOUNDARY, body)
    if path.startswith((API, "/1/")):
        return "application/json", json.dumps(body).encode() if body else b""
    return "application/x-www-form-urlencoded", urlencode(body, doseq=True).encode()
