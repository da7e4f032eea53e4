"""An interval from one quantity computed at several refinements."""

import math
from collections.abc import Sequence

from flmc_theory.estimate import GRID, Estimate
from flmc_theory.grid.limits import GridUnavailable

# A smooth problem's error falls about fivefold with each mode. This also covers a cusp, where it is slow.
_SAFETY = 4.0
RELATIVE_FLOOR = 3e-8  # what all refinements share: X3's speed limit, and the stable density's table


def refined_estimate(
    name: str, values: Sequence[float], floor: float, at_least: float = -math.inf
) -> Estimate:
    """The first value, which is the finest, ± a multiple of the others' distance from it, ± `floor`."""
    if not all(math.isfinite(value) for value in values):
        raise GridUnavailable(f"{name} depends on more of the tail than floating point can hold")
    value = float(values[0])
    error = float(_SAFETY * max(abs(other - value) for other in values) + floor)
    return Estimate(max(value, at_least), max(value - error, at_least), value + error, GRID, "numerical")
