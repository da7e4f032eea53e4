"""FLA on a potential that grows faster than a quadratic, where a path thrown far enough never returns."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.grid import solve
from flmc_theory.grid.dynamics import Dynamics
from flmc_theory.grid.limits import GridUnavailable
from flmc_theory.setting import drift_constant

_MOST_LAST_STEPS = 60


@lru_cache(maxsize=64)
def lost_share(fla: Dynamics) -> float:
    """The share of paths that have overflowed by the end.

    Once a path is huge the noise no longer matters. So we take the law a few steps before the end, while
    those paths are still on the mesh, and find how far out a point must be to overflow in the steps left.
    """
    if not fla.explosive or not fla.heavy_tailed:
        return 0.0
    mesh = solve.adapted_mesh(fla)
    ends = mesh.origin + mesh.edges[[0, -1]]
    left = min(int(_steps_to_overflow(fla, ends).max()), int(fla.steps) - 1)
    earlier = replace(fla, steps=fla.steps - left, time=(fla.steps - left) * fla.eta)
    law = solve.refinements(earlier, mesh)[0]
    share = 0.0
    for side in (-1, 1):
        x = mesh.origin + side * np.geomspace(fla.path.spread, 1e300, 200_000)
        doomed = _steps_to_overflow(fla, x, left) <= left
        if doomed.any():
            share += float(law.tail(x[doomed][:1], side)[0])
    return share


def _steps_to_overflow(fla: Dynamics, x: Array, most: int = _MOST_LAST_STEPS) -> Array:
    steps = np.full(len(x), most + 1)
    going = np.arange(len(x))
    with np.errstate(all="ignore"):
        for step in range(1, most + 1):
            x = x - fla.eta * drift_constant(fla.alpha) * fla.potential.dv(x)
            finite = np.isfinite(x)
            steps[going[~finite]] = step
            x, going = x[finite], going[finite]
            if not len(x):
                break
    return steps


def check_explosion_is_accounted_for(fla: Dynamics, beyond_mesh: float) -> None:
    """Paths that left the mesh but have not overflowed are somewhere unknown, so there must be few."""
    if not math.isclose(beyond_mesh, lost_share(fla), abs_tol=0.01):
        raise GridUnavailable(f"FLA's steps diverge at eta = {fla.eta:g}")
