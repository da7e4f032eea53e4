"""How f behaves far out, read along rays from the origin."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from flmc_theory.arrays import Array, Function

# Up to 2e149, and off the round numbers at which people put poles.
RADII = 0.9791 * 2.0 ** np.concatenate([np.arange(-2, 48), np.arange(48, 497, 16)])
_FAR = 2.0**127
_STEEPEST = 50  # a power above this is taken for an exponential
_SHARES = np.array([1e-2, 1e-4, 1e-6, 1e-8, 1e-10])  # several, since f's own scale is unknown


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


@np.errstate(all="ignore")
def radial_slopes(f: Function, slopes: Array, x: Array) -> tuple[Array, Array]:
    """⟨x, ∇f(x)⟩ from the gradient's `slopes` (n,), and from ever finer differences of f (steps, n)."""
    differences = [(f(x * (1 + share)) - f(x * (1 - share))) / (2 * share) for share in _SHARES]
    return np.einsum("ij,ij->i", x, slopes), np.array(differences)


def finite_part(values: Array) -> Array:
    """A ray's values before the first that overflowed."""
    lost = np.flatnonzero(~np.isfinite(values))
    return values[: lost[0]] if len(lost) else values


class Growth(NamedTuple):
    """f is about r^power far along a ray: above a multiple of r^least, and below one of r^most."""

    power: float
    least: float
    most: float


_BEYOND_POWERS = Growth(math.inf, math.inf, math.inf)


@np.errstate(all="ignore")
def growth_of(values: Array) -> Growth:
    """From f at `RADII` along one ray."""
    values = finite_part(values)
    if len(values) < 5:
        return Growth(math.inf, 0.0, math.inf)
    radii = RADII[: len(values)]
    if radii[-1] >= _FAR:
        far = radii >= max(math.sqrt(radii[-1]), 2.0**47)
        return _fitted_growth(radii[far], values[far])
    # f overflowed early. Its rises are free of an added constant.
    slopes = np.diff(np.log2(np.diff(values[radii <= 2.0**48][-4:])))
    if not np.isfinite(slopes).all():  # f still fell a few radii before
        return _BEYOND_POWERS if slopes[1] > _STEEPEST else Growth(0.0, 0.0, math.inf)
    if slopes[1] > slopes[0] + 0.5:
        return _BEYOND_POWERS
    growth = _snapped(slopes[1], 2 * abs(slopes[1] - slopes[0]))
    # No power overflows from so low: this is a wall, or an overflow inside f that we could not see.
    return growth if values[-1] > 1e100 else Growth(growth.power, 0.0, math.inf)


def _fitted_growth(radii: Array, values: Array) -> Growth:
    """Fit log(rise of f) = a + p log r + s log log r."""
    log_rises, log_radii = np.log(np.diff(values)), np.log(radii[1:])
    if not np.isfinite(log_rises).all():
        return Growth(0.0, 0.0, math.log(2 + np.ptp(values)) / log_radii[-1])
    design = np.column_stack([log_radii, np.ones(len(log_radii)), np.log(log_radii)])
    for terms in (design, design[:, :2]):
        fit = np.linalg.lstsq(terms, log_rises)[0]
        misfit = float(np.abs(terms @ fit - log_rises).max())
        if misfit < 0.05:  # otherwise f oscillates, and the last term would follow the wiggles
            break
    growth = _snapped(fit[0], min(misfit, 4 * misfit / np.ptp(log_radii) + 1e-3 * (misfit < 0.05)))
    log_power = fit[2] if len(fit) > 2 else 0.0
    # A logarithmic factor puts f on one side of its power, by less than any power.
    least, most = growth.least - 1e-8 * (log_power < -0.01), growth.most + 1e-8 * (log_power > 0.01)
    return Growth(growth.power, max(float(least), 0.0), float(most))


def _snapped(exponent: float, error: float) -> Growth:
    """The simplest fraction within the error, so that a growth equal to α compares as equal."""
    fractions = (float(Fraction(exponent).limit_denominator(most)) for most in (1, 10, 100, 1000))
    simple = (fraction for fraction in fractions if abs(fraction - exponent) <= min(error, 0.02) + 1e-10)
    power = max(0.0, next(simple, round(float(exponent), 10)))
    doubt = 2 * float(error) if error > 1e-6 else 0.0
    return Growth(power, max(power - doubt, 0.0), power + doubt)
