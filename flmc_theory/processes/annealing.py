"""Draws from π for any potential, by sequential Monte Carlo.

Particles start from a mixture of Student laws on f's wells and are tempered toward π, with resampling, which
sets each well's share, and Metropolis moves, which leave each tempered law invariant. A pilot run fits the
mixture and the moves. The draws then come from independent islands, whose spread shows the true error.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from flmc_theory.arrays import Array
from flmc_theory.checks import InputError
from flmc_theory.potentials.potential import Potential
from flmc_theory.processes.law import Law
from flmc_theory.processes.mixture import (
    Mixture,
    fewest_per_piece,
    fitted_reference,
    root_within_wells,
    times,
)
from flmc_theory.setting import Setting

ISLANDS = 16
_SMALLEST_ISLAND = 256
_PILOT_SIZE = 2048
_LEAPS = 5
_MOST_WELLS = 32
_MOST_STAGES = 500
_MOST_MOVES = 200
_MOST_PILOT_ROUNDS = 12
_WATCHED_AXES = 20


@dataclass(frozen=True)
class _Sampler:
    potential: Potential
    beta: float
    reference: Mixture
    root: Array  # of the covariance within a well
    leap: float
    final_moves: int = 0  # how many it takes to forget a start

    def log_ratio(self, x: Array) -> Array:
        """log π − log reference."""
        ratio = -self.beta * self.potential.f(x) - self.reference.log_density(x)[0]
        return np.nan_to_num(ratio, nan=-np.inf, neginf=-np.inf)

    def _force(self, x: Array, heat: float) -> Array:
        force = -heat * self.beta * self.potential.grad(x)
        if heat < 1:
            force += (1 - heat) * self.reference.log_density(x)[1]
        return times(force, self.root.T)

    def move(self, x: Array, heat: float, rng: np.random.Generator) -> tuple[Array, float]:
        """A Hamiltonian move, then a fresh proposal from the reference, which can change wells.

        Both keep reference^(1−heat) π^heat. Also returns the share of Hamiltonian moves accepted.
        """
        leap = self.leap * 2 ** rng.uniform(-3, 0.5, (len(x), 1))
        momentum = rng.standard_normal(x.shape)
        ratio = self.log_ratio(x)
        before = heat * ratio + self.reference.log_density(x)[0] - (momentum**2).sum(axis=1) / 2
        y = x
        momentum += leap / 2 * self._force(y, heat)
        for left in range(_LEAPS, 0, -1):
            y = y + leap * times(momentum, self.root)
            momentum += leap * (1 if left > 1 else 0.5) * self._force(y, heat)
        new_ratio = self.log_ratio(y)
        after = heat * new_ratio + self.reference.log_density(y)[0] - (momentum**2).sum(axis=1) / 2
        accepted = after - before > -rng.standard_exponential(len(x))
        x, ratio = np.where(accepted[:, None], y, x), np.where(accepted, new_ratio, ratio)
        fresh = self.reference.draw(len(x), rng)
        swapped = heat * (self.log_ratio(fresh) - ratio) > -rng.standard_exponential(len(x))
        return np.where(swapped[:, None], fresh, x), float(accepted.mean())

    def tuned(self, acceptance: float) -> "_Sampler":
        return replace(self, leap=min(1.0, self.leap * np.exp(2 * (acceptance - 0.8))))


def _temper(
    sampler: _Sampler, count: int, rng: np.random.Generator, wells: Array | None = None
) -> tuple[Array, _Sampler]:
    """Carry particles from the reference to π. Given `wells`, also fit the moves on the way."""
    x, heat = sampler.reference.draw(count, rng), 0.0
    for _ in range(_MOST_STAGES):
        ratio = np.maximum(sampler.log_ratio(x), -1e300)

        def spare_sample_size(rise: float, ratio: Array = ratio) -> float:
            return _sample_size_share(rise * ratio) - 0.6

        last = spare_sample_size(1 - heat) >= 0
        rise = 1 - heat if last else max(brentq(spare_sample_size, 0, 1 - heat, xtol=1e-14), 1e-14)
        heat = 1.0 if last else heat + rise
        levels = (rng.random() + np.arange(count)) / count
        x = x[np.minimum(np.searchsorted(np.cumsum(softmax(rise * ratio)), levels), count - 1)]
        if wells is not None:
            sampler = replace(sampler, root=root_within_wells(x, wells))
        for _ in range(2 if wells is None else 4):
            x, acceptance = sampler.move(x, heat, rng)
            if wells is not None:
                sampler = sampler.tuned(acceptance)
        if last:
            return x, sampler
    raise _unsettled(sampler)


def _unsettled(sampler: _Sampler) -> InputError:
    return InputError(f"draws from π do not settle for {sampler.potential.name} at beta = {sampler.beta:g}")


def _sample_size_share(log_weights: Array) -> float:
    """The effective share of a sample with these weights."""
    return float(1 / (len(log_weights) * (softmax(log_weights) ** 2).sum()))


def _axis_widths(potential: Potential, beta: float, well: Array) -> Array:
    """How far along each axis βf has risen by ½."""
    low, high = np.full(potential.dim, -40.0), np.full(potential.dim, 40.0)
    bottom = potential.f(well[None])
    for _ in range(9):
        middle = (low + high) / 2
        offsets = np.diag(2**middle)
        rise = np.minimum(potential.f(well + offsets), potential.f(well - offsets)) - bottom
        low, high = np.where(beta * rise < 0.5, [middle, high], [low, middle])
    return 2**high


@lru_cache(maxsize=32)
def _pilot(potential: Potential, beta: float) -> _Sampler:
    rng = np.random.default_rng(0)
    heights = beta * potential.f(potential.minima)
    wells = potential.minima[heights - heights.min() < 30 + 3 * potential.dim][:_MOST_WELLS]
    widths = [_axis_widths(potential, beta, well) for well in wells]
    broad = 4 * np.max(widths, axis=0) + wells.std(axis=0)  # for whatever the search for minima missed
    shares = np.r_[np.ones(len(wells)), len(wells) / 4]
    first = Mixture(shares, [*wells, wells.mean(axis=0)], [*widths, broad])
    sampler = _Sampler(potential, beta, first, widths[0], 0.5 * potential.dim**-0.25)
    x, sampler = _temper(sampler, _PILOT_SIZE, rng, wells)
    pieces = 1
    for _ in range(_MOST_PILOT_ROUNDS):
        x, sampler = _forget(sampler, x, rng)
        spread = x.var(axis=0)[:_WATCHED_AXES]
        if pieces > 1 and potential.growth > 0:  # a hotter law shows where the valley leads beyond π's bulk
            x = np.vstack([x, _temper(replace(sampler, beta=beta / 4), _PILOT_SIZE, rng, wells)[0]])
        sampler = replace(sampler, reference=fitted_reference(x, wells, pieces, first, rng))
        x, sampler = _temper(sampler, _PILOT_SIZE, rng, wells)
        # One Student law per well cannot follow a curved valley, whose arms then fill too slowly.
        if sampler.final_moves > 4 and 8 * pieces * len(wells) * fewest_per_piece(x) <= _PILOT_SIZE:
            pieces *= 2
        elif (x.var(axis=0)[:_WATCHED_AXES] < 1.15 * spread).all():
            break
    return _forget(sampler, x, rng)[1]


def _watched(potential: Potential, x: Array) -> Array:
    """f, some coordinates and their squared offsets, by which settling is judged."""
    some = x[:, :_WATCHED_AXES]
    return np.column_stack([potential.f(x), some, (some - np.median(some, axis=0)) ** 2])


def _forget(sampler: _Sampler, x: Array, rng: np.random.Generator) -> tuple[Array, _Sampler]:
    """Move at π until the particles no longer recall their start, and note how long that took."""

    def scores(points: Array) -> Array:
        values = _watched(sampler.potential, points)
        return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-300)

    start, moves = scores(x), 0
    while moves < 2 or (moves < _MOST_MOVES and (start * scores(x)).mean(axis=0).max() > 0.1):
        x, acceptance = sampler.move(x, 1.0, rng)
        sampler, moves = sampler.tuned(acceptance), moves + 1
    return x, replace(sampler, final_moves=moves)


def annealed_draws(setting: Setting, count: int, rng: np.random.Generator) -> Law:
    """The law's `earlier` has the same particles after half of the last moves, as a convergence check."""
    island = np.arange(count) % ISLANDS
    members = [island == index for index in range(min(ISLANDS, count))]
    with np.errstate(all="ignore"):
        sampler, x = _pilot(setting.potential, setting.beta), np.empty((count, setting.dim))
        for member in members:
            kept = int(member.sum())
            x[member] = rng.permutation(_temper(sampler, max(kept, _SMALLEST_ISLAND), rng)[0])[:kept]

        def moved(points: Array, moves: int) -> Array:
            parts = np.array_split(points, 1 + points.size // 2**14)  # that stay in cache
            for _ in range(moves):
                parts = [sampler.move(part, 1.0, rng)[0] for part in parts]
            return np.concatenate(parts)

        moves = sampler.final_moves
        x = moved(x, moves)
        while True:
            halfway, x = x, moved(x, moves)
            change = _watched(setting.potential, x) - _watched(setting.potential, halfway)
            if (
                not (np.abs(change.mean(axis=0)) > 4 * change.std(axis=0) / np.sqrt(count)).any()
                or count < 100
            ):
                break
            if (moves := 2 * moves) > 4 * _MOST_MOVES:
                raise _unsettled(sampler)
    earlier = Law("pi", halfway, np.full(count, 1 / count), setting, islands=island)
    return replace(earlier, points=x, earlier=earlier)
