"""Pictures of a listener's own listening, and the page of an artist."""

from urllib.parse import urlencode

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.access import listener_of
from recommender import phrases
from recommender.engine.context import SCHEMA
from recommender.engine.portrait import Period
from recommender.selectors import outlets, portraits, recommendations, visibility

from . import charts

PERIODS = {Period.WEEKS: "4 weeks", Period.YEAR: "Year", Period.ALL: "All time"}
MAIN_DIMENSIONS = ("time", "day", "activity")
SONGS_IN_A_PAGE = 20


@never_cache
@require_safe
@login_required
def page(request: HttpRequest) -> HttpResponse:
    """An option that is wrong in an address keeps its default."""
    period = next((period for period in Period if period == request.GET.get("period")), Period.ALL)
    chosen = {
        name: request.GET[name]
        for name, values in SCHEMA.dimensions.items()
        if request.GET.get(name) in values
    }
    found = portraits.of_listener(listener_of(request), period, chosen)
    chips = {
        name: [
            (value, urlencode({"period": period, name: value}), value == chosen.get(name)) for value in values
        ]
        for name, values in found.contexts.items()
    }
    main = {name: chips.pop(name) for name in (*chosen, *MAIN_DIMENSIONS) if name in chips}
    context = {
        "listening": found,
        "situation": phrases.situation(chosen),
        "periods": [
            (label, urlencode({"period": each, **chosen}), each == period) for each, label in PERIODS.items()
        ],
        "main_chips": main,
        "more_chips": chips,
        "week": charts.week(found.week),
        "hours": [str(hour) for hour in range(24)],
        "chronicle": charts.Chronicle(found.timeline, found.trends),
        "artists": charts.bars(found.top_artists),
        "songs": charts.bars(found.top_songs),
        "tags": charts.bars(found.top_tags),
    }
    return render(request, "listening/overview.html", context)


@never_cache
@require_safe
@login_required
def artist(request: HttpRequest, artist_id: int) -> HttpResponse:
    user = listener_of(request)
    discography = portraits.Discography(visibility.get_artist_or_404(artist_id, user), user)
    found = portraits.of_artist(user, discography)
    shown = Paginator(discography, SONGS_IN_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "artist": found.artist,
        "listening": found,
        "chronicle": charts.Chronicle(found.timeline, []),
        "songs": charts.bars(found.top_songs),
        "page": shown,
        "tracks": list(zip(shown, recommendations.own_stars(user, [song.pk for song in shown]), strict=True)),
        "outlets": outlets.of(user, shown),
    }
    return render(request, "listening/artist.html", context)
