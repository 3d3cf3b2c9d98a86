"""The "Your taste" page."""

from contextlib import suppress
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_required
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.access import listener_of
from recommender.engine.context import SCHEMA
from recommender.engine.networks.options import Learner
from recommender.phrases import TAG
from recommender.selectors import outlets, recommendations, songs
from recommender.selectors.taste import Taste
from recommender.selectors.vocabulary import RELEVANT

from . import diagram

LEARNERS = {
    Learner.CHOW_LIU: "Chow–Liu tree",
    Learner.MARKOV: "Markov network",
    Learner.HILL_CLIMBING: "Hill climbing",
}
MATCHING_SONGS = 8


@never_cache
@require_safe
@login_required
def page(request: HttpRequest) -> HttpResponse:
    learner = None
    with suppress(ValueError):
        learner = Learner(request.GET.get("learner", ""))
    taste = Taste(listener_of(request), learner)
    if not taste.ready:
        return render(request, "dashboard/taste.html", {"taste": taste})

    # An address may name what the profile has since dropped; the question is asked without it, and says so.
    choices = {name: values for name, values in taste.choices.items() if name != RELEVANT}
    given = {name: request.GET[name] for name, values in choices.items() if request.GET.get(name) in values}
    answer = taste.answer(given, n=MATCHING_SONGS)
    dropped_caveats = [
        taste.describe_unknown_context({name: request.GET[name]})
        for name, values in SCHEMA.dimensions.items()
        if name not in given and request.GET.get(name) in values
    ]
    listed = [entry.song for entry in answer.songs]
    prefetch_related_objects(listed, songs.TAGS)
    # A click rates in the current context, whichever was asked about.
    stars = recommendations.own_stars(listener_of(request), [song.pk for song in listed])
    context = {
        "taste": taste,
        "findings": {
            heading: [(found, urlencode(found.given | {"learner": taste.learner})) for found in statements]
            for heading, statements in (("You like", taste.likes), ("Less for you", taste.dislikes))
            if statements
        },
        "diagram": diagram.draw(taste.nodes),
        "directed": taste.learner != Learner.MARKOV,
        "learners": LEARNERS,
        "selects": [
            (name, values, given.get(name)) for name, values in choices.items() if not name.startswith(TAG)
        ],
        "tags": [(name, name.removeprefix(TAG), given.get(name)) for name in choices if name.startswith(TAG)],
        "answer": answer,
        "caveats": dropped_caveats + [text for text in answer.caveats if text not in taste.caveats],
        "outlets": outlets.of(listener_of(request), listed),
        "matches": list(zip(answer.songs, stars, strict=True)),
    }
    return render(request, "dashboard/taste.html", context)
