"""Getting in: sign-up, and passwords that are set by a link."""

from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from . import mail, services
from .access import submitted
from .forms import ForgottenPasswordForm, NewPasswordForm, SignUpForm
from .models import Link
from .throttling import TooManyAttemptsError
from .used_links import record_used_link, render_used_link


def site(request: HttpRequest) -> dict[str, Any]:
    """Template context for every page."""
    return {
        "is_demo": settings.DEMO,
        "sends_mail": settings.SENDS_MAIL,
        "sign_up_is_open": services.sign_up_is_open,
        "has_admin": services.has_admin,
    }


def dead_link(request: HttpRequest) -> HttpResponse:
    return render_used_link(request) or render(request, "accounts/dead_link.html", status=404)


@sensitive_post_parameters()
@never_cache
def sign_up(request: HttpRequest, secret: str | None = None) -> HttpResponse:
    link = services.find_link(secret, Link.Purpose.INVITATION, Link.Purpose.FIRST_ADMIN) if secret else None
    if secret and not link:
        return dead_link(request)
    if not link and not services.sign_up_is_open():
        return render(request, "accounts/invitation_only.html", status=403)
    form = SignUpForm(submitted(request), link)
    if form.is_valid():
        user = form.save(commit=False)
        try:
            services.sign_up(user=user, link=link)
        except services.LinkUsedError:
            return dead_link(request)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            login(request, user)
            record_used_link(request, title="Your account is ready")
            return redirect(settings.SIGN_UP_REDIRECT_URL)
    return render(request, "accounts/sign_up.html", {"form": form})


@never_cache
def forgotten_password(request: HttpRequest) -> HttpResponse:
    if not settings.SENDS_MAIL:
        raise Http404
    form = ForgottenPasswordForm(submitted(request))
    if form.is_valid():
        try:
            mail.send_password_links(request, form.cleaned_data["name"])
        except TooManyAttemptsError as error:
            form.add_error(None, error)
    return render(request, "accounts/forgotten_password.html", {"form": form})


@sensitive_post_parameters()
@never_cache
def set_password(request: HttpRequest, secret: str) -> HttpResponse:
    link = services.find_link(secret, Link.Purpose.SET_PASSWORD)
    if not (link and link.user):
        return dead_link(request)
    form = NewPasswordForm(link.user, submitted(request))
    if form.is_valid():
        try:
            services.reset_password(user=link.user, password=form.cleaned_data["new_password1"], link=link)
        except services.LinkUsedError:
            return dead_link(request)
        login(request, link.user)
        record_used_link(request, title="Your password is set")
        return redirect(settings.LOGIN_REDIRECT_URL)
    return render(request, "accounts/set_password.html", {"form": form, "listener": link.user})
