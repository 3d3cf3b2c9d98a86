"""What a socket was let in with, and whether that still holds."""

from collections.abc import Collection
from typing import NamedTuple

from django.contrib.sessions.models import Session
from django.utils import timezone

from .models import Token, User


class Credential(NamedTuple):
    """A token, or a session with the hash under which it was signed in."""

    user_id: int
    token_id: int = 0
    session_key: str = ""
    session_hash: str = ""


def lapsed(credentials: Collection[Credential]) -> set[Credential]:
    """Asks the database, since an admin's edit or another process's command sends no word."""
    users = User.objects.filter(is_active=True).only("password", "session_salt")
    active = users.in_bulk({held.user_id for held in credentials})
    tokens = Token.objects.only("pk").in_bulk({held.token_id for held in credentials if held.token_id})
    unexpired = Session.objects.filter(expire_date__gt=timezone.now()).only("pk")
    sessions = unexpired.in_bulk({held.session_key for held in credentials if held.session_key})

    def holds(held: Credential) -> bool:
        if not (user := active.get(held.user_id)):
            return False
        if held.token_id:
            return held.token_id in tokens
        return held.session_key in sessions and held.session_hash == user.get_session_auth_hash()

    return {held for held in credentials if not holds(held)}
