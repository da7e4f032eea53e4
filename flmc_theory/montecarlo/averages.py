"""Means over a simulated law, with 95% intervals."""

import math

import numpy as np
from scipy.special import stdtrit

from flmc_theory.arrays import Array
from flmc_theory.montecarlo.law import Law


def mean_and_margin(
    law: Law, values: Array, order: float, less: tuple[Law, Array] | None = None
) -> tuple[float, float]:
    """The mean of one value per path, which grows like |jump|^order, and its interval's half-width.

    `less` is a law on the same paths with other weights, and values whose mean under it is taken off.
    """
    mean, influence = 0.0, np.zeros(len(values))
    for sign, (own, summands) in zip((1, -1), filter(None, [(law, values), less]), strict=False):
        terms = sign * own.moment_weights(order) * summands
        mean += float(terms.sum())
        if not math.isfinite(mean):
            return mean, 0.0
        influence += terms - own.weights * terms.sum()  # the weights were normalised, so they vary too
    margin = _margin(influence)
    if law.islands is not None:  # a few islands can agree by chance, so they only ever widen it
        margin = max(margin, _margin(np.bincount(law.islands, influence)))
    return mean, margin


def _margin(influence: Array) -> float:
    count, largest = len(influence), np.abs(influence).max()
    if largest == 0:
        return 0.0
    squares = (influence / largest) ** 2
    # When a few paths carry the variance, it is known to only a few degrees of freedom.
    freedom = min(count - 1, 3 * squares.sum() ** 2 / (squares**2).sum())
    return float(stdtrit(freedom, 0.975) * largest * math.sqrt(squares.sum() * count / (count - 1)))


def weighted_quantiles(values: Array, weights: Array, levels: Array) -> Array:
    order = np.argsort(values)
    values, weights = values[order], weights[order] / weights.sum()
    with np.errstate(invalid="ignore"):
        found = np.interp(levels, np.cumsum(weights) - weights / 2, values)
    return np.where(np.isnan(found), np.inf, found)
