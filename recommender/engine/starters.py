"""What to ask a newcomer: artists to pick from, and songs to rate.

A good question is about something that they probably know, and unlike what they have been asked. Nothing
here depends on the listening of a song that has fewer than `SMALLEST_CROWD` other fans.
"""

from typing import NamedTuple, Self

import numpy as np

from .arrays import Floats, Indices, Longs, Reals, best, locate, look_up
from .catalogue import Catalogue
from .query import SMALLEST_CROWD, HiddenSongs
from .snapshot import Snapshot

SHORTLIST, PER_ARTIST, MOST_TAGS = 2_000, 4, 128
TAGGED, UNTAGGED = 0.5, 0.1  # the fans that a song without a crowd is credited with
RELATED = 0.25  # the least cosine
FAME = 0.25  # the power of an artist's fans that counts beside their likeness to a pick
STRANGE = 0.02  # how likely a song is to be known when it is like nothing that the listener knows
PICKED = 0.5  # added to that for a song by a picked artist
SAME_ARTIST = 0.3  # of its worth is left to a song for each one by its artist that was asked about
ECHO = 0.3  # the share that it loses for each asked song that is just like it


class Answers(NamedTuple):
    songs: Longs  # ids
    stars: Longs  # 0 for a song that the listener does not know


class Shortlist(NamedTuple):
    """The best-known songs, a few for each artist, and one version of each. All are named by id."""

    songs: Catalogue  # by artist, and then the best known first
    fans: Floats
    vectors: Floats  # of length 1, or 0 for a song of which nothing may be said

    @classmethod
    def build(
        cls,
        snapshot: Snapshot,
        listener: int,
        artists: Longs,
        newer: Catalogue,
        hidden: HiddenSongs | None = None,
    ) -> Self:
        """It covers these `artists` too, however little known, and songs `newer` than the snapshot."""
        places = _candidates(snapshot, artists, hidden)
        crowds = _crowds(snapshot, listener, places)
        starts = snapshot.styles.songs.starts
        fans = np.maximum(crowds, np.where(starts[places + 1] > starts[places], TAGGED, UNTAGGED))
        wanted = np.isin(snapshot.catalogue.artists[places], artists)
        kept = np.union1d(best(fans, SHORTLIST), np.flatnonzero(wanted))

        songs = Catalogue(*np.concatenate([snapshot.catalogue.take(places[kept]), newer], axis=1))
        unheard = np.zeros(len(newer.ids), np.int64)
        places, crowds = np.append(places[kept], unheard - 1), np.append(crowds[kept], unheard)
        fans = np.append(fans[kept], unheard + UNTAGGED).astype(np.float32)
        order = np.lexsort((songs.ids, -fans, songs.artists))
        order = order[np.sort(np.unique(songs.works[order], return_index=True)[1])]
        order = order[_turns(songs.artists[order]) < PER_ARTIST]
        return cls(songs.take(order), fans[order], _vectors(snapshot, places[order], crowds[order]))

    def by_artist(self) -> Self:
        """Each artist's best-known song, with the fans and the style of them all."""
        firsts = np.flatnonzero(_turns(self.songs.artists) == 0)
        fans, vectors = (np.add.reduceat(values, firsts) for values in (self.fans, self.vectors))
        return type(self)(self.songs.take(firsts), fans, _unit(vectors))


def spread(artists: Shortlist, shown: Longs, count: int) -> Longs:
    """Well-known artists, each unlike those before it and those `shown`; as the songs that stand for them."""
    worth = np.sqrt(artists.fans, dtype=np.float64)
    chosen: list[int] = []

    def show(place: int) -> None:
        # A little is left even to an artist's twin, who comes last.
        worth[:] *= 1.001 - _likeness(artists.vectors, artists.vectors[place]) ** 2
        worth[place] = 0

    for place in np.flatnonzero(np.isin(artists.songs.artists, shown)).tolist():
        show(place)
    while len(chosen) < count and worth.any():
        chosen.append(int(worth.argmax()))
        show(chosen[-1])
    return artists.songs.ids[chosen]


def related(artists: Shortlist, artist: int, shown: Longs, count: int) -> Longs:
    """Well-known artists like this one, other than those `shown`; as the songs that stand for them."""
    ids = artists.songs.artists
    likeness = _likeness(artists.vectors, artists.vectors[ids == artist].sum(axis=0))
    near = np.flatnonzero((likeness >= RELATED) & ~np.isin(ids, np.append(shown, artist)))
    return artists.songs.ids[near[best(likeness[near] ** 2 * artists.fans[near] ** FAME, count)]]


def questions(shortlist: Shortlist, picks: Longs, answers: Answers, barred: Longs, count: int) -> Longs:
    """The songs to ask about next: the likeliest to be known, and the least like those already asked about.

    Picked artists come first, until a song by each is rated.
    No song is asked about that was answered, or whose work is `barred`.
    """
    (ids, artists, works), fans, vectors = shortlist
    order = np.argsort(ids)
    found = locate(ids[order], answers.songs)
    asked, stars = order[found[found >= 0]], answers.stars[found >= 0]

    picked = np.isin(artists, picks)
    leading = picked & (_turns(artists) == 0)
    liked = np.union1d(np.flatnonzero(leading), asked[stars >= 3])
    known = STRANGE + PICKED * picked + np.linalg.norm(_likeness(vectors, vectors[liked].T) ** 3, axis=1)
    worth = known.astype(np.float64) * fans
    worth *= np.prod(1 - _likeness(vectors, vectors[asked[(stars > 0) & (stars < 3)]].T) ** 2 / 2, axis=1)
    worth[np.isin(works, barred)] = 0
    chosen: list[int] = []

    def ask(places: Longs) -> None:
        same = artists[:, None] == artists[places]
        echoes = 1 - ECHO * _likeness(vectors, vectors[places].T) ** 2
        worth[:] *= np.where(same, SAME_ARTIST, echoes).prod(axis=1, dtype=np.float64)
        worth[places] = 0

    ask(asked)
    while len(chosen) < count and worth.any():
        owed = worth * (picked & ~np.isin(artists, artists[[*asked[stars > 0], *chosen]]))
        chosen.append(int((owed if owed.any() else worth).argmax()))
        ask(np.array(chosen[-1:]))
    return ids[chosen]


def _candidates(snapshot: Snapshot, artists: Longs, hidden: HiddenSongs | None) -> Longs:
    """Ascending places. Where crowds are few, the catalogue's first songs make up the number."""
    airplay = snapshot.airplay
    rows = locate(airplay.artist_ids, artists)
    visible = np.ones(len(airplay.fans), np.bool_)
    if hidden:
        visible[hidden.indexes] = False
    described, search_limit = snapshot.features.described, SHORTLIST + (len(hidden.indexes) if hidden else 0)
    parts = (
        np.flatnonzero(airplay.fans >= SMALLEST_CROWD),
        described[:search_limit][visible[described[:search_limit]]][:SHORTLIST],
        np.flatnonzero(visible[:search_limit])[:SHORTLIST],
        airplay.discographies.take(rows[rows >= 0]).columns,
    )
    listed = np.zeros(len(airplay.fans), np.bool_)
    for places in parts:
        listed[places] = True
    return np.flatnonzero(listed & visible)


def _crowds(snapshot: Snapshot, listener: int, places: Longs) -> Reals:
    """Each song's fans other than the listener, or 0 where they are too few to be spoken of."""
    own = snapshot.history.of(int(locate(snapshot.listener_ids, np.array([listener]))[0]))
    is_own = np.zeros(len(snapshot.airplay.fans), np.bool_)
    is_own[own.ratings["song"]] = is_own[own.plays["song"]] = True
    others = snapshot.airplay.fans[places] - is_own[places]
    return np.where(others >= SMALLEST_CROWD, others, 0)


def _vectors(snapshot: Snapshot, places: Longs, crowds: Reals) -> Floats:
    """Who listens to each song, beside how it is tagged."""
    factors, styles = snapshot.factors, snapshot.styles.songs
    rows = np.where(crowds > 0, look_up(factors.song_places, places), 0) - 1
    heard = _unit(factors.vectors[rows[rows >= 0]])
    listening = np.zeros((len(places), factors.vectors.shape[1]), np.float32)
    listening[rows >= 0] = heard - heard.sum(axis=0) / max(len(heard), 1)  # what all share tells nothing

    trained = np.flatnonzero(places >= 0)
    tagging = styles.take(places[trained])
    holders = np.repeat(trained, np.diff(tagging.starts))
    _, tags, uses = np.unique(tagging.columns, return_inverse=True, return_counts=True)
    columns = np.argsort(np.argsort(-uses, kind="stable"))[tags]
    common = columns < MOST_TAGS
    tagged = np.zeros((len(places), min(len(uses), MOST_TAGS)), np.float32)
    tagged[holders[common], columns[common]] = tagging.values[common]
    return _unit(np.hstack([_unit(listening), _unit(tagged)]))


def _turns(groups: Indices) -> Longs:
    """For ascending groups: how many of its group come before each entry."""
    return np.arange(len(groups)) - groups.searchsorted(groups)


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    return units


def _likeness(vectors: Floats, others: Floats) -> Floats:
    likeness: Floats = np.clip(vectors @ others, 0, 1)
    return likeness
