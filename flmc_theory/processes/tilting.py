"""Importance sampling for means that one large jump dominates.

In a share of the paths, one increment is redrawn from a heavier tail. Tail levels are grouped by octave: a
plain draw falls in octave j with probability 2^−(j+1), a tilted one with a probability that falls
only like ρ^j. Octaves that a plain path visits anyway are left alone.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from flmc_theory.arrays import Array
from flmc_theory.numerics.compiling import compiled
from flmc_theory.numerics.counter_random import key_of, scramble, signed_level
from flmc_theory.stable.sampler import TILE

TILTED_SHARE = 0.3


class Tilts(NamedTuple):
    """The redrawn increments: where each is, and its new signed tail level."""

    path: Array
    axis: Array
    counter: Array
    level: Array

    def within(self, paths: range, axes: Array) -> "Tilts":
        """Those in a block, ordered by counter and indexed within the block."""
        span = slice(*np.searchsorted(self.path, [paths.start, paths.stop]))
        path, axis, counter, level = (part[span] for part in self)
        column = np.minimum(np.searchsorted(axes, axis), len(axes) - 1)
        kept = np.nonzero(axes[column] == axis)[0]
        kept = kept[np.argsort(counter[kept])]
        return Tilts(path[kept] - paths.start, column[kept], counter[kept], level[kept])


@dataclass(frozen=True)
class Tilt:
    """Gives finite variance to the mean of anything that grows like |jump|^order, for order < α."""

    alpha: float
    order: float
    largest_jump: float = 1e30
    first_octave: int = 0

    def for_paths_of(self, draws: int) -> "Tilt":
        return replace(self, first_octave=min(int(np.log2(draws)), 48))

    @property
    def _rho(self) -> float:
        return 2 ** (self.order / self.alpha - 1)

    @property
    def _last_octave(self) -> int:
        return max(self.first_octave + 24, round(self.alpha * np.log2(self.largest_jump)))

    @cached_property
    def ratios(self) -> Array:
        """Tilted ÷ plain probability, indexed by the level's sign and exponent bits."""
        octave = np.arange(self.first_octave, self._last_octave + 1)
        by_octave = (1 - self._rho) * self._rho ** (octave - self.first_octave) * 2.0 ** (octave + 1)
        by_octave[-1] /= 1 - self._rho  # the last takes the probability of all beyond it
        ratios = np.zeros((2, 2048))
        ratios[:, 1022 - octave] = by_octave
        return ratios.ravel()

    def ratio_at(self, levels: Array) -> Array:
        return self.ratios[levels.view(np.uint64) >> np.uint64(52)]

    def draw(self, paths: int, dim: int, increments: int, rng: np.random.Generator) -> Tilts:
        path = np.nonzero(rng.random(paths) < TILTED_SHARE)[0]
        count = len(path)
        further = rng.standard_exponential(count) / -np.log(self._rho)
        octave = np.minimum(self.first_octave + further, self._last_octave)
        level = np.ldexp(
            rng.uniform(0.5, 1, count) * (2 * rng.integers(2, size=count) - 1), -octave.astype(int)
        )
        return Tilts(path, rng.integers(dim, size=count), rng.integers(increments, size=count), level)

    def outermost(self, tilts: Tilts) -> Array:
        return tilts.path[np.abs(tilts.level) < 2.0**-self._last_octave]


def mixture_weights(ratio_sums: Array, draws: int) -> Array:
    """Each path's weight, from Σ tilted ÷ plain probability over its draws. Overwrites the sums."""
    ratio_sums += (1 - TILTED_SHARE) / TILTED_SHARE * draws
    weights = np.reciprocal(ratio_sums, out=ratio_sums)
    weights /= weights.sum()
    return weights


@compiled()
def summed_ratios(keys: Array, seed_word: Any, increments: int, ratios: Array) -> Array:
    """For each stream, Σ tilted ÷ plain probability over its plain draws."""
    sums = np.zeros(len(keys))
    levels = np.empty(TILE)
    bits = levels.view(np.uint64)
    for first in range(0, len(keys), TILE):
        tile, tile_keys = sums[first : first + TILE], keys[first : first + TILE]
        for counter in range(increments):
            counter_key = key_of(seed_word, counter)
            for i in range(len(tile)):
                levels[i] = signed_level(scramble(tile_keys[i] + counter_key))
            for i in range(len(tile)):
                tile[i] += ratios[bits[i] >> uint64(52)]
    return sums
