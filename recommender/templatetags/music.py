from django import template
from django.urls import reverse
from django.utils.html import format_html

from accounts.models import User
from recommender import phrases
from recommender.models import Artist, Block, Song

register = template.Library()
register.filter(phrases.percent)

HUES, PATTERNS = 12, 4  # as many as songs.css has


@register.inclusion_tag("dashboard/cover.html")
def cover(song: Song) -> dict[str, object]:
    """A stand-in for cover art: a colour for each artist, a pattern for each song, and initials."""
    initials = [word[0] for word in song.credit.removeprefix("The ").split() if word[0].isalnum()]
    return {
        "hue": song.artist_id * 5 % HUES,
        "pattern": song.pk % PATTERNS,
        "initials": "".join(initials[:2]) or "♪",
    }


@register.inclusion_tag("dashboard/cover.html")
def artist_cover(artist: Artist) -> dict[str, object]:
    return cover(Song(pk=artist.pk, artist=artist, credit=artist.name))


@register.inclusion_tag("dashboard/cover.html")
def monogram(number: int, name: str) -> dict[str, object]:
    """A cover for a mix or a friend: its first letter, on a colour that follows from its id."""
    return {"hue": number * 5 % HUES, "pattern": number % PATTERNS, "initials": name[:1]}


@register.simple_tag
def block_of(artist: Artist, user: User) -> Block | None:
    return user.block_set.filter(artist=artist, until=None).first()


@register.simple_tag(takes_context=True)
def section(context: template.RequestContext, page: str, *within: str) -> str:
    """The attributes of a link to a page, marked as current there and on the pages within it."""
    here = context.request.resolver_match and context.request.resolver_match.url_name
    current = "page" if here == page else "true" if here in within else "false"
    return format_html('href="{}" aria-current="{}"', reverse(page), current)
