"""The pages of saved mixes."""

from typing import NamedTuple

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.text import capfirst
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts.access import listener_of, submitted
from recommender import phrases
from recommender.contexts import pack, unpack
from recommender.engine.context import Context
from recommender.engine.query import Mode
from recommender.models import Mix
from recommender.selectors import connections, outlets, recommendations, songs
from recommender.selectors.context import stated_context
from recommender.services import mixes

from .forms import ListOptions
from .mix_forms import MixForm


class Idea(NamedTuple):
    summary: str
    context: Context
    mode: Mode = Mode.MIX
    schedule: str = Mix.Schedule.DAILY


IDEAS = {
    "Workout": Idea("To keep you moving", {"activity": "exercising"}),
    "Deep focus": Idea("For work and study", {"activity": "working"}),
    "On the road": Idea("For the drive", {"activity": "driving"}),
    "Wind down": Idea("For a quiet evening", {"activity": "relaxing", "time": "evening"}),
    "Rainy day": Idea("For staying in", {"weather": "rain"}),
    "New every week": Idea("Only songs that are new to you", {}, Mode.DISCOVER, Mix.Schedule.WEEKLY),
}


def _own(request: HttpRequest, mix_id: int) -> Mix:
    return get_object_or_404(listener_of(request).mix_set, pk=mix_id)


def _situation(mix: Mix) -> str:
    return phrases.situation(unpack(mix.context))


@never_cache
@require_safe
@login_required
def index(request: HttpRequest) -> HttpResponse:
    own = [(mix, _situation(mix)) for mix in listener_of(request).mix_set.all()]
    taken = {mix.name for mix, _ in own}
    ideas = {name: idea for name, idea in IDEAS.items() if name not in taken}
    return render(request, "mixes/index.html", {"mixes": own, "ideas": ideas})


@never_cache
@login_required
def edit(request: HttpRequest, mix_id: int | None = None) -> HttpResponse:
    """A new mix starts as an idea, or as the list that the listener was looking at."""
    user = listener_of(request)
    if mix_id is not None:
        mix = _own(request, mix_id)
    elif idea := IDEAS.get(name := request.GET.get("idea", "")):
        mix = Mix(user=user, name=name, context=pack(idea.context), mode=idea.mode, schedule=idea.schedule)
    else:
        context, mode = pack(stated_context(user, timezone.now())), ListOptions(request.GET).query().mode
        mix = Mix(user=user, context=context, mode=mode)
        mix.name = capfirst(_situation(mix).partition(",")[0])
    form = MixForm(submitted(request), instance=mix)
    if form.is_valid():
        try:
            mixes.save(mix)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            return redirect("mix", mix.pk)
    return render(
        request, "mixes/edit.html", {"form": form, "mix": mix}, status=400 if form.is_bound else 200
    )


@never_cache
@require_safe
@login_required
def page(request: HttpRequest, mix_id: int) -> HttpResponse:
    user, mix = listener_of(request), _own(request, mix_id)
    found = outlets.of_mix(mix)
    listed = [outlet.song for outlet in found.all]
    prefetch_related_objects(listed, songs.TAGS)
    context = {
        "mix": mix,
        "situation": _situation(mix),
        "rows": list(zip(listed, recommendations.own_stars(user, list(found.by_song)), strict=True)),
        "outlets": found,
        "server": connections.statuses(user).get("subsonic"),
    }
    return render(request, "mixes/page.html", context)


@require_POST
@login_required
def refresh(request: HttpRequest, mix_id: int) -> HttpResponse:
    mixes.refresh(_own(request, mix_id))
    return redirect("mix", mix_id)


@require_POST
@login_required
def delete(request: HttpRequest, mix_id: int) -> HttpResponse:
    (mix := _own(request, mix_id)).delete()
    messages.success(request, "Mix deleted." + " Its playlist stays on the music server." * bool(mix.sent_as))
    return redirect("mixes")
