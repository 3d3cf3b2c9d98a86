"""The page that connects players and outside services, and what the dashboard's own player reports."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from accounts.access import listener_of
from accounts.forms import TokenForm
from recommender.models import Connection, OutsideService
from recommender.player_apps import player_apps
from recommender.selectors import blocks, outlets, songs
from recommender.selectors import connections as state
from recommender.services import connections, playback, scrobbles

from .player_forms import HeardForm, ListenBrainzForm, SearchServiceForm, SubsonicForm
from .replies import changed, refused

FORMS = {
    OutsideService.Kind.SUBSONIC.value: SubsonicForm,
    OutsideService.Kind.LISTENBRAINZ.value: ListenBrainzForm,
}


def _news(request: HttpRequest) -> dict[str, Any]:
    user = listener_of(request)
    return {"scrobblers": state.scrobblers(user), **state.statuses(user)}


def _page(request: HttpRequest, status: int = 200, **context: Any) -> HttpResponse:
    blank = {f"{kind}_form": form(prefix=kind) for kind, form in FORMS.items()}
    search = SearchServiceForm(initial={"service": outlets.search_service(listener_of(request))})
    shown = {"apps": player_apps(request), "search_form": search, **blank, **_news(request), **context}
    return render(request, "players/page.html", shown, status=status)


@never_cache
@require_safe
@login_required
def page(request: HttpRequest) -> HttpResponse:
    return _page(request)


@never_cache
@require_safe
@login_required
def news(request: HttpRequest) -> HttpResponse:
    """The parts of the page that change while it is open."""
    return render(request, "players/news.html", _news(request))


@never_cache
@require_safe
@login_required
def list_blocked_ids(request: HttpRequest) -> JsonResponse:
    """Return the ids of the songs and artists that the player's queue must skip now."""
    blocked = blocks.blocked(listener_of(request), timezone.now())
    return JsonResponse({"songs": blocked.songs.tolist(), "artists": blocked.artists.tolist()})


@never_cache
@require_POST
@login_required
def add_scrobbler(request: HttpRequest) -> HttpResponse:
    if not (form := TokenForm(request.POST)).is_valid():
        return refused(form)
    secret = scrobbles.add_scrobbler(user=listener_of(request), name=form.cleaned_data["name"])
    return render(request, "players/token.html", {"secret": secret, **_news(request)})


@sensitive_post_parameters()
@never_cache
@require_POST
@login_required
def connect(request: HttpRequest, kind: str) -> HttpResponse:
    if kind not in FORMS:
        raise Http404
    service, form = get_object_or_404(OutsideService, kind=kind), FORMS[kind](request.POST, prefix=kind)
    if not form.is_valid():
        return _page(request, 400, **{f"{kind}_form": form})
    connections.connect(user=listener_of(request), service=service, **form.cleaned_data)
    return redirect("players")


@require_POST
@login_required
def sync(request: HttpRequest, kind: str) -> HttpResponse:
    connections.retry(get_object_or_404(Connection, user=request.user, service__kind=kind))
    return redirect("players")


@require_POST
@login_required
def disconnect(request: HttpRequest, kind: str) -> HttpResponse:
    connections.disconnect(user=listener_of(request), kind=kind)
    messages.success(request, "Disconnected. Your ratings and plays stay.")
    return redirect("players")


@require_POST
@login_required
def choose_search_service(request: HttpRequest) -> HttpResponse:
    if not (form := SearchServiceForm(request.POST)).is_valid():
        return refused(form)
    connections.choose_search_service(user=listener_of(request), **form.cleaned_data)
    return changed("Saved")


@require_POST
@login_required
def heard(request: HttpRequest, song_id: int) -> HttpResponse:
    user = listener_of(request)
    song, form = songs.get_or_404(song_id, user), HeardForm(request.POST)
    if not form.is_valid():
        return refused(form)
    play = form.cleaned_data
    at = timezone.now() - timedelta(seconds=play["ago"])
    mix = user.mix_set.filter(pk=play["mix"]).first()  # it may have been deleted since
    playback.log(user=user, song=song, at=at, seconds=play["seconds"], finished=play["finished"], mix=mix)
    return HttpResponse(status=204)
