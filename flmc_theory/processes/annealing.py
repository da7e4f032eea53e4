"""Draws from π for any potential, by sequential Monte Carlo.

Particles start from a mixture of Student laws on f's wells and are tempered toward π, with resampling, which
sets each well's share, and Metropolis moves, which leave each tempered law invariant. A pilot run fits the
mixture and the moves. The draws then come from independent islands, whose spread shows the true error.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, logsumexp, softmax

from flmc_theory.arrays import Array
from flmc_theory.checks import InputError
from flmc_theory.potentials.potential import Potential
from flmc_theory.processes.law import Law
from flmc_theory.setting import Setting

ISLANDS = 16
_SMALLEST_ISLAND = 256
_PILOT_SIZE = 2048
_FREEDOM = 5.0
_LEAPS = 5
_MOST_WELLS = 32
_MOST_STAGES = 500
_MOST_MOVES = 200
_FULL_COVARIANCE_UP_TO = 50


def _times(points: Array, matrix: Array) -> Array:
    """points @ matrix, where a vector stands for a diagonal matrix."""
    return points @ matrix if matrix.ndim == 2 else points * matrix


class _Mixture:
    """Student laws: component i is centres[i] + (standard vector) @ roots[i]."""

    def __init__(self, shares: Array, centres: list[Array], roots: list[Array]) -> None:
        self.shares, self.centres, self.roots = shares / shares.sum(), centres, roots
        self._inverses = [np.linalg.inv(root) if root.ndim == 2 else 1 / root for root in roots]
        log_volumes = [np.log(np.diag(root) if root.ndim == 2 else root).sum() for root in roots]
        self._power = (_FREEDOM + len(centres[0])) / 2
        self._offsets = np.log(self.shares) - log_volumes + gammaln(self._power)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        x = rng.standard_normal((count, len(self.centres[0])))
        x /= np.sqrt(rng.chisquare(_FREEDOM, (count, 1)) / _FREEDOM)
        chosen = rng.choice(len(self.shares), count, p=self.shares)
        for index, (centre, root) in enumerate(zip(self.centres, self.roots, strict=True)):
            x[chosen == index] = centre + _times(x[chosen == index], root)
        return x

    def log_density(self, x: Array) -> tuple[Array, Array]:
        """Up to a constant, with its gradient."""
        logs, slopes = [], []
        for centre, inverse, offset in zip(self.centres, self._inverses, self._offsets, strict=True):
            z = _times(x - centre, inverse)
            spread = _FREEDOM + np.einsum("nd,nd->n", z, z)
            logs.append(offset - self._power * np.log(spread))
            slopes.append(_times(z, inverse.T) * (-2 * self._power / spread)[:, None])
        total = np.logaddexp.reduce(logs, axis=0)
        return total, np.einsum("kn,knd->nd", np.exp(logs - total), slopes)


@dataclass(frozen=True)
class _Sampler:
    potential: Potential
    beta: float
    reference: _Mixture
    root: Array  # of the covariance within a well
    leap: float
    final_moves: int = 0

    def log_ratio(self, x: Array) -> Array:
        """log π − log reference."""
        ratio = -self.beta * self.potential.f(x) - self.reference.log_density(x)[0]
        return np.nan_to_num(ratio, nan=-np.inf, neginf=-np.inf)

    def _force(self, x: Array, heat: float) -> Array:
        force = -heat * self.beta * self.potential.grad(x)
        if heat < 1:
            force += (1 - heat) * self.reference.log_density(x)[1]
        return _times(force, self.root.T)

    def move(self, x: Array, heat: float, rng: np.random.Generator) -> tuple[Array, float]:
        """A Hamiltonian move, then a fresh proposal from the reference, which can change wells.

        Both keep reference^(1−heat) π^heat. Also returns the share of Hamiltonian moves accepted.
        """
        leap = self.leap * 2 ** rng.uniform(-2, 0.5, (len(x), 1))
        momentum = rng.standard_normal(x.shape)
        ratio = self.log_ratio(x)
        before = heat * ratio + self.reference.log_density(x)[0] - (momentum**2).sum(axis=1) / 2
        y = x
        momentum += leap / 2 * self._force(y, heat)
        for left in range(_LEAPS, 0, -1):
            y = y + leap * _times(momentum, self.root)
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


def _root(offsets: Array) -> Array:
    """R with RᵀR the covariance of `offsets` about 0."""
    variances = (offsets**2).mean(axis=0) + 1e-300
    if offsets.shape[1] > _FULL_COVARIANCE_UP_TO:
        return np.sqrt(variances)
    covariance = offsets.T @ offsets / len(offsets)
    return np.linalg.cholesky(covariance + 1e-9 * np.diag(variances)).T


def _by_well(x: Array, wells: Array) -> list[Array]:
    nearest = np.argmin([((x - well) ** 2).sum(axis=1) for well in wells], axis=0)
    return [x[nearest == index] for index in range(len(wells))]


def _root_within_wells(x: Array, wells: Array) -> Array:
    return _root(np.concatenate([part - part.mean(axis=0) for part in _by_well(x, wells) if len(part)]))


def _temper(
    sampler: _Sampler, count: int, rng: np.random.Generator, wells: Array | None = None
) -> tuple[Array, _Sampler]:
    """Carry particles from the reference to π. Given `wells`, also fit the moves on the way."""
    x, heat = sampler.reference.draw(count, rng), 0.0
    for _ in range(_MOST_STAGES):
        ratio = np.maximum(sampler.log_ratio(x), -1e300)

        def spare_sample_size(rise: float, ratio: Array = ratio) -> float:
            return 2 * logsumexp(rise * ratio) - logsumexp(2 * rise * ratio) - np.log(0.6 * count)

        last = spare_sample_size(1 - heat) >= 0
        rise = 1 - heat if last else max(brentq(spare_sample_size, 0, 1 - heat, xtol=1e-14), 1e-14)
        heat = 1.0 if last else heat + rise
        levels = (rng.random() + np.arange(count)) / count
        x = x[np.minimum(np.searchsorted(np.cumsum(softmax(rise * ratio)), levels), count - 1)]
        if wells is not None:
            sampler = replace(sampler, root=_root_within_wells(x, wells))
        for _ in range(2 if wells is None else 4):
            x, acceptance = sampler.move(x, heat, rng)
            if wells is not None:
                sampler = sampler.tuned(acceptance)
        if last:
            return x, sampler
    raise InputError(f"draws from π do not settle for {sampler.potential.name} at beta = {sampler.beta:g}")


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
    first = _Mixture(shares, [*wells, wells.mean(axis=0)], [*widths, broad])
    sampler = _Sampler(potential, beta, first, widths[0], 0.5 * potential.dim**-0.25)
    x, sampler = _temper(sampler, _PILOT_SIZE, rng, wells)
    for _ in range(2):
        x, sampler = _forget(sampler, x, rng)
        parts = [part for part in _by_well(x, wells) if len(part) > 20 + 2 * min(potential.dim, 50)] or [x]
        shares = np.r_[[len(part) for part in parts], 0.1 * len(x) * first.shares]
        centres = [part.mean(axis=0) for part in parts]
        roots = [_root(part - centre) for part, centre in zip(parts, centres, strict=True)]
        reference = _Mixture(shares, centres + first.centres, roots + first.roots)
        sampler = replace(sampler, reference=reference, root=_root_within_wells(x, wells))
    return _forget(sampler, x, rng)[1]


def _forget(sampler: _Sampler, x: Array, rng: np.random.Generator) -> tuple[Array, _Sampler]:
    """Move at π until f and the coordinates no longer recall their start, and note how long that took."""

    def scores(points: Array) -> Array:
        values = np.column_stack([sampler.potential.f(points), points[:, :20]])
        return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-300)

    start, moves = scores(x), 0
    while moves < 2 or (moves < _MOST_MOVES and (start * scores(x)).mean(axis=0).max() > 0.1):
        x, acceptance = sampler.move(x, 1.0, rng)
        sampler, moves = sampler.tuned(acceptance), moves + 1
    return x, replace(sampler, final_moves=moves)


def annealed_draws(setting: Setting, count: int, rng: np.random.Generator) -> Law:
    """The law's `earlier` has the same particles after half of the last moves, as a convergence check."""
    islands = min(ISLANDS, count)
    island = np.arange(count) % islands
    halfway, final = np.empty((2, count, setting.dim))
    with np.errstate(all="ignore"):
        sampler = _pilot(setting.potential, setting.beta)
        for index, stream in enumerate(rng.spawn(islands)):
            kept = int(np.count_nonzero(island == index))
            x = stream.permutation(_temper(sampler, max(kept, _SMALLEST_ISLAND), stream)[0])[:kept]
            for record in (halfway, final):
                for _ in range(sampler.final_moves):
                    x = sampler.move(x, 1.0, stream)[0]
                record[island == index] = x
    earlier = Law("pi", halfway, np.full(count, 1 / count), setting, islands=island)
    return replace(earlier, points=final, earlier=earlier)
