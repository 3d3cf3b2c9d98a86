"""Back reopens a one-time link after its use. The session that used it gets a confirmation, not an error."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from .services import digest_of

SESSION_KEY = "used_links"


def record_used_link(request: HttpRequest, *, title: str) -> None:
    """Store `title` in the session, as the heading of later visits to `request.path`."""
    request.session[SESSION_KEY] = request.session.get(SESSION_KEY, {}) | {digest_of(request.path): title}


def render_used_link(request: HttpRequest) -> HttpResponse | None:
    """Return None unless this session has used the link at `request.path`."""
    title = request.session.get(SESSION_KEY, {}).get(digest_of(request.path))
    return render(request, "accounts/used_link.html", {"title": title}) if title else None
