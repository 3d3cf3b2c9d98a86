"""How much each family of effects matters here, and so how far its effects are shrunk (empirical Bayes).

The exact likelihood costs the cube of the number of ratings. This maximises a composite one: the sum over
a bounded sample of small blocks of ratings, each of which has a listener, an artist or a context in common.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

from ..arrays import Indices, Longs, Reals, Records
from ..context import MAX_DIMENSIONS, value_numbers
from ..log import DAY
from .traits import ANY, ARTIST, AUDIENCE, BAND, KINDS, SONG, TAG, TASTE, Traits

SHARED, PERSONAL = 0, 1
BLOCK, BLOCKS = 40, 80  # ratings in a block; most blocks in each order
DOUBT = 1.5  # the standard deviation of a variance's logarithm, before any rating
# A listener's ratings are alike for a spell. That says nothing about another time, but unless it has
# variances of its own while the others are learned, it passes for an effect of the month or the weather.
SPELLS = (DAY, 60 * DAY)  # seconds in which the likeness fades
SPELL_PRIORS = (0.02, 0.02)
CLOCK = 0.05  # what a dimension read from the clock is expected to matter, beside a stated one
STEPS = 25  # of the optimiser


class Variances(NamedTuple):
    """In stars squared."""

    effects: Reals  # [shared or personal, kind of trait, always or in a context]
    dimensions: Reals  # scales the effects in a context, by the place of its dimension
    noise: float

    @classmethod
    def prior(cls) -> Self:
        """Each line has the shared, then the personal pair. A variance of 0 stays 0."""
        effects = np.empty((2, len(KINDS), 2))
        effects[:, ANY] = (0.03, 0.003), (0.15, 0.015)
        effects[:, TAG] = (0.02, 0.003), (0.08, 0.015)
        effects[:, BAND] = (0.005, 0.001), (0.01, 0.003)
        effects[:, AUDIENCE] = (0.01, 0), (0.03, 0)
        effects[:, TASTE] = (0, 0), (1, 0)  # the axes carry their own scale
        effects[:, ARTIST] = (0.04, 0.003), (0.1, 0.008)
        effects[:, SONG] = (0.06, 0.003), (0.4, 0.03)
        return cls(effects, np.ones(MAX_DIMENSIONS), 0.2)

    def after_tastes(self, unexplained: float) -> Self:
        """What remains once axes of taste have taken their part of the differences between songs."""
        effects = self.effects.copy()
        effects[PERSONAL, SONG, 0] *= unexplained
        return self._replace(effects=effects, noise=self.noise * unexplained)

    @classmethod
    def learn(
        cls, ratings: Records, listeners: Indices, artists: Longs, mean: float, traits: Traits
    ) -> Variances:
        """The most probable variances. `listeners` and `artists` are those of each rating."""
        prior = cls.prior()
        if listeners[0] == listeners[-1]:  # all effects of a lone listener are personal, so they follow edits
            prior.effects[PERSONAL] += prior.effects[SHARED]
            prior.effects[SHARED] = 0
        clocked = int(np.bitwise_or.reduce(ratings["context"] ^ ratings["stated"]))
        prior.dimensions[[value_numbers(clocked, place) >= 0 for place in range(MAX_DIMENSIONS)]] = CLOCK
        picked, repeats = _sample(ratings, listeners, artists)
        blocks = _Blocks(ratings[picked], listeners[picked], artists[picked], mean, traits)
        centre = np.concatenate([prior.effects.ravel(), prior.dimensions, [prior.noise], SPELL_PRIORS])
        noise = prior.effects.size + MAX_DIMENSIONS  # its place

        def unpack(values: Reals) -> Variances:
            effects, dimensions = np.split(values[:noise], [prior.effects.size])
            return cls(effects.reshape(prior.effects.shape), dimensions, float(values[noise]))

        def cost(logs: Reals) -> tuple[float, Reals]:
            values = centre * np.exp(logs)
            misfit, slopes = blocks.misfit(unpack(values), values[noise + 1 :])
            surprise = float(logs @ logs) / DOUBT**2 / 2
            return misfit / repeats + surprise, slopes * values / repeats + logs / DOUBT**2

        # The bounds keep the blocks invertible and the solver quick when ratings are all alike.
        bounds = [(-1.0 if place == noise else -6.0, 4.0) for place in range(len(centre))]
        start = np.zeros(len(centre))
        found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": STEPS})
        values = centre * np.exp(found.x)
        values[noise] += values[noise + 1 :].sum() * np.mean(ratings["time"] != 0)
        return unpack(values)


def _sample(ratings: Records, listeners: Indices, artists: Longs) -> tuple[Longs, float]:
    """Block × the places of its ratings, and in how many blocks a rating is on average."""
    songs, contexts = ratings["song"], ratings["context"]
    size = min(BLOCK, len(ratings))
    count = min(BLOCKS, -(-len(ratings) // size))
    spans = np.linspace(0, len(ratings) - size, count).astype(np.int64)[:, None] + np.arange(size)
    orders = [(songs, artists, listeners), (contexts, listeners), (songs, artists), (artists, contexts)]
    picked = np.concatenate([np.lexsort(keys)[spans] for keys in orders])
    return picked, picked.size / len(np.unique(picked))


class _Blocks:
    """What every two ratings of a block have in common."""

    def __init__(
        self, ratings: Records, listeners: Indices, artists: Longs, mean: float, traits: Traits
    ) -> None:
        def same(values: Indices) -> Reals:
            equal: Reals = (values[:, :, None] == values[:, None, :]).astype(np.float32)
            return equal

        described = traits.dense(ratings["song"].ravel()).reshape(*ratings.shape, -1)
        parts = [described[:, :, traits.kinds == kind] for kind in range(ARTIST)]
        alike = np.array(
            [*(part @ part.swapaxes(1, 2) for part in parts), same(artists), same(ratings["song"])]
        )
        self.alike = np.concatenate([alike, alike * same(listeners)]).reshape(2 * len(KINDS), -1)
        values = [value_numbers(ratings["context"], place) for place in range(MAX_DIMENSIONS)]
        self.places = [place for place, numbers in enumerate(values) if numbers.max() >= 0]
        self.agree = np.array(
            [same(values[place]) * (values[place] >= 0)[:, None] for place in self.places], np.float32
        ).reshape(len(self.places), self.alike.shape[1])
        times = ratings["time"]
        gaps = np.abs(times[:, :, None] - times[:, None])
        timed = same(listeners) * same(times != 0) * (times != 0)[:, None]
        self.spells = np.array(
            [(np.exp(-np.minimum(gaps / spell, 20)) * timed).ravel() for spell in SPELLS], np.float32
        )
        self.offsets = (ratings["stars"] - mean)[:, :, None].astype(np.float32)

    def misfit(self, variances: Variances, spells: Reals) -> tuple[float, Reals]:
        """The negative log likelihood, and its slope in each variance."""
        count, size, _ = self.offsets.shape
        always, in_context = variances.effects.reshape(-1, 2).T.astype(np.float32) @ self.alike
        agreement = variances.dimensions[self.places].astype(np.float32) @ self.agree
        covariance = (always + in_context * agreement + spells.astype(np.float32) @ self.spells).reshape(
            count, size, size
        )
        covariance += variances.noise * np.eye(size, dtype=np.float32)
        inverse = np.linalg.inv(covariance)
        pulls = inverse @ self.offsets
        roots = np.linalg.cholesky(covariance).diagonal(axis1=1, axis2=2)
        misfit = np.log(roots).sum(dtype=np.float64) + (pulls * self.offsets).sum(dtype=np.float64) / 2

        slope = (inverse - pulls * pulls.swapaxes(1, 2)) / 2
        flat, by_dimension = slope.ravel(), np.zeros(MAX_DIMENSIONS)
        by_effect = np.column_stack([self.alike @ flat, self.alike @ (flat * agreement)])
        by_dimension[self.places] = self.agree @ (flat * in_context)
        by_rest = np.append(np.einsum("bii->", slope), self.spells @ flat)
        return float(misfit), np.concatenate([by_effect.ravel(), by_dimension, by_rest])
