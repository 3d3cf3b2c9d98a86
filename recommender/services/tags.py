"""Puts tags on songs and artists. Each keeps its strongest few, at the highest weight ever given."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models.expressions import RawSQL

from recommender import bulk
from recommender.importers.records import Weighted
from recommender.importers.tags import describing
from recommender.models import Artist, ArtistTag, Song, SongTag, Tag

from . import catalogue

MOST_TAGS = 12

Offers = Sequence[tuple[int, Weighted]]


@transaction.atomic
def tag_songs(offers: Offers, *, extend: bool = True) -> list[bool]:
    """Says which offers changed anything. Without `extend`, only a song that has no tags takes any."""
    songs = Song.objects.filter(pk__in=bulk.among({song for song, tags in offers if tags})).order_by("pk")
    artists = dict(songs.select_for_update(of=["self"]).values_list("pk", "artist__name"))
    useful = _add(SongTag, "song", artists, offers, extend)
    catalogue.touch(Song.objects.filter(pk__in=_changed(offers, useful)))
    return useful


@transaction.atomic
def tag_artists(offers: Offers) -> list[bool]:
    artists = Artist.objects.filter(pk__in={artist for artist, tags in offers if tags}).order_by("pk")
    names = dict(artists.select_for_update().values_list("pk", "name"))
    useful = _add(ArtistTag, "artist", names, offers, extend=True)
    catalogue.touch(Song.objects.filter(artist__in=_changed(offers, useful)))
    return useful


def _changed(offers: Offers, useful: list[bool]) -> RawSQL | tuple[()]:
    return bulk.among({owner for (owner, _), is_useful in zip(offers, useful, strict=True) if is_useful})


def _add(
    model: type[SongTag | ArtistTag], field: str, artists: Mapping[int, str], offers: Offers, extend: bool
) -> list[bool]:
    """`artists` has the artist's name for each song or artist to be tagged."""
    weights: defaultdict[int, dict[str, float]] = defaultdict(dict)
    stored: dict[tuple[int, str], int] = {}
    links = model._default_manager.filter(**{f"{field}__in": bulk.among(artists)})
    for pk, owner, key, weight in links.values_list("pk", field, "tag__key", "weight"):
        weights[owner][key], stored[owner, key] = weight, pk
    closed = set() if extend else set(weights)

    names: dict[str, str] = {}
    raised_by: dict[tuple[int, str], int] = {}
    for place, (owner, tags) in enumerate(offers):
        for text, weight in () if owner in closed else tags:
            if (tag := describing(text, artists[owner])) and weight > weights[owner].get(tag.key, 0):
                names.setdefault(tag.key, tag.name)
                weights[owner][tag.key], raised_by[owner, tag.key] = weight, place

    new, gone = [], []
    for owner in dict.fromkeys(owner for owner, _ in raised_by):
        # The sort is stable, so a newcomer never displaces its equal, and a second run changes nothing.
        ranked = sorted(weights[owner], key=weights[owner].__getitem__, reverse=True)
        if raised := [(owner, key) for key in ranked[:MOST_TAGS] if (owner, key) in raised_by]:
            new += raised
            gone += raised + [(owner, key) for key in ranked[MOST_TAGS:]]
    model._default_manager.filter(
        pk__in=bulk.among([stored[link] for link in gone if link in stored])
    ).delete()
    ids = _ensure_tags({key: names[key] for _, key in new})
    bulk.insert(
        model, [field, "tag", "weight"], [(owner, ids[key], weights[owner][key]) for owner, key in new]
    )
    useful = {raised_by[link] for link in new}
    return [place in useful for place in range(len(offers))]


def _ensure_tags(names: Mapping[str, str]) -> dict[str, int]:
    bulk.insert(Tag, ["key", "name"], sorted(names.items()))
    return dict(Tag.objects.filter(key__in=bulk.among(names)).values_list("key", "id"))
