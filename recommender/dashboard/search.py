"""The Search page."""

import re
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.access import listener_of
from recommender.models import Song
from recommender.playlist_files import FORMATS
from recommender.selectors import outlets, recommendations, songs
from recommender.selectors.search import Search

LONGEST_TEXT = 200  # characters
SONGS_A_PAGE = 20
MOST_DOWNLOADED = 500
ARTISTS_FOUND = 6
ARTISTS_SUGGESTED = 18


@never_cache
@require_safe
@login_required
def page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "").replace("\0", " ").strip()[:LONGEST_TEXT]
    search = Search(text, listener_of(request))
    context: dict[str, Any] = {"text": text, "longest": LONGEST_TEXT, "correction": search.correction}
    if not text:
        return render(
            request, "search/page.html", context | {"artists": search.artists()[:ARTISTS_SUGGESTED]}
        )
    found = Paginator(ranking := search.songs(), SONGS_A_PAGE).get_page(request.GET.get("page"))
    so_far = ranking.ids(slice(max(found.end_index() - MOST_DOWNLOADED, 0), found.end_index()))
    context |= {"page": found, "so_far": so_far, "formats": FORMATS}
    if found.number == 1:
        artists = search.artists()
        context |= {"artists": artists[:ARTISTS_FOUND], "artist_count": len(artists)}
    return render(request, "search/page.html", context | _rows(request, list(found)))


@never_cache
@require_safe
@login_required
def rows(request: HttpRequest) -> HttpResponse:
    """The songs on show, afresh. To search again would move those that the listener has just rated."""
    ids = re.findall(r"[0-9]{1,10}", request.GET.get("songs", ""))[:SONGS_A_PAGE]
    shown = outlets.in_order([int(pk) for pk in ids], listener_of(request))
    prefetch_related_objects(shown, songs.TAGS)
    return render(request, "search/rows.html", _rows(request, shown))


def _rows(request: HttpRequest, shown: list[Song]) -> dict[str, Any]:
    user, ids = listener_of(request), [song.pk for song in shown]
    stars = recommendations.own_stars(user, ids) if ids else []
    return {"ids": ids, "rows": list(zip(shown, stars, strict=True)), "outlets": outlets.of(user, shown)}
