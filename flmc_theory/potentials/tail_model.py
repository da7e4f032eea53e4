"""The model ∇f = a + b·(r/end)^s along a ray, fitted to the last stretch on which f is known."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from flmc_theory.arrays import Array, Function

_BACK = 0.95  # the ratio of the radii at which the gradient is read
_SETTLED = 0.02  # the most that s may drift while r grows by a factor e
_STEEPEST = 50  # a power above this is taken for an exponential
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


class Approach(NamedTuple):
    """Rays (n, d), and f and its gradient at any share of the way to each one's end."""

    rays: Array
    end: Array
    value: Callable[[float], Array]
    slope: Callable[[float], Array]


class Trends(NamedTuple):
    """What a survey's rays show. The exponents that have settled serve every other ray too."""

    rays: Array
    exponents: Array
    fits: Array  # whether the model fits; if not, f is a plain power of r on average


def trends(approach: Approach) -> tuple[Trends, Array]:
    """With whether the growth is known along each ray."""
    _, s, drift = _local_exponent(approach)
    fits = drift < _SETTLED
    exponents = np.array(
        [_simplest(*pair) if fit else 0 for fit, *pair in zip(fits, s, 2 * drift, strict=True)]
    )
    rays = approach.rays
    if rays.shape[1] > 1 and fits.mean() >= 0.5:  # the rest pass from one term's reign to another's
        return Trends(rays[fits], exponents[fits], fits[fits]), np.ones(len(rays), bool)
    rises = np.diff([approach.value(share) for share in (1 / 8, 1 / 4, 1 / 2, 1)], axis=0)
    before, growth = np.nan_to_num(np.log2(rises[1:] / rises[:-1]), posinf=1e3, neginf=0)
    is_steep = (growth > _STEEPEST) & (growth > 1.5 * before)
    is_whole = (np.abs(np.array([before, growth]) - np.rint(growth)) < 0.05).all(axis=0)
    average = np.where(is_steep, np.inf, [_simplest(p, 0.05) - 1 for p in growth])
    # Close in, a linear term spoils the rises of a probit's Gaussian tail, but not its curvature.
    average = np.where((np.abs(s - 1) < 0.05) & (np.abs(growth - 2) < 0.25), 1, average)
    return Trends(rays, np.where(fits, exponents, average), fits), fits | is_steep | is_whole


def fit(approach: Approach, known: Trends) -> tuple[Array, Array, Array]:
    """a (n, d), b (n, d) and s (n,)."""
    rays = approach.rays
    (last, before), local, drift = _local_exponent(approach)
    alike = np.argmax(rays @ known.rays.T, axis=1)
    s, fits = known.exponents[alike], known.fits[alike]
    if rays.shape[1] > 1 and known.fits.any():
        settled = known.exponents[known.fits]
        nearest = settled[np.argmin(np.abs(local[:, None] - settled), axis=1)]
        s = np.where(fits, np.where(np.isfinite(local), nearest, settled.max()), s)
    b = np.where((s == 0)[:, None], 0, (last - before) / (1 - _BACK**s)[:, None])
    # A trace of a, or a falling b, would outgrow the rest.
    a_along, b_along = (np.einsum("ij,ij->i", part, rays) for part in (last - b, b))
    is_trace = np.abs(a_along) < (1e-5 + 5 * np.fmin(drift, 0.1)) * np.abs(b_along)
    is_power = np.where(s > 0, b_along <= 0, is_trace)
    b = np.where(is_power[:, None], last, b)
    if fits.all():
        return last - b, b, s
    p = np.clip(s + 1, 1e-9, 1e3)
    mean_slope = p * (approach.value(1) - approach.value(1 / 2)) / (1 - 2**-p) / approach.end
    fits = fits[:, None]
    return np.where(fits, last - b, 0), np.where(fits, b, mean_slope[:, None] * rays), np.minimum(s, 1e9)


def _local_exponent(approach: Approach) -> tuple[list[Array], Array, Array]:
    """The last two gradients, the s that the slopes along the ray give, and its drift per unit of log r."""
    gradients = [approach.slope(_BACK**back) for back in range(5)]
    slopes = np.einsum("kij,ij->ki", np.array(gradients), approach.rays)
    steps = slopes[:-1] - slopes[1:]
    local = np.log(steps[1:] / steps[:-1]) / np.log(_BACK)
    drift, earlier = np.abs(np.diff(local, axis=0)) / (1 - _BACK)
    # A lower power's drift dies away like a power of r. A logarithmic factor's does not, and never settles.
    settles = ((drift < 1e-3) | (drift < _BACK**0.5 * earlier)) & (np.abs(local[0]) > 2 * drift + 1e-3)
    last_step = np.abs(steps[0] / slopes[0])
    is_level = (last_step < 1e-6) | ((local < -3).all(axis=0) & (last_step < 1e-3))
    return gradients[:2], np.where(is_level, 0, local[0]), np.select([is_level, settles], [0, drift], np.inf)


def _simplest(exponent: float, error: float) -> float:
    """The simplest fraction within the error, so that a growth equal to α compares as equal."""
    fractions = [round(exponent, digits) for digits in (0, 1)] + [Fraction(exponent).limit_denominator(4)]
    fractions += [round(exponent, digits) for digits in range(2, 7)]
    return next(float(simple) for simple in fractions if abs(simple - exponent) <= error + 1e-5)


def integral(slope: Callable[[Array, Array], Array], start: Array, stop: Array) -> Array:
    """∫ slope(rows, r) dr for each row, on panels in log r that widen away from both limits."""
    span, total = np.log(stop / start), np.zeros(len(start))
    near, far = 0.0, 1.0
    while len(rows := np.flatnonzero(span > 2 * near)):
        width = np.minimum(far, span[rows] / 2) - near
        for node, weight in zip((_NODES + 1) / 2, _WEIGHTS / 2, strict=True):
            factor = np.exp(near + node * width)
            for r in (start[rows] * factor, stop[rows] / factor):
                total[rows] += weight * width * r * slope(rows, r)
        near, far = far, 2 * far + 1
    return total


def differences(f: Function, x: Array) -> Array:
    """The gradient by central differences."""
    step = 1e-4 * np.abs(x).max(axis=1)
    slope = np.empty(x.shape)
    for axis in range(x.shape[1]):
        left, right = x.copy(), x.copy()
        left[:, axis] -= step
        right[:, axis] += step
        slope[:, axis] = (f(right) - f(left)) / (right[:, axis] - left[:, axis])
    return slope
