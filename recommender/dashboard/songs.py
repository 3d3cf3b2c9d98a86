"""A song's page, and adding a song."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count, Max, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.access import listener_of, submitted
from recommender import phrases
from recommender.contexts import unpack
from recommender.engine.query import Query
from recommender.importers.records import Spelling
from recommender.models import Rating
from recommender.selectors import blocks, outlets, recommendations, songs
from recommender.selectors.context import stated_context
from recommender.services import catalogue

from .forms import SongForm, parse_initial_song

ALIKE_SONGS = 8


@never_cache
@require_safe
@login_required
def page(request: HttpRequest, song_id: int) -> HttpResponse:
    user = listener_of(request)
    song, now = songs.get_or_404(song_id, user), timezone.now()
    ratings = user.rating_set.filter(song=song).order_by(*Rating.NEWEST_FIRST)
    alike = recommendations.recommend(user, Query(n=ALIKE_SONGS, like=song.pk)).results
    listed = [song, *(entry.song for entry in alike)]
    prefetch_related_objects(listed, songs.TAGS)
    plays = user.listen_set.filter(song=song, skipped=False)
    context = {
        "song": song,
        "alike": alike,
        "outlets": outlets.of(user, listed),
        "ratings": [(rating, phrases.situation(unpack(rating.context))) for rating in ratings],
        "stars": recommendations.own_stars(user, [song.pk])[0],
        "general_stars": next((rating.stars for rating in ratings if not rating.context), 0),
        "others": sum(bool(rating.context) for rating in ratings),
        "situation": phrases.situation(stated_context(user, now)),
        "plays": plays.aggregate(count=Count("pk"), last=Max("started_at")),
        "held": blocks.in_force(user, now).filter(song=song).first(),
        "artist_block": blocks.in_force(user, now).filter(artist=song.artist_id).first(),
    }
    return render(request, "dashboard/song.html", context)


@login_required
def add(request: HttpRequest) -> HttpResponse:
    form = SongForm(submitted(request), initial=parse_initial_song(request.GET))
    if not form.is_valid():
        return render(
            request, "dashboard/add_song.html", {"form": form}, status=400 if form.is_bound else 200
        )
    song, added = catalogue.add(Spelling(**form.cleaned_data), listener_of(request))
    messages.success(request, "Added to the catalogue." if added else "The catalogue already has this song.")
    return redirect("song", song.pk)
