"""Makes every form and htmx button safe to repeat, with no code in its view or template.

- A duplicate POST gets the response to the first, and the view runs once.
- A page rendered for a POST is delivered by a redirect and a GET, so reload and Back submit nothing.
- A browser that GETs a POST-only URL is redirected to the page above it.
- A POST for a row that no longer exists refreshes the page.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from hashlib import sha256
from http import HTTPStatus
from pathlib import PurePosixPath

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import is_valid_path
from django.utils.cache import add_never_cache_headers
from django.utils.http import escape_leading_slashes

from accounts import idempotency
from accounts.idempotency import Claim
from recommender.api import protocol as api
from recommender.dashboard.replies import changed
from recommender.scrobbling import protocol as scrobbling

from .errors import OUTAGES

# A submitted form is replaced by a page with a new CSRF token. An htmx button can be pressed again.
FORM_REPLAY_WINDOW = timedelta(minutes=2)
HTMX_REPLAY_WINDOW = timedelta(seconds=5)
RESULT_COOKIE_MAX_AGE = timedelta(seconds=30)
NOT_FOUND_NOTICE = "That no longer exists."


class SubmissionMiddleware:
    """Must precede the session, CSRF and message middleware, whose cookies are part of a stored response."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if _get_page_token(request):
            return self._handle_submission(request)
        if request.method == "GET" and not _is_htmx(request) and not _is_api(request):
            return self._handle_navigation(request)
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not (isinstance(exception, Http404) and _get_page_token(request)):
            return None
        if _is_htmx(request):
            return changed(NOT_FOUND_NOTICE)
        messages.info(request, NOT_FOUND_NOTICE)
        return _redirect(_find_parent_page(request.path))

    def _handle_submission(self, request: HttpRequest) -> HttpResponse:
        claim, is_new = idempotency.claim_request(
            fingerprint=_compute_fingerprint(request), scope=_get_scope(request)
        )
        if is_new:
            response = self.get_response(request)
            if not _finish_claim(claim, request, response):
                return response
        elif stored_response := idempotency.load_response(claim, request):
            response = stored_response
        else:
            return self.get_response(request)
        if _is_htmx(request) or "Location" in response:
            return response
        redirect = _redirect(request.get_full_path())
        redirect.cookies = response.cookies
        _set_result_cookie(redirect, request.path, claim)
        return redirect

    def _handle_navigation(self, request: HttpRequest) -> HttpResponse:
        response, cookie_name = self.get_response(request), _get_result_cookie_name(request.path)
        cookie = request.get_signed_cookie(cookie_name, default="", max_age=RESULT_COOKIE_MAX_AGE)
        record_id, _, encryption_key = cookie.partition(":")
        claim = Claim(int(record_id), encryption_key) if cookie else None
        is_browser = claim or "text/html" in request.headers.get("Accept", "")
        if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED and is_browser:
            response = _redirect(parent_path := _find_parent_page(request.path))
            if claim:
                _set_result_cookie(response, parent_path, claim)
        elif claim and (stored_response := idempotency.load_response(claim, request)):
            response = stored_response
            response.cookies.clear()  # the redirect has set them
            add_never_cache_headers(response)
        if claim:
            response.delete_cookie(cookie_name)
        return response


def _is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith(api.PREFIX) or bool(re.match(scrobbling.PREFIX, request.path))


def _get_page_token(request: HttpRequest) -> str:
    """Return the CSRF token of a POST from a form or from htmx, and "" for any other request.

    Django masks the token anew for each rendered page, so it identifies the page that sent the request.
    A body above DATA_UPLOAD_MAX_MEMORY_SIZE is not read here: its view checks the size first.
    """
    if request.method != "POST" or _is_api(request):
        return ""
    if int(request.headers.get("Content-Length") or 0) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        return ""
    if _is_htmx(request):
        return request.headers.get("X-CSRFToken", "")
    return request.POST.get("csrfmiddlewaretoken", "")


def _compute_fingerprint(request: HttpRequest) -> str:
    file_digests = []
    for field_name, uploads in request.FILES.lists():
        for upload in uploads:
            file_digests.append([field_name, upload.name, sha256(upload.read()).hexdigest()])
            upload.seek(0)
    return json.dumps(
        [_get_page_token(request), request.get_full_path(), dict(request.POST.lists()), file_digests]
    )


def _get_scope(request: HttpRequest) -> str:
    """Return the user id, or the CSRF cookie if signed out.

    `request.user` would end the session of a duplicate that arrives during a password change.
    """
    session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    return str(session.get(SESSION_KEY) or request.COOKIES.get(settings.CSRF_COOKIE_NAME))


def _finish_claim(claim: Claim, request: HttpRequest, response: HttpResponse) -> bool:
    """Return whether `response` was stored. After a server error, a duplicate is a retry and must run."""
    with suppress(*OUTAGES):  # the view has run, so its response is sent; the lease expires
        if not response.streaming and response.status_code < HTTPStatus.INTERNAL_SERVER_ERROR:
            lifetime = HTMX_REPLAY_WINDOW if _is_htmx(request) else FORM_REPLAY_WINDOW
            return idempotency.store_response(claim, request, response, lifetime)
        idempotency.release_claim(claim)
    return False


def _find_parent_page(path: str) -> str:
    """Return the nearest ancestor of `path` whose route has no parameters."""
    for parent in PurePosixPath(path).parents:
        if (match := is_valid_path(f"{parent}/")) and not match.kwargs:
            return f"{parent}/"
    return "/"


def _redirect(path: str) -> HttpResponse:
    return HttpResponseRedirect(escape_leading_slashes(path), status=HTTPStatus.SEE_OTHER)


def _get_result_cookie_name(path: str) -> str:
    return f"result-{sha256(path.encode()).hexdigest()[:16]}"


def _set_result_cookie(response: HttpResponse, path: str, claim: Claim) -> None:
    """Have the next GET of `path` return the response stored under `claim`."""
    response.set_signed_cookie(
        _get_result_cookie_name(path),
        f"{claim.record_id}:{claim.encryption_key}",
        max_age=RESULT_COOKIE_MAX_AGE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
