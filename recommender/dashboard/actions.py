"""What the dashboard's buttons do."""

from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.access import listener_of
from recommender import phrases
from recommender.contexts import unpack
from recommender.models import Listen, Rating
from recommender.selectors import songs
from recommender.services import context, history, listens, ratings

from .forms import ChipForm, RatingForm, UndoForm
from .replies import Offer, changed, refused

SOURCE = "dashboard"


@require_POST
@login_required
def rate(request: HttpRequest, song_id: int) -> HttpResponse:
    user = listener_of(request)
    song, form = songs.get_or_404(song_id, user), RatingForm(request.POST)
    if not form.is_valid():
        return refused(form)
    stars = form.cleaned_data["stars"]
    if form.cleaned_data["all_contexts"]:
        ratings.rate_for_all_contexts(user=user, song=song.pk, stars=stars, source=SOURCE)
        return changed(f"{song.title}: {stars} star{pluralize(stars)} for all contexts")
    rating, _ = ratings.rate(user=user, song=song.pk, stars=stars, context=None, source=SOURCE)
    notice, offer = f"{song.title}: {stars} star{pluralize(stars)}", None
    if rating.context:
        notice += f" for this context ({phrases.situation(unpack(rating.context))})"
        offer = _build_every_context_offer(rating)
    return changed(
        notice, reverse("undo-rating", args=[rating.pk]), offer=offer, rated_at=str(rating.rated_at)
    )


def _build_every_context_offer(rating: Rating) -> Offer:
    same_song = Rating.objects.filter(user=rating.user_id, song=rating.song_id)
    other_count = same_song.exclude(context__in=["", rating.context]).count()
    question = (
        f"Replace your {other_count} other rating{pluralize(other_count)} of this song for particular "
        "contexts? This cannot be undone."
    )
    values = {"stars": rating.stars, "all_contexts": "on"}
    return Offer(
        "For every context", reverse("rate", args=[rating.song_id]), values, question if other_count else ""
    )


@require_POST
@login_required
def undo_rating(request: HttpRequest, rating_id: int) -> HttpResponse:
    rating, form = get_object_or_404(listener_of(request).rating_set, pk=rating_id), UndoForm(request.POST)
    if not form.is_valid():
        return refused(form)
    undone = ratings.undo(rating, rated_at=form.cleaned_data["rated_at"])
    return changed("Rating undone" if undone else "That rating has changed since, and stays as it is")


@require_POST
@login_required
def remove_rating(request: HttpRequest, rating_id: int) -> HttpResponse:
    return _remove(listener_of(request).rating_set.filter(pk=rating_id), "Rating removed")


@require_POST
@login_required
def played(request: HttpRequest, song_id: int) -> HttpResponse:
    user = listener_of(request)
    song, now = songs.get_or_404(song_id, user), timezone.now()
    if not listens.submit([listens.Submission(song.pk, now)], user=user, source=SOURCE).stored:
        return changed(f"{song.title}: this play is logged already")
    listen = user.listen_set.filter(song=song, started_at=now.replace(microsecond=0)).latest("pk")
    return changed(f"{song.title}: play logged", reverse("remove-play", args=[listen.pk]))


@require_POST
@login_required
def remove_play(request: HttpRequest, listen_id: int) -> HttpResponse:
    return _remove(listener_of(request).listen_set.filter(pk=listen_id), "Play removed")


def _remove(own: QuerySet[Rating] | QuerySet[Listen], notice: str) -> HttpResponse:
    if not own.exists():
        raise Http404
    history.forget(own)
    return changed(notice)


@require_POST
@login_required
def set_context(request: HttpRequest) -> HttpResponse:
    form = ChipForm(request.POST)
    if not form.is_valid():
        return refused(form)
    context.state(
        user=listener_of(request), chosen={form.cleaned_data["dimension"]: form.cleaned_data["value"]}
    )
    return changed()


@require_POST
@login_required
def clear_context(request: HttpRequest) -> HttpResponse:
    context.clear(user=listener_of(request))
    return changed()
