"""The two mails that a listener can ask for: one confirms their address, and one resets their password."""

import logging
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest
from django.template.loader import render_to_string

from . import services, throttling
from .models import Link, User, fold

logger = logging.getLogger(__name__)

# A reply that waited for the mail server would tell who has an account, and a broker would store the link.
_postman = ThreadPoolExecutor(1, thread_name_prefix="mail")


@transaction.atomic
def send_password_links(request: HttpRequest, name: str) -> None:
    """To whoever has this name or address, if anyone. A household may share an address."""
    throttling.count_mail(request, name)
    named = User.objects.filter(Q(folded_name=fold(name)) | Q(email__iexact=name), is_active=True)
    for user in named.exclude(email=""):
        _send_link(Link.Purpose.SET_PASSWORD, user, user.email, "Set a new musicrec password")


@transaction.atomic
def send_confirmation(request: HttpRequest, *, user: User, email: str) -> None:
    """The address counts only once its link is followed, so a mistyped one opens the account to nobody."""
    throttling.count_mail(request, user.username)
    _send_link(Link.Purpose.CONFIRM_EMAIL, user, email, "Confirm your address for musicrec")


def _send_link(purpose: str, user: User, email: str, subject: str) -> None:
    link = settings.PUBLIC_URL + services.issue_link(purpose, user=user, email=email)
    body = render_to_string(f"accounts/mail/{purpose}.txt", {"listener": user, "link": link})
    transaction.on_commit(lambda: _postman.submit(_deliver, subject, body, email))


def _deliver(subject: str, body: str, email: str) -> None:
    try:
        send_mail(subject, body, None, [email])
    except Exception as error:
        logger.error("Could not send mail. Check MUSICREC_MAIL_URL. %s: %s", type(error).__name__, error)
