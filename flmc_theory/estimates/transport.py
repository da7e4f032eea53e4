"""Exact optimal transport between weighted points. The only module that imports POT."""

import warnings
from types import ModuleType

import numpy as np
from scipy.spatial.distance import cdist

from flmc_theory.arrays import Array
from flmc_theory.checks import InputError

MOST_PAIRS = 5000 * 5000
_MOST_ITERATIONS = 10**8
_CERTIFIED_GAP = 1e-7


class TransportError(InputError):
    """POT did not reach an optimum that we can certify."""


def _pot() -> ModuleType:
    import ot  # takes a second or more, which commands that measure no distance should not pay

    return ot


def line_distance(
    x: Array, y: Array, q: float, x_weights: Array | None = None, y_weights: Array | None = None
) -> float:
    """W_q between weighted points on the line.

    POT works through the weights from the left, which loses tiny ones on the far right. So each half of
    the mass is transported from its own outer end.
    """
    first, second = _sorted(x, x_weights), _sorted(y, y_weights)
    halves = [
        (*_outer_half(first[0][::way], first[1][::way]), *_outer_half(second[0][::way], second[1][::way]))
        for way in (1, -1)
    ]
    # Only sizes whose q-th power could overflow or underflow are rescaled, and by an exact power of 2.
    size = max(np.abs(points[[0, -1]]).max() for points, _ in (first, second))
    unit = 1.0 if size == 0 or abs(q * np.log10(size)) < 200 else 2.0 ** np.floor(np.log2(size))
    cost = sum(
        _pot().lp.emd_1d_sorted(u_weights, v_weights, u / unit, v / unit, metric="minkowski", p=q)[2]
        for u, u_weights, v, v_weights in halves
    )
    return float(unit * cost ** (1 / q))


def _sorted(x: Array, weights: Array | None) -> tuple[Array, Array]:
    points = np.asarray(x, dtype=float).ravel()
    if weights is None:
        return np.sort(points), np.full(len(points), 1 / len(points))
    if not weights.all():
        points, weights = points[weights > 0], weights[weights > 0]
    order = np.argsort(points)
    return points[order], weights[order] / weights.sum()


def _outer_half(points: Array, weights: Array) -> tuple[Array, Array]:
    running = np.cumsum(weights)
    last = int(np.searchsorted(running, 0.5))
    half = weights[: last + 1].copy()
    half[last] = 0.5 - (running[last - 1] if last else 0)
    return points[: last + 1], half


def cloud_distance(x: Array, y: Array, q: float, x_weights: Array, y_weights: Array) -> tuple[float, float]:
    """Lower and upper ends of W_q between clouds (n, d) and (m, d). They agree to 1e-7, or this raises.

    A few huge costs hide the rest from POT's solver, which then reports success at a wrong plan. Its dual
    solution shows that. Capping the costs can only lower the optimum, so we cap and solve again until a
    plan's true cost meets a proved lower bound.
    """
    if len(x) * len(y) > MOST_PAIRS:
        raise InputError(
            f"an exact distance in d > 1 takes at most {MOST_PAIRS:,} pairs of points; "
            f"got {len(x):,} × {len(y):,}"
        )
    x, y = x[x_weights > 0], y[y_weights > 0]
    a, b = (weights[weights > 0] / weights.sum() for weights in (x_weights, y_weights))
    magnitude = 2.0 ** np.frexp(max(np.abs(x).max(), np.abs(y).max()))[1]
    lengths = cdist(x / magnitude, y / magnitude)  # by differences, so nothing cancels far from 0
    cap, lower, upper = lengths.max(), 0.0, np.inf
    if cap == 0:
        return 0.0, 0.0
    for _ in range(40):
        costs = np.minimum(lengths / cap, 1) ** q
        plan, row_prices = _solve(a, b, costs)
        rows, columns = np.nonzero(plan > 1e-13 * np.minimum.outer(a, b))  # less is rounding in the masses
        moved, masses = lengths[rows, columns], plan[rows, columns]
        longest = moved.max()
        if longest == 0:
            return 0.0, 0.0
        upper = min(upper, longest * (masses @ (moved / longest) ** q) ** (1 / q))
        column_prices = (costs - row_prices[:, None]).min(axis=0)
        rounding = 4e-16 * (a @ np.abs(row_prices) + b @ np.abs(column_prices))
        lower = max(lower, cap * max(a @ row_prices + b @ column_prices - rounding, 0) ** (1 / q))
        if upper - lower <= _CERTIFIED_GAP * upper:
            return float(magnitude * min(lower, upper)), float(magnitude * upper)
        cap = longest * 10 ** (1 / q) if longest < cap / 10 ** (2 / q) else cap * 10 ** (1 / q)
    raise TransportError(
        f"the transport problem spans too many scales to solve exactly: the distance lies between "
        f"{magnitude * lower:.6g} and {magnitude * upper:.6g}"
    )


def _solve(a: Array, b: Array, costs: Array) -> tuple[Array, Array]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # POT only warns; the result code is checked below
        plan, log = _pot().emd(a, b, costs, numItermax=_MOST_ITERATIONS, log=True)
    if log["result_code"] != 1:
        raise TransportError(f"the transport solver stopped before the optimum: {log['warning']}")
    return plan, log["u"]
