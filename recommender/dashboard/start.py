"""A newcomer's way to a first list: the demo, or picking artists and rating songs."""

from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts.access import listener_of
from accounts.models import User, time_zones
from recommender.demo import setup
from recommender.engine.query import Mode, Query
from recommender.models import Song
from recommender.selectors import recommendations, songs, starters
from recommender.services import history, ratings

from .replies import refused
from .start_forms import AnswerForm, ArtistsForm, InterviewForm

SOURCE = "start"
BROUGHT_UP, FOUND, PREVIEW = 3, 6, 5
STARS = {"Love it": 5, "It's fine": 3, "Not for me": 1}


@never_cache
@require_safe
@login_required
def page(request: HttpRequest) -> HttpResponse:
    """`start.js` keeps the picked artists in the query string, so that Back and reload restore them."""
    user, form = listener_of(request), InterviewForm(request.GET)
    picks = form.cleaned_data["artist"] if form.is_valid() else []
    suggested = starters.artists(user, shown=picks)
    tiles = [*starters.best_known(user, picks), *suggested]
    context = {"tiles": tiles, "picks": picks, "has_more": len(suggested) == starters.GRID}
    return render(
        request, "start/page.html", context | {"offer_starter": setup.may_add_starter_catalogue(user)}
    )


@never_cache
@require_safe
@login_required
def artists(request: HttpRequest) -> HttpResponse:
    """More tiles: those found by name, those like a pick, or others of every kind."""
    user, form = listener_of(request), ArtistsForm(request.GET)
    if not form.is_valid():
        return refused(form)
    text, like, shown = (form.cleaned_data[name] for name in ("q", "like", "shown"))
    if "q" in request.GET:
        tiles = starters.artists_named(user, text, FOUND) if text else []
        return render(request, "start/found.html", {"tiles": tiles, "text": text})
    tiles = starters.artists(user, like=like or 0, shown=shown, count=BROUGHT_UP if like else starters.GRID)
    return render(
        request, "start/more.html", {"tiles": tiles, "is_last": not like and len(tiles) < starters.GRID}
    )


@never_cache
@require_safe
@login_required
def questions(request: HttpRequest) -> HttpResponse:
    form = InterviewForm(request.GET)
    if not form.is_valid():
        return refused(form)
    picks, passed = form.cleaned_data["artist"], form.cleaned_data["passed"]
    return render(request, "start/songs.html", _question(listener_of(request), picks, passed))


@require_POST
@login_required
def answer(request: HttpRequest) -> HttpResponse:
    """Takes an answer, or takes one back, and asks the next question."""
    user, form = listener_of(request), AnswerForm(request.POST)
    if not form.is_valid():
        return refused(form)
    given = form.cleaned_data
    song = songs.get_or_404(given["song"], user)
    passed = [pk for pk in given["passed"] if pk != song.pk]
    if given["undo"]:
        history.forget(user.rating_set.filter(song=song, source=SOURCE))
        context = _question(user, given["artist"], passed, song)
        return render(request, "start/question.html", context | {"undone": True})
    if given["stars"]:
        ratings.rate(user=user, song=song.pk, stars=given["stars"], context={}, source=SOURCE)
    else:
        passed = [*passed, song.pk][-starters.MOST_SEEN :]
    context = _question(user, given["artist"], passed) | {"last": song, "last_stars": given["stars"]}
    return render(request, "start/question.html", context)


def _question(user: User, picks: list[int], passed: list[int], song: Song | None = None) -> dict[str, Any]:
    song = song or next(iter(starters.questions(user, picks, passed, 1)), None)
    rated, query = starters.progress(user), Query(n=PREVIEW + 1, mode=Mode.DISCOVER, per_artist=1)
    listed = recommendations.recommend(user, query).results if rated else []
    return {
        "song": song,
        "answers": STARS,
        "picks": picks,
        "passed": passed,
        "rated": rated,
        "enough": starters.ENOUGH,
        "preview": [entry.song for entry in listed if entry.song != song][:PREVIEW],
    }


@require_POST
@login_required
def add_catalogue(request: HttpRequest) -> HttpResponse:
    if setup.may_add_starter_catalogue(listener_of(request)):
        setup.add_starter_catalogue()
    return redirect("start")


@require_POST
def try_demo(request: HttpRequest) -> HttpResponse:
    if not settings.DEMO:
        raise Http404
    zone = request.POST.get("time_zone", "")
    login(request, setup.add_guest(zone if zone in time_zones() else "UTC"))
    return redirect("home")
