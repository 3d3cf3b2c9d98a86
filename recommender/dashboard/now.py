"""The home page: a list for this moment, and the context that it follows."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from django.contrib.auth.decorators import login_required
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.access import listener_of
from recommender import phrases
from recommender.engine.context import CLOCK, SCHEMA
from recommender.engine.query import Algorithm, Mode, Stage
from recommender.selectors import outlets, recommendations, songs
from recommender.selectors.context import Source, Sourced, sources
from recommender.selectors.recommendations import Recommendation
from recommender.selectors.visibility import get_visible_songs

from .forms import ListOptions

MAIN_DIMENSIONS = ("activity", "mood")
MORE_DIMENSIONS = sorted(
    set(SCHEMA.dimensions) - set(MAIN_DIMENSIONS), key=lambda name: (name in CLOCK, name != "weather", name)
)
SUBMITTED = (Source.CHOSEN, Source.SENSED)
SHOWN_TAGS = 3
MODES = {Mode.MIX: "Mix", Mode.DISCOVER: "Discover", Mode.FAMILIAR: "Familiar"}
ALGORITHMS = {
    Algorithm.BLEND: "For me, right now",
    Algorithm.CONTEXT_KNN: "By listeners like me",
    Algorithm.PROFILE: "By my taste profile",
    Algorithm.TOP_RATED: "Top rated by everyone",
    Algorithm.UMENDER: "By sound and style",
    Algorithm.IEXPAND: "Widen my interests",
}
STAGES = {
    Stage.BLEND: "",
    Stage.INTERSECTION: "Taste + moment",
    Stage.WIDER_CONTEXT: "Wider context",
    Stage.NEIGHBOURS: "Taste",
    Stage.FAVOURITES: "Your favourites",
    Stage.TOP_RATED: "Top rated",
    Stage.PATTERNS: "Sound and style",
    Stage.INTERESTS: "Your interests",
    Stage.POPULAR_IN_CONTEXT: "Popular now",
    Stage.POPULAR: "Popular",
    Stage.PROFILE: "Your profile",
    Stage.CATALOGUE: "Catalogue",
}


class Chip(NamedTuple):
    dimension: str
    value: str
    source: str  # blank for a value that does not hold

    @property
    def phrase(self) -> str:
        return phrases.situation({self.dimension: self.value})


@never_cache
@require_safe
def home(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        options = {"modes": MODES, "algorithms": ALGORITHMS}
        return render(request, "dashboard/home.html", _now(request) | options)
    return render(request, "dashboard/welcome.html")


@never_cache
@require_safe
@login_required
def parts(request: HttpRequest) -> HttpResponse:
    """The parts of the home page that follow the listener's context and history."""
    return render(request, "dashboard/now.html", _now(request))


def _now(request: HttpRequest) -> dict[str, Any]:
    user, query = listener_of(request), ListOptions(request.GET).query()
    if request.GET.get("playable"):
        query = replace(query, among=outlets.playable_ids(user), loosens_cap=True)
    held = sources(user, now := timezone.now())
    submitted = {name: of.value for name, of in held.items() if of.value and of.source in SUBMITTED}
    found = recommendations.recommend(user, query, at=now, submitted=submitted)
    prefetch_related_objects([entry.song for entry in found.results], songs.TAGS)
    chips = {
        name: [_chip(name, value, held.get(name)) for value in values]
        for name, values in SCHEMA.dimensions.items()
    }
    tags = Counter(tag for entry in found.results for tag in entry.song.tag_names[:SHOWN_TAGS])
    return {
        "query": query,
        "outlets": outlets.of(user, (entry.song for entry in found.results)),
        "has_library": outlets.library(user).exists,
        "entries": list(_rows(found.results)),
        "headline": phrases.title(found.context, found.stated, now.astimezone(user.zone)),
        "context": found.context,
        "leading_tags": [tag for tag, count in tags.most_common(SHOWN_TAGS) if count > 2],
        "in_force": [chip for group in chips.values() for chip in group if chip.source in SUBMITTED],
        "main_chips": {name: chips[name] for name in MAIN_DIMENSIONS},
        "more_chips": {name: chips[name] for name in MORE_DIMENSIONS},
        "has_rated": user.rating_set.exists(),
        "has_played": user.listen_set.exists,
        "has_songs": lambda: get_visible_songs(user).exists(),
    }


def _rows(entries: list[Recommendation]) -> Iterator[tuple[Recommendation, str, str]]:
    """Each with its stage and one reason: the strongest that the rows just above have not given."""
    given: deque[str] = deque(maxlen=2)
    for entry in entries:
        given.append(min(entry.reasons, key=given.count, default=""))
        yield entry, STAGES[entry.stage], given[-1]


def _chip(dimension: str, value: str, held: Sourced | None) -> Chip:
    if not held or held.value != value:
        return Chip(dimension, value, "")
    return Chip(dimension, value, held.source if held.source in SUBMITTED else Source.CLOCK)
