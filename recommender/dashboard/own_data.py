"""The page on which a listener exports their data, keeps it private, or deletes their account."""

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts.access import listener_of
from accounts.forms import DeletionForm
from recommender.services import erasure, privacy


@never_cache
@require_safe
@login_required
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "own_data.html", {"form": DeletionForm(request)})


@require_POST
@login_required
def set_privacy(request: HttpRequest) -> HttpResponse:
    private = request.POST.get("private") != "no"
    privacy.keep_private(listener_of(request), private=private)
    messages.success(
        request, "Your listening is kept private." if private else "Your listening helps others again."
    )
    return redirect("own-data")


@never_cache
@require_POST
@login_required
def delete_account(request: HttpRequest) -> HttpResponse:
    form = DeletionForm(request, request.POST)
    if not form.is_valid():
        return render(request, "own_data.html", {"form": form})
    erasure.erase(listener_of(request))
    logout(request)
    messages.success(request, "Your account and your listening are deleted.")
    return redirect("home")
