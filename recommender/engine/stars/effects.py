"""The compiled loops that solve for the effects and add them up.

It is ridge regression, solved by stochastic dual coordinate ascent. Each rating has a *pull*, its residual
over the variance of the noise, and an effect is its own variance times the summed pulls of the ratings that
it bears on. So one number for each rating stores all of the personal effects, and a new rating needs only a
few more steps.

A table of effects has a row for each trait, artist or song, a first column for "always", and a column for
each value of a context dimension.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from ..arrays import Flags, Floats, Ints, Longs, Reals, Records
from ..context import BITS, FIELD, MAX_DIMENSIONS
from ..hashing import number_keys, number_of
from .traits import ARTIST, SONG, Traits
from .variances import PERSONAL, SHARED, Variances

CELLS = MAX_DIMENSIONS << BITS  # a cell is a dimension's place and value in one number
OWN_WORD = 0.8  # the share of a rating's residual that holds again in the same stated context

Terms = tuple[int, int, int, int]  # the span of a song's traits, its artist's row and its own; -1 for none


class Shared(NamedTuple):
    """The effects that hold for everyone. A song or artist with fewer than two raters has no row (-1)."""

    mean: float
    traits: Traits
    variances: Variances
    table: Floats
    columns: Longs  # by cell; 0 for one that no rating has
    rows: Ints  # for each song, its artist's row and its own; lastly none, for a song that is not listed


class Personal(NamedTuple):
    """One listener's effects. Those on single songs are in no table: they are summed from the pulls."""

    ratings: Records  # by song
    pulls: Floats
    table: Floats
    columns: Longs
    rows: Ints  # of each rating's artist
    artists: Longs  # ids, in the order of their rows, which follow those of the traits
    slots: Ints  # the hash table of `artists`


@njit(nogil=True, cache=True)
def personal(
    shared: Shared, columns: Longs, ratings: Records, artists: Longs, pulls: Floats, with_traits: bool
) -> Personal:
    """The effects that follow from these pulls. `artists` are those of each rating."""
    distinct, slots, rows = number_keys(artists)
    rows += len(shared.traits.kinds)
    height = len(shared.traits.kinds) + len(distinct)
    table, (used, scales) = np.zeros((height, columns.max() + 1), np.float32), _buffers()
    for rating in range(len(ratings)):
        count = _occasions(ratings[rating]["context"], columns, shared.variances.dimensions, used, scales)
        first, end = _entries(shared.traits, ratings[rating]["song"]) if with_traits else (0, 0)
        _add(table, shared, PERSONAL, (first, end, rows[rating], -1), used, scales, count, pulls[rating])
    return Personal(ratings, pulls, table, columns, rows, distinct, slots)


@njit(nogil=True, cache=True)
def settle(shared: Shared, own: Personal, order: Longs, targets: Reals, sharing: bool) -> float:
    """Give each rating in `order` the pull that is best beside all others; return the summed squared misses.

    When `sharing`, the shared effects are read and moved too. Otherwise `targets` are already rid of them.
    """
    ratings, pulls, variances, (used, scales) = own.ratings, own.pulls, shared.variances, _buffers()
    always, in_context = variances.effects[PERSONAL, SONG, 0], variances.effects[PERSONAL, SONG, 1]
    misses = 0.0
    for rating in order:
        song, context = ratings[rating]["song"], ratings[rating]["context"]
        count = _occasions(context, own.columns, variances.dimensions, used, scales)
        first, end = _entries(shared.traits, song)
        mine = first, end, own.rows[rating], -1
        listed = song if sharing else -1
        everyones = first, end, shared.rows[listed, 0], shared.rows[listed, 1]
        fitted, spread = _read(own.table, shared, PERSONAL, mine, used, scales, count)
        if sharing:
            more, wider = _read(shared.table, shared, SHARED, everyones, used, scales, count)
            fitted, spread = fitted + more, spread + wider
        other = rating
        while other and ratings[other - 1]["song"] == song:
            other -= 1
        while other < len(ratings) and ratings[other]["song"] == song:
            alike = always + in_context * _agreement(context, ratings[other]["context"], variances.dimensions)
            fitted += alike * pulls[other]
            spread += alike * (other == rating)
            other += 1

        miss = targets[rating] - fitted - variances.noise * pulls[rating]
        change = miss / (spread + variances.noise)
        misses += miss * miss
        pulls[rating] += change
        _add(own.table, shared, PERSONAL, mine, used, scales, count, change)
        if sharing:
            _add(shared.table, shared, SHARED, everyones, used, scales, count, change)
    return misses


@njit(nogil=True, cache=True)
def sweep(
    shared: Shared,
    starts: Longs,
    ratings: Records,
    artists: Longs,
    pulls: Floats,
    listeners: Longs,
    draws: Reals,
) -> float:
    """One step for every rating, listener by listener. `draws`, from 0 to 1, shuffle each one's ratings."""
    misses, yes = 0.0, len(listeners) > 0  # not the literal, for which numba would compile the callees again
    for listener in listeners:
        span = slice(starts[listener], starts[listener + 1])
        own = personal(shared, shared.columns, ratings[span], artists[span], pulls[span], yes)
        order, targets = np.zeros(len(own.ratings), np.int64), np.empty(len(own.ratings))
        for rating, draw in enumerate(draws[span]):
            other = int(draw * (rating + 1))
            order[rating], order[other] = order[other], rating
            targets[rating] = own.ratings[rating]["stars"] - shared.mean
        misses += settle(shared, own, order, targets, yes)
    return misses


@njit(nogil=True, cache=True)
def common(shared: Shared, songs: Longs, rows: Ints, contexts: Longs) -> Reals:
    """What is expected of anyone, for each song in its own context."""
    expected, (used, scales) = np.empty(len(songs)), _buffers()
    for case in range(len(songs)):
        count = _occasions(contexts[case], shared.columns, shared.variances.dimensions, used, scales)
        first, end = _entries(shared.traits, songs[case])
        fitted, _ = _read(
            shared.table, shared, SHARED, (first, end, rows[case, 0], rows[case, 1]), used, scales, count
        )
        expected[case] = shared.mean + fitted
    return expected


@njit(nogil=True, cache=True)
def expect(
    shared: Shared,
    own: Personal,
    songs: Longs,
    artists: Longs,
    rows: Ints,
    firsts: Longs,
    mixes: Floats,
    stated: int,
) -> Reals:
    """Mix × song: the sum of a song's effects, with the columns weighted as each row of `mixes` says.

    `firsts` is where each song's ratings would begin among the listener's.
    """
    _, traits, weights = shared.traits.songs
    ratings, variances, (used, scales) = own.ratings, shared.variances, _buffers()
    always, in_context = variances.effects[PERSONAL, SONG, 0], variances.effects[PERSONAL, SONG, 1]
    sums, worth = np.zeros((len(mixes), len(songs))), np.empty(len(shared.traits.kinds))
    for row in range(len(mixes)):
        mix = mixes[row]
        for trait in range(len(worth)):
            worth[trait] = _mixed(shared.table, trait, mix) + _mixed(own.table, trait, mix)
        for case, song in enumerate(songs):
            total = _mixed(shared.table, rows[case, 0], mix) + _mixed(shared.table, rows[case, 1], mix)
            artist = number_of(own.artists, own.slots, artists[case])
            total += _mixed(own.table, len(worth) + artist if artist >= 0 else -1, mix)
            first, end = _entries(shared.traits, song)
            for entry in range(first, end):
                total += weights[entry] * worth[traits[entry]]

            rating, said, sayings = firsts[case], 0.0, 0
            while rating < len(ratings) and ratings[rating]["song"] == song:
                count = _occasions(
                    ratings[rating]["context"], own.columns, variances.dimensions, used, scales
                )
                alike = always * mix[0]
                for occasion in range(count):
                    alike += in_context * scales[occasion] * mix[used[occasion]]
                total += alike * own.pulls[rating]
                # A rating for all contexts is no part of what this context changes.
                if ratings[rating]["stated"] == stated and (stated or mix[0]):
                    said, sayings = said + own.pulls[rating], sayings + 1
                rating += 1
            sums[row, case] = total + OWN_WORD * variances.noise * said / max(sayings, 1)
    return sums


@njit(nogil=True, cache=True)
def count_cells(contexts: Longs) -> Longs:
    """How many of the contexts have each cell."""
    counts = np.zeros(CELLS, np.int64)
    for context in contexts:
        first = 0
        while context:
            counts[first + (context & FIELD)] += context & FIELD != 0
            context, first = context >> BITS, first + FIELD + 1
    return counts


@njit(nogil=True, cache=True)
def carry_over(old: Records, old_pulls: Floats, live: Records) -> tuple[Floats, Flags, Flags]:
    """The live ratings' pulls so far, which of them are new, and which old ones are gone. Both go by song."""
    pulls, new, gone = (
        np.zeros(len(live), np.float32),
        np.ones(len(live), np.bool_),
        np.ones(len(old), np.bool_),
    )
    first = 0
    for place in range(len(live)):
        record = live[place]
        while first < len(old) and old[first]["song"] < record["song"]:
            first += 1
        for other in range(first, len(old)):
            if old[other]["song"] != record["song"]:
                break
            if old[other]["stars"] == record["stars"] and old[other]["context"] == record["context"]:
                pulls[place], new[place], gone[other], first = old_pulls[other], False, False, other + 1
                break
    return pulls, new, gone


@register_jitable
def _buffers() -> tuple[Longs, Floats]:
    return np.empty(MAX_DIMENSIONS, np.int64), np.empty(MAX_DIMENSIONS, np.float32)


@register_jitable(fastmath=True, forceinline=True)
def _occasions(context: int, columns: Longs, dimensions: Reals, used: Longs, scales: Floats) -> int:
    """Fill in the columns of a context and the scales of their variances; return how many there are."""
    count, place = 0, 0
    while context:
        used[count], scales[count] = columns[place << BITS | context & FIELD], dimensions[place]
        count += used[count] > 0
        context, place = context >> BITS, place + 1
    return count


@register_jitable(fastmath=True, forceinline=True)
def _agreement(context: int, other: int, dimensions: Reals) -> float:
    total, place = 0.0, 0
    while context:
        if context & FIELD and not (context ^ other) & FIELD:
            total += dimensions[place]
        context, other, place = context >> BITS, other >> BITS, place + 1
    return total


@register_jitable(fastmath=True, forceinline=True)
def _mixed(table: Floats, row: int, mix: Floats) -> float:
    total = np.float32(0)
    if row >= 0:
        for column in range(table.shape[1]):
            total += table[row, column] * mix[column]
    return float(total)


@register_jitable(fastmath=True, forceinline=True)
def _entries(traits: Traits, song: int) -> tuple[int, int]:
    """Where a song's traits begin and end."""
    starts = traits.songs.starts
    listed = song if 0 <= song < len(starts) - 2 else len(starts) - 2
    return starts[listed], starts[listed + 1]


@register_jitable(fastmath=True, forceinline=True)
def _term(traits: Traits, entry: int, terms: Terms) -> tuple[int, float, int]:
    """The row, weight and kind of a trait. The two entries after the last are the artist and the song."""
    _, end, artist_row, song_row = terms
    if entry < end:
        row = traits.songs.columns[entry]
        return row, traits.songs.values[entry], traits.kinds[row]
    return (artist_row if entry == end else song_row), 1.0, ARTIST + entry - end


@register_jitable(fastmath=True, forceinline=True)
def _read(
    table: Floats, shared: Shared, scope: int, terms: Terms, used: Longs, scales: Floats, count: int
) -> tuple[float, float]:
    """The sum of a table's effects on one rating, and its variance before any rating is seen."""
    variances, total, spread, scale = shared.variances.effects, 0.0, 0.0, 0.0
    for occasion in range(count):
        scale += scales[occasion]
    for entry in range(terms[0], terms[1] + 2):
        row, weight, kind = _term(shared.traits, entry, terms)
        if row >= 0:
            effect = table[row, 0]
            for occasion in range(count if variances[scope, kind, 1] else 0):
                effect += table[row, used[occasion]]
            total += weight * effect
            spread += weight * weight * (variances[scope, kind, 0] + variances[scope, kind, 1] * scale)
    return total, spread


@register_jitable(fastmath=True, forceinline=True)
def _add(
    table: Floats,
    shared: Shared,
    scope: int,
    terms: Terms,
    used: Longs,
    scales: Floats,
    count: int,
    pull: float,
) -> None:
    """Move a table's effects on one rating by that rating's pull."""
    variances = shared.variances.effects
    for entry in range(terms[0], terms[1] + 2):
        row, weight, kind = _term(shared.traits, entry, terms)
        if row >= 0:
            table[row, 0] += pull * weight * variances[scope, kind, 0]
            step = np.float32(pull * weight * variances[scope, kind, 1])
            for occasion in range(count if step else 0):
                table[row, used[occasion]] += step * scales[occasion]
