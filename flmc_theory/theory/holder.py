"""The search for the smallest M with ‖∇f(x) − ∇f(y)‖ ≤ M‖x − y‖^γ."""

import math
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from flmc_theory.arrays import Array
from flmc_theory.potentials.potential import Potential
from flmc_theory.potentials.rays import show_point
from flmc_theory.theory.probes import Witness, norm, probe_points

_QUOTIENT = "‖∇f(x) − ∇f(y)‖/‖x − y‖^γ"
_STILL_GROWING = 1.15  # a quotient that gains this much toward a limit has no bound there
_RESOLVED = 1e-7  # the relative distance of a pair whose quotient rounding cannot spoil


@lru_cache(maxsize=1024)
@np.errstate(all="ignore")
def holder_constant(potential: Potential, gamma: float) -> tuple[float, Witness]:
    """M at c = 1 and the pair that needs it; M is infinite where the quotient has no bound."""
    lines = probe_points(potential)
    slopes = potential.grad(lines.reshape(-1, potential.dim)).reshape(lines.shape)
    pairs, quotients = _best_pairs(lines, slopes, gamma)
    reach = norm(pairs).max(axis=1)
    outermost = reach[quotients > 0].max(initial=1.0)
    inner = quotients[reach <= max(math.sqrt(outermost), outermost * 1e-30) * 1.01].max(initial=0.0)
    if potential.growth > 1 + gamma + 1e-9 or (outermost > 1e20 and quotients.max() > _STILL_GROWING * inner):
        return math.inf, _far_witness(potential, gamma, pairs, quotients, reach)

    leaders = pairs[np.argsort(-quotients)[:3]]
    nearby = pairs[np.argsort(-np.where(reach < 1e4, quotients, 0))[:3]]
    climbed = np.array([*leaders, *(_climb(potential, gamma, pair) for pair in nearby)])
    halvings = _zoom(potential, _roughest_neighbours(lines, slopes, gamma))
    candidates = np.concatenate([climbed, halvings])
    values = _quotients(potential, gamma, candidates)
    gaps = norm(candidates[:, 0] - candidates[:, 1])
    resolved = gaps >= _RESOLVED * np.maximum(norm(candidates[:, 0]), 1e-3)
    constant = float(values[resolved].max())
    pair = candidates[resolved][values[resolved].argmax()]
    widened = pair + 0.05 * (pair - pair[::-1])
    beside_a_pole = _quotients(potential, gamma, widened[None])[0] < 1e-3 * constant
    if beside_a_pole or values.max() > _STILL_GROWING * constant:
        pair = candidates[values.argmax()]
        sentence = (
            f"the gradient is not Hölder with γ = {gamma:g}: {_QUOTIENT} reaches {values.max():.3g} for two "
            f"points {gaps[values.argmax()]:.1g} apart near x = {show_point(pair[0].round(9))}, "
            "and grows as the search looks closer"
        )
        return math.inf, Witness(sentence, pair.tolist())
    return constant, Witness(f"{_QUOTIENT} {_value_at(constant, pair)}", pair.tolist())


def _value_at(quotient: float, pair: Array) -> str:
    return f"is {quotient:.6g} at x = {show_point(pair[0])}, y = {show_point(pair[1])}"


def _quotient(x: Array, y: Array, slope_x: Array, slope_y: Array, gamma: float) -> Array:
    rounding = 4e-16 * (norm(slope_x) + norm(slope_y))
    values = (norm(slope_x - slope_y) - rounding) / norm(x - y) ** gamma
    return np.where(np.isfinite(values), values, 0.0)


def _quotients(potential: Potential, gamma: float, pairs: Array) -> Array:
    x, y = pairs[:, 0].copy(), pairs[:, 1].copy()
    return _quotient(x, y, potential.grad(x), potential.grad(y), gamma)


def _best_pairs(lines: Array, slopes: Array, gamma: float) -> tuple[Array, Array]:
    """For each position, its best pair among the lines: the mirror image, or a point further in."""
    count = lines.shape[1]
    here = np.arange(count)
    offsets = np.unique(np.geomspace(1, count - 1, 40 if lines.shape[2] == 1 else 12).astype(int))
    best, pairs = np.zeros(count), np.stack([lines[0], lines[0, ::-1]], axis=1)
    outward = here - count // 2
    for offset in [*offsets, count]:
        there = here - np.sign(outward) * np.minimum(offset, 2 * np.abs(outward))
        values = _quotient(lines, lines[:, there], slopes, slopes[:, there], gamma)
        values[norm(lines - lines[:, there]) < _RESOLVED * np.maximum(norm(lines), 1e-3)] = 0
        line = values.argmax(axis=0)
        better = values[line, here] > best
        best[better] = values[line, here][better]
        pairs[better] = np.stack([lines[line, here], lines[line, there]], axis=1)[better]
    return pairs, best


def _climb(potential: Potential, gamma: float, pair: Array) -> Array:
    """A local maximum of the quotient. Differences of the gradient stand in for the Hessian."""
    unit = float(norm(pair[0] - pair[1]))

    def negative_log_quotient(shift: Array) -> tuple[float, Array]:
        ends = pair + unit * shift.reshape(pair.shape)
        change, gap = np.subtract(*potential.grad(ends)), ends[0] - ends[1]
        size, length = norm(change), norm(gap)
        if not (0 < size < math.inf and length > _RESOLVED * max(float(norm(ends[0])), 1e-3)):
            return 1e3, np.zeros(shift.shape)
        step = 1e-4 * length
        ahead, behind = (potential.grad(ends + sign * step * change / size) for sign in (1, -1))
        ascent = ((ahead - behind) / (2 * step * size) - gamma * gap / length**2) * [[1], [-1]]
        return gamma * math.log(length) - math.log(size), -unit * np.nan_to_num(ascent).ravel()

    options = {"maxfun": 80, "ftol": 1e-13, "gtol": 1e-9}
    found = minimize(negative_log_quotient, np.zeros(pair.size), jac=True, method="L-BFGS-B", options=options)
    return pair + unit * found.x.reshape(pair.shape)


def _roughest_neighbours(lines: Array, slopes: Array, gamma: float) -> Array:
    """Adjacent points between which the gradient changes most, in size or for their distance."""
    x, y = lines[:, :-1], lines[:, 1:]
    # Also two pairs far out, where a gradient that oscillates ever faster shows itself.
    chosen = [np.ravel(np.abs(norm(x) - radius).argmin()) for radius in (1e4, 1e5)]
    for exponent in (gamma, 1.0):
        values = _quotient(x, y, slopes[:, :-1], slopes[:, 1:], exponent)
        chosen.append(np.argsort(-np.where(norm(x) < 1e7, values, 0), axis=None)[:12])
    line, position = np.unravel_index(np.concatenate(chosen), x.shape[:2])
    return np.stack([x[line, position], y[line, position]], axis=1)


def _zoom(potential: Potential, pairs: Array) -> Array:
    """Halve each pair again and again, keeping the half with more change: this closes in on a cusp."""
    shares = np.linspace(0, 1, 5)[:, None]
    visited = [pairs]
    for _ in range(60):
        pairs = pairs[norm(pairs[:, 0] - pairs[:, 1]) > 1e-12 * np.maximum(norm(pairs[:, 0]), 1e-8)]
        if not len(pairs):
            break
        points = pairs[:, :1] + shares * (pairs[:, 1:] - pairs[:, :1])
        slopes = potential.grad(points.reshape(-1, potential.dim)).reshape(points.shape)
        first = np.nan_to_num(norm(slopes[:, 2:] - slopes[:, :-2])).argmax(axis=1)
        pairs = points[np.arange(len(pairs))[:, None], first[:, None] + [0, 2]]
        visited.append(pairs)
    return np.concatenate(visited)


def _far_witness(potential: Potential, gamma: float, pairs: Array, quotients: Array, reach: Array) -> Witness:
    """Two pairs, as near the origin as shows it, between which the quotient grows."""
    near = int(np.where(reach <= max(10, reach.min()), quotients, -1).argmax())
    beyond = np.flatnonzero(quotients > 100 * quotients[near])
    far = int(beyond[reach[beyond].argmin()]) if len(beyond) else int(quotients.argmax())
    shown = [near, far]
    outer = np.array([[float(f"{x:.1g}") for x in point] for point in pairs[shown, 0]])
    rounded = np.stack([outer, 0.9 * outer], axis=1)  # easier to check by hand
    values = _quotients(potential, gamma, rounded)
    if not values[1] > 2 * values[0] > 0:
        rounded, values = pairs[shown], quotients[shown]
    exponent = "for any γ ≤ 1: at γ = 1," if gamma == 1 else f"with γ = {gamma:g}:"
    sentence = (
        f"the gradient is not Hölder {exponent} {_QUOTIENT} {_value_at(values[0], rounded[0])}, "
        f"{_value_at(values[1], rounded[1])}, and grows without limit"
    )
    return Witness(sentence, rounded[1].tolist())
