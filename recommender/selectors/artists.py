"""Lets listening that is known only by artist inform lists of songs."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Func, IntegerField, OuterRef, Subquery

from recommender.models import ArtistTotal, Listen, PlayTotal, Rating, Song

SONGS_PER_ARTIST = 3


def totals_as_song_plays() -> Iterator[tuple[int, int, int]]:
    """(listener, song, plays): each artist total, shared among the artist's best-known songs."""
    songs = _best_known_songs()
    for user, artist, plays in ArtistTotal.objects.values_list("user", "artist", "plays").iterator():
        chosen = songs.get(artist, [])[:plays]
        for place, song in enumerate(chosen):
            yield user, song, plays // len(chosen) + (place < plays % len(chosen))


def _best_known_songs() -> dict[int, list[int]]:
    """For each artist with a total, the songs with the most history here, one version of each."""
    count = Func("song", function="COUNT", output_field=IntegerField())
    listens, totals, ratings = (
        Subquery(model.objects.filter(song=OuterRef("pk")).values_list(count))
        for model in (Listen, PlayTotal, Rating)
    )
    songs = Song.objects.filter(artist__in=ArtistTotal.objects.values("artist"))
    ranked = songs.order_by((listens + totals + ratings).desc(), "pk").values_list("artist", "work", "pk")
    versions: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for artist, work, song in ranked.iterator():
        if len(versions[artist]) < SONGS_PER_ARTIST:
            versions[artist].setdefault(work, song)
    return {artist: list(by_work.values()) for artist, by_work in versions.items()}
