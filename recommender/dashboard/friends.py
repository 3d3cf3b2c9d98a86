"""The friends page, and the invitations that lead to it."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from accounts.access import listener_of
from accounts.services import public_address
from accounts.used_links import record_used_link, render_used_link
from recommender.selectors.friends import friends_of
from recommender.services import friends


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def page(request: HttpRequest) -> HttpResponse:
    user, link = listener_of(request), ""
    if request.method == "POST":
        link = public_address(request, reverse("accept-friend", args=[friends.invite(user=user)]))
    waiting = user.friendinvitation_set.filter(expires_at__gt=timezone.now()).count()
    return render(
        request, "dashboard/friends.html", {"friends": friends_of(user.pk), "link": link, "waiting": waiting}
    )


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def accept(request: HttpRequest, code: str) -> HttpResponse:
    user = listener_of(request)
    try:
        if request.method != "POST":
            return render(
                request, "dashboard/accept_friend.html", {"inviter": friends.inviter(code, invited=user)}
            )
        messages.success(request, f"You and {friends.accept(code, user=user)} are now friends.")
    except friends.InvitationError as error:
        return render_used_link(request) or render(
            request, "dashboard/accept_friend.html", {"problem": error}, status=404
        )
    record_used_link(request, title="You accepted this invitation")
    return redirect("friends")


@require_POST
@login_required
def end(request: HttpRequest, friend_id: int) -> HttpResponse:
    user = listener_of(request)
    friends.end(user=user, friend=get_object_or_404(friends_of(user.pk), pk=friend_id))
    return redirect("friends")


@require_POST
@login_required
def withdraw(request: HttpRequest) -> HttpResponse:
    friends.withdraw_invitations(user=listener_of(request))
    return redirect("friends")
