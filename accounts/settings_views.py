"""The settings page, and the pages that it leads to."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required, permission_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from . import mail, services
from .access import listener_of, submitted
from .forms import EmailForm, PasswordChangeForm, TimeZoneForm, TokenForm
from .models import Link
from .throttling import TooManyAttemptsError
from .used_links import record_used_link
from .views import dead_link


def _page(request: HttpRequest, **context: Any) -> HttpResponse:
    user = listener_of(request)
    usual = {
        "zone_form": TimeZoneForm(initial={"time_zone": user.time_zone}),
        "token_form": TokenForm(),
        "tokens": user.tokens.all(),
        "unconfirmed_email": settings.SENDS_MAIL and services.unconfirmed_email(user),
    }
    return render(request, "accounts/settings.html", usual | context)


def _done(request: HttpRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("settings")


@never_cache
@login_required
def page(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request)
    if not (form := TimeZoneForm(request.POST)).is_valid():
        return _page(request, zone_form=form)
    services.set_time_zone(user=listener_of(request), **form.cleaned_data)
    return _done(request, "Time zone saved.")


@never_cache
@require_POST
@login_required
def add_token(request: HttpRequest) -> HttpResponse:
    if not (form := TokenForm(request.POST)).is_valid():
        return _page(request, token_form=form)
    _, secret = services.issue_token(user=listener_of(request), name=form.cleaned_data["name"])
    return _page(request, new_token=secret)


@require_POST
@login_required
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    services.revoke_token(token := get_object_or_404(listener_of(request).tokens, pk=token_id))
    return _done(request, f"{token} is signed out.")


@require_POST
@login_required
def sign_out_browsers(request: HttpRequest) -> HttpResponse:
    services.sign_out_browsers(user := listener_of(request))
    update_session_auth_hash(request, user)
    return _done(request, "Every other browser is signed out.")


@sensitive_post_parameters()
@never_cache
@login_required
def change_password(request: HttpRequest) -> HttpResponse:
    user, form = listener_of(request), PasswordChangeForm(request, submitted(request))
    if not form.is_valid():
        return render(request, "accounts/change_password.html", {"form": form})
    password, revoke = form.cleaned_data["new_password1"], form.cleaned_data["revoke_tokens"]
    services.change_password(user=user, password=password, revoke_tokens=revoke)
    update_session_auth_hash(request, user)
    return _done(request, f"Password changed. Other browsers{' and apps' * revoke} are signed out.")


@sensitive_post_parameters()
@never_cache
@login_required
def change_email(request: HttpRequest) -> HttpResponse:
    if not settings.SENDS_MAIL:
        raise Http404
    form = EmailForm(request, submitted(request))
    if form.is_valid():
        try:
            mail.send_confirmation(request, user=listener_of(request), email=form.cleaned_data["email"])
        except TooManyAttemptsError as error:
            form.add_error(None, error)
        else:
            return _done(request, f"Open the link that is on its way to {form.cleaned_data['email']}.")
    return render(request, "accounts/change_email.html", {"form": form})


@never_cache
@login_required
def confirm_email(request: HttpRequest, secret: str) -> HttpResponse:
    """It takes a press of a button, since mail filters open links."""
    user, link = listener_of(request), services.find_link(secret, Link.Purpose.CONFIRM_EMAIL)
    if not link or link.user_id != user.pk:
        return dead_link(request)
    if request.method != "POST":
        return render(request, "accounts/confirm_email.html", {"email": link.email})
    services.set_email(user=user, email=link.email)
    record_used_link(request, title="Your address is confirmed")
    return _done(request, "Address confirmed.")


@require_POST
@login_required
def remove_email(request: HttpRequest) -> HttpResponse:
    services.set_email(user=listener_of(request), email="")
    return _done(request, "Address removed.")


@never_cache
@require_POST
@login_required
@permission_required("accounts.add_link", raise_exception=True)
def invite(request: HttpRequest) -> HttpResponse:
    path = services.issue_link(Link.Purpose.INVITATION)
    return _page(request, invitation=services.public_address(request, path))
