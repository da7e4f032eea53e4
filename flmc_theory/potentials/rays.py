"""How f behaves far out, read along rays from the origin."""

import math
from fractions import Fraction

import numpy as np

from flmc_theory.arrays import Array, Function

RADII = 2.0 ** np.concatenate([np.arange(-2, 48), np.arange(48, 497, 16)])  # up to 2e149
_FAR = 2.0**128


def directions(dim: int, most: int) -> Array:
    """Unit vectors, the same at every call: the diagonal, random ones and axes."""
    if dim == 1:
        return np.ones((1, 1))
    count = min(dim, most // 2)
    axes = np.zeros((count, dim))
    axes[np.arange(count), np.linspace(0, dim - 1, count).astype(int)] = 1
    scattered = np.random.default_rng(dim).standard_normal((max(1, most - count - 1), dim))
    found = np.vstack([axes, np.ones(dim), scattered])
    return found / np.linalg.norm(found, axis=1, keepdims=True)


def show_point(x: Array) -> str:
    numbers = [f"{value + 0.0:.6g}" for value in x[:4]] + ["..."] * (len(x) > 4)
    return numbers[0] if len(x) == 1 else f"({', '.join(numbers)})"


def along_rays(f: Function, dim: int) -> tuple[Array, Array]:
    """The rays (n, d), and f at `RADII` along each (n, radii)."""
    lines = directions(dim, most=max(4, min(2 * dim + 8, 64, 50_000 // dim)))
    rays = np.vstack([lines, -lines])
    return rays, np.array([f(RADII[:, None] * ray) for ray in rays])


def finite_part(values: Array) -> Array:
    """A ray's values before the first that overflowed."""
    lost = np.flatnonzero(~np.isfinite(values))
    return values[: lost[0]] if len(lost) else values


def growth_exponent(f: Function, dim: int) -> float:
    """The p with f ~ ‖x‖^p in the fastest direction: 0 for a logarithm, infinite for an exponential.

    A logarithmic factor does not count, so x^1.2 log x has p = 1.2.
    """
    with np.errstate(all="ignore"):
        return max(_ray_exponent(finite_part(values)) for values in along_rays(f, dim)[1])


def _ray_exponent(values: Array) -> float:
    if len(values) < 5:
        return math.inf
    radii = RADII[: len(values)]
    if radii[-1] >= _FAR:
        far = radii >= max(math.sqrt(radii[-1]), 2.0**48)
        return _fitted_exponent(radii[far], values[far])
    # f overflowed early, as a whole or in a part. Its rises are free of an added constant.
    doubling = values[radii <= 2.0**48]
    slopes = np.diff(np.log2(np.diff(doubling[-4:])))
    if not np.isfinite(slopes).all():
        return 0.0
    if slopes[1] > slopes[0] + 0.5:
        return math.inf
    return _snapped(slopes[1], 2 * abs(slopes[1] - slopes[0]))


def _fitted_exponent(radii: Array, values: Array) -> float:
    """Fit log(rise of f) = a + p log r + s log log r."""
    log_rises, log_radii = np.log(np.diff(values)), np.log(radii[1:])
    if not np.isfinite(log_rises).all():
        return 0.0
    design = np.column_stack([log_radii, np.ones(len(log_radii)), np.log(log_radii)])
    for terms in (design, design[:, :2]):
        fit = np.linalg.lstsq(terms, log_rises)[0]
        misfit = float(np.abs(terms @ fit - log_rises).max())
        if misfit < 0.05:  # otherwise f oscillates, and the last term would follow the wiggles
            break
    return _snapped(fit[0], min(misfit, 4 * misfit / np.ptp(log_radii) + 1e-3 * (misfit < 0.05)))


def _snapped(exponent: float, error: float) -> float:
    """The simplest fraction within the error, so that a growth equal to α compares as equal."""
    for denominator in (1, 10, 100, 1000):
        simple = float(Fraction(exponent).limit_denominator(denominator))
        if abs(simple - exponent) <= min(error, 0.02) + 1e-10:
            return max(0.0, simple)
    return max(0.0, round(float(exponent), 10))
