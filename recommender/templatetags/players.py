from datetime import datetime, timedelta
from typing import Any

from django import template
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.timesince import timesince

from accounts.models import User
from recommender.models import Song
from recommender.playlist_files import FORMATS
from recommender.selectors import connections
from recommender.selectors.outlets import Outlets

register = template.Library()


@register.filter
def ago(time: datetime) -> str:
    return "just now" if timezone.now() - time < timedelta(minutes=1) else f"{timesince(time, depth=1)} ago"


@register.filter
def hash_session_key(session_key: str | None) -> str:
    """Return an identifier of the sign-in session that does not reveal `session_key` to scripts."""
    return salted_hmac("musicrec.player", session_key or "", algorithm="sha256").hexdigest()[:16]


@register.inclusion_tag("players/outlet.html")
def outlet(song: Song, outlets: Outlets) -> dict[str, Any]:
    """A play button, or else a link to a search."""
    return {"outlet": outlets.by_song.get(song.pk), "service": outlets.service.label}


@register.inclusion_tag("players/downloads.html")
def downloads(outlets: Outlets, name: str) -> dict[str, Any]:
    """Links that name the very songs on the page, which the same question might not give twice."""
    return {"songs": ",".join(map(str, outlets.by_song)), "name": name, "formats": FORMATS}


@register.inclusion_tag("players/problems.html")
def outside_problems(user: User) -> dict[str, Any]:
    return {"problems": connections.problems(user)}
