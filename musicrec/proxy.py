"""For an https MUSICREC_URL. `serve` does not speak TLS, so a proxy in front of it does."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse


class BehindTLSProxy:
    """Only what the proxy calls plain HTTP is redirected, so a proxy that says nothing makes no loop."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        is_plain = request.headers.get("X-Forwarded-Proto") == "http"
        request.META["wsgi.url_scheme"] = "http" if is_plain else "https"
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *args: Any) -> None:
        """Past the redirect, a call made straight to loopback is plain HTTP again, and so are its links."""
        is_public = request.get_host().lower().removesuffix(":443") == settings.SECURE_SSL_HOST
        if not is_public and "X-Forwarded-Proto" not in request.headers:
            request.META["wsgi.url_scheme"] = "http"
