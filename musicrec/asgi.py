"""HTTP goes through WSGI, where a request costs a third of what it does in Django's ASGI handler."""

import os
from threading import Thread
from typing import Any

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.wsgi import get_wsgi_application
from django.urls import re_path
from redis import RedisError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "musicrec.settings")

_django: Any = WSGIMiddleware(get_wsgi_application(), workers=12)  # type: ignore[arg-type]

# These need Django to be set up.
from channels.auth import AuthMiddlewareStack  # noqa: E402

from accounts import usage  # noqa: E402
from recommender.scrobbling.protocol import LARGEST_BODY  # noqa: E402

from .errors import OUTAGES, RETRY_AFTER  # noqa: E402
from .urls import socket_patterns  # noqa: E402

Thread(target=usage.keep_saving, name="token-usage", daemon=True).start()


async def _http(scope: Any, receive: Any, send: Any) -> Any:
    """Django and DRF read a body with no Content-Length as empty, so a chunked one is measured first."""
    if all(name != b"transfer-encoding" for name, _ in scope["headers"]):
        return await _django(scope, receive, send)
    body, more = bytearray(), True
    while more and len(body) <= LARGEST_BODY:  # past that, every view refuses it
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        body += message["body"]
        more = message["more_body"]

    async def whole_body() -> Any:
        return {"type": "http.request", "body": bytes(body), "more_body": False}

    headers = [*scope["headers"], (b"content-length", str(len(body)).encode())]
    return await _django({**scope, "headers": headers}, whole_body, send)


async def _socket(scope: Any, receive: Any, send: Any) -> None:
    try:
        await _sockets({**scope, "request_threads": _django.executor}, receive, send)
    except (*OUTAGES, RedisError):  # which only a handshake can meet
        headers = [(b"retry-after", str(RETRY_AFTER).encode())]
        await send({"type": "websocket.http.response.start", "status": 503, "headers": headers})
        await send({"type": "websocket.http.response.body", "body": b""})


async def _no_such_socket(scope: Any, receive: Any, send: Any) -> None:
    await send({"type": "websocket.close"})


_routes: list[Any] = [*socket_patterns, re_path("", _no_such_socket)]  # type: ignore[arg-type]
_sockets: Any = AuthMiddlewareStack(URLRouter(_routes))
application = ProtocolTypeRouter({"http": _http, "websocket": _socket})
