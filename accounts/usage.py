"""When each token was last used. A thread of the web process writes it, so no request waits for that."""

import logging
from threading import Event
from typing import NoReturn

from django.db import DatabaseError, close_old_connections
from django.utils import timezone

from .models import Token

logger = logging.getLogger(__name__)

_used: set[int] = set()
_waiting = Event()


def note(token: Token) -> None:
    if not token.is_in_use:
        _used.add(token.pk)
        _waiting.set()


def save() -> None:
    while _used:
        Token.objects.filter(pk=_used.pop()).update(last_used_at=timezone.now())


def keep_saving() -> NoReturn:
    while True:
        _waiting.wait()
        _waiting.clear()
        try:
            save()
        except DatabaseError as error:  # the token's next use notes it again
            logger.warning("Could not record the use of a token: %r", error)
        close_old_connections()
