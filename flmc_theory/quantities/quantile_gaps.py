"""Two laws on the line at common probability levels, and the Wasserstein distance between them."""

import math
from dataclasses import dataclass

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.grid.line import Line, common_levels
from flmc_theory.quantities.transport import line_distance, power_mean


@dataclass(frozen=True)
class Comparison:
    """W_q, and quantile differences with their probabilities, whose q-th moment is its q-th power."""

    distance: float
    gaps: Array
    weights: Array


def compare(
    first: Line, second: Line, q: float, coarseness: int = 0, gap_growth: tuple[float, float] | None = None
) -> Comparison:
    """`gap_growth` is for twins, whose tails differ by less than rounding.

    Far out on each side, their quantiles are then taken to differ by that power of the distance.
    """
    points, weights, tail_gaps, tail_weights = [], [], [], []
    for side in (-1, 1):
        # Coarser comparisons stop sooner in a light tail, so that what lies beyond shows in the interval.
        nodes, faintest = (3, 1e-10 * 5**coarseness) if coarseness else (4, 0.0)
        levels, masses, least = common_levels((first, second), side, nodes, faintest=faintest)
        levels = np.r_[least, levels]
        here, there = first.quantiles(levels, side), second.quantiles(levels, side)
        index, power, cut = min(first.index(side), second.index(side)), 1.0, 0
        if gap_growth and index < math.inf and abs(first.index(side) - second.index(side)) < 0.01:
            distances = np.abs(here - here[-1])
            clear = (np.abs(here - there) > 1e-7 * 3**coarseness * distances) | (levels > 1e-4)
            power, cut = gap_growth[side > 0], int(np.argmax(clear))
        # Beyond the cut the gap is a power of the level, and one atom carries its q-th moment.
        decay = q * power / index
        if decay >= 1:
            return Comparison(math.inf, np.array([math.inf]), np.array([1.0]))
        beyond = least + masses[:cut].sum()
        gap = here[cut] - there[cut]
        tail_gaps.append(gap * (levels[cut] / beyond) ** (power / index) / (1 - decay) ** (1 / q))
        tail_weights.append(beyond)
        points.append(np.stack([here, there])[:, cut + 1 :])
        weights.append(masses[cut:])
    body, masses = np.hstack(points), np.concatenate(weights)
    parts = np.abs(np.r_[line_distance(body[0], body[1], q, masses, masses), tail_gaps])
    distance = power_mean(parts, np.r_[masses.sum(), tail_weights], q)
    return Comparison(distance, np.r_[body[0] - body[1], tail_gaps], np.r_[masses, tail_weights])
