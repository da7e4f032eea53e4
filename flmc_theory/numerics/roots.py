"""Roots of many equations at once."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import elementwise

from flmc_theory.arrays import Array


def roots(
    function: Callable[..., Array],
    low: Array,
    high: Array,
    *args: Array,
    within: float = 0.0,
    near: float = 0.0,
) -> Array:
    """Where `function(x, *args)` changes sign between each `low` and `high`, or comes `near` 0.

    Rounding can leave a sign change just outside its bracket: the nearer end is then the answer.
    """
    if not np.size(low):
        return low
    tolerances = {"xatol": max(within, 1e-300), "fatol": near}
    with np.errstate(all="ignore"):
        found = elementwise.find_root(function, (low, high), args=args, tolerances=tolerances, maxiter=100)
    return np.where(np.abs(found.f_bracket[0]) < np.abs(found.f_bracket[1]), *found.bracket)
