"""Blocking songs and artists, "not now", and the page that lists them."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts.access import listener_of
from recommender.models import Block
from recommender.selectors import songs, visibility
from recommender.selectors.blocks import get_listed_blocks
from recommender.services import blocks

from .replies import changed

PAGE = 50


@never_cache
@require_safe
@login_required
def page(request: HttpRequest) -> HttpResponse:
    held = get_listed_blocks(listener_of(request), timezone.now())
    return render(
        request, "dashboard/blocks.html", {"blocks": Paginator(held, PAGE).get_page(request.GET.get("page"))}
    )


def _blocked(held: Block, is_new: bool, name: str) -> HttpResponse:
    if not is_new:
        return changed(f"{name} is blocked already")
    notice = f"{name} is off your lists for {blocks.FOR_NOW.seconds // 3_600} hours"
    undo_url = reverse("unblock", args=[held.pk])
    return changed(notice if held.until else f"{name} is blocked", undo_url, made_at=str(held.made_at))


@require_POST
@login_required
def block_song(request: HttpRequest, song_id: int, for_now: bool = False) -> HttpResponse:
    song = songs.get_or_404(song_id, listener_of(request))
    return _blocked(*blocks.block(user=listener_of(request), song=song.pk, for_now=for_now), song.title)


@require_POST
@login_required
def block_artist(request: HttpRequest, artist_id: int) -> HttpResponse:
    artist = visibility.get_artist_or_404(artist_id, listener_of(request))
    return _blocked(*blocks.block(user=listener_of(request), artist=artist.pk), artist.name)


@require_POST
@login_required
def unblock(request: HttpRequest, block_id: int) -> HttpResponse:
    """Lift the block. With `made_at`, as Undo sends it, take back only the action of that time."""
    held = get_object_or_404(listener_of(request).block_set, pk=block_id)
    if "made_at" not in request.POST:
        blocks.lift(held)
    elif request.POST["made_at"] != str(held.made_at):
        return changed("That block has changed since, and stays as it is")
    elif blocks.undo_block(held):
        return changed(f"Undone. Your earlier “Not now” for {held} still holds")
    return changed(f"{held} can be on your lists again")
