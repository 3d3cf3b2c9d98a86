"""A listener's plays and ratings, to search, correct and delete."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from accounts.access import listener_of, submitted
from recommender import phrases
from recommender.contexts import unpack
from recommender.models import Listen, Rating
from recommender.selectors import history, search
from recommender.selectors.visibility import get_visible_artists
from recommender.services import amendments

from .actions import SOURCE
from .history_forms import Filters, InContext, PlayCorrection, PlayFilters, RatingCorrection, RatingFilters

ROWS_IN_A_PAGE = 30
SONGS_OFFERED = 6


@never_cache
@require_safe
@login_required
def plays(request: HttpRequest) -> HttpResponse:
    context = _listing(request, PlayFilters(request.GET), history.listens, _wall_clock)
    return render(request, "listening/history.html", context)


@never_cache
@require_safe
@login_required
def ratings(request: HttpRequest) -> HttpResponse:
    context = _listing(request, RatingFilters(request.GET), history.ratings, _time_of_rating)
    return render(request, "listening/ratings.html", context)


def _listing(
    request: HttpRequest,
    filters: Filters,
    find: Callable[..., Any],
    time_of: Callable[[Any], datetime | None],
) -> dict[str, Any]:
    user = listener_of(request)
    wanted = filters.wanted(user.zone)
    page = Paginator(find(user, **wanted), ROWS_IN_A_PAGE).get_page(request.GET.get("page"))
    rows = [(fact, time_of(fact), phrases.situation(unpack(fact.context))) for fact in page]
    return {
        "filters": filters,
        "is_narrowed": bool(wanted),
        "artist": get_visible_artists(user).filter(pk=wanted["artist_id"]).first()
        if "artist_id" in wanted
        else None,
        "page": page,
        "days": [(day, list(same)) for day, same in groupby(rows, lambda row: row[1] and row[1].date())],
        "query": request.GET.urlencode(),
    }


def _time_of_rating(rating: Rating) -> datetime | None:
    return rating.rated_at and rating.rated_at.astimezone(rating.user.zone)


def _wall_clock(listen: Listen) -> datetime:
    """Without its zone, which a template would trade for the server's."""
    return listen.local_start.replace(tzinfo=None, microsecond=0)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def correct_play(request: HttpRequest, listen_id: int) -> HttpResponse:
    listen = get_object_or_404(listener_of(request).listen_set.select_related("song"), pk=listen_id)
    initial = {"song": listen.song_id, "listened_at": _wall_clock(listen), "skipped": listen.skipped}
    form = PlayCorrection(submitted(request), user=listen.user, initial=initial | unpack(listen.context))
    if _corrected(request, form, partial(amendments.correct_listen, listen)):
        return redirect(_back(request, "history"))
    text = request.GET.get("find", "").replace("\0", "").strip()[:200]
    chosen = form.find_song((request.POST or request.GET).get("song")) or listen.song
    found = search.Search(text, listen.user).songs()[:SONGS_OFFERED] if text else []
    offered = dict.fromkeys([chosen, listen.song, *found])
    context = {
        "form": form,
        "listen": listen,
        "offered": offered,
        "text": text,
        "back": _back(request, "history"),
    }
    return render(request, "listening/correct_play.html", context, status=400 if form.is_bound else 200)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def correct_rating(request: HttpRequest, rating_id: int) -> HttpResponse:
    rating = get_object_or_404(listener_of(request).rating_set.select_related("song"), pk=rating_id)
    initial = {"stars": rating.stars, **unpack(rating.context)}
    form = RatingCorrection(submitted(request), initial=initial)
    if _corrected(request, form, partial(amendments.correct_rating, rating, source=SOURCE)):
        return redirect(_back(request, "ratings"))
    context = {"form": form, "rating": rating, "back": _back(request, "ratings")}
    return render(request, "listening/correct_rating.html", context, status=400 if form.is_bound else 200)


def _corrected(request: HttpRequest, form: InContext, correct: Callable[..., object]) -> bool:
    if not form.is_valid():
        return False
    try:
        correct(**form.correction())
    except ValidationError as error:
        form.add_error(None, error.messages)
        return False
    messages.success(request, "Corrected.")
    return True


def _back(request: HttpRequest, page: str) -> str:
    """The list as it was left: a correction's address carries the list's filters."""
    return reverse(page, query=request.GET)
