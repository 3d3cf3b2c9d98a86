"""What is answered when no view can: a page, or the one shape of the API's or the scrobblers' errors."""

import re
import sys

from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views import defaults

from recommender.api.protocol import PREFIX, failure
from recommender.scrobbling import protocol as scrobbling

OUTAGES = (OperationalError, InterfaceError)  # the database is down, locked for too long, or out of room
RETRY_AFTER = 10  # seconds


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request is malformed."
    if isinstance(exception, DisallowedHost):
        detail = (
            f"The host {request.headers.get('Host', '')!r} is not allowed. Use the site's MUSICREC_URL, "
            "or have its admin add the host to MUSICREC_EXTRA_HOSTS."
        )
    return _build_json_error(request, 400, "bad_request", detail) or defaults.bad_request(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles the error, whether that came from a view or from middleware."""
    if not isinstance(sys.exception(), OUTAGES):
        detail = "Something went wrong on the server. Send it again later."
        return _answer(request, 500, "server_error", detail)
    detail = "The database is busy or down. Try again in a moment."
    response = _answer(request, 503, "unavailable", detail)
    response["Retry-After"] = RETRY_AFTER
    return response


def _build_json_error(request: HttpRequest, status: int, code: str, detail: str) -> HttpResponse | None:
    """Return the error in the format of the API that `request.path` belongs to, or None for a page."""
    if request.path.startswith(PREFIX):
        return failure(status, code, detail)
    if re.match(scrobbling.PREFIX, request.path):
        return scrobbling.error(status, detail)
    return None


def _answer(request: HttpRequest, status: int, code: str, detail: str) -> HttpResponse:
    if response := _build_json_error(request, status, code, detail):
        return response
    if "HX-Request" in request.headers:  # the page stays, and shows this as a notice
        return HttpResponse(detail, status=status, content_type="text/plain; charset=utf-8")
    return HttpResponse(render_to_string(f"{status}.html"), status=status)  # with no context to query for


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return render(request, "403.html", {"stale_form": True}, status=403)
