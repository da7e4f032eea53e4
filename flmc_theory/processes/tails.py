"""Which moments each law has. A sample cannot tell: its mean is finite either way.

Every answer is True, False or None, and None means that neither is established.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from flmc_theory.potentials.far_field import Direction, far_field
from flmc_theory.potentials.growth import directions
from flmc_theory.processes.process import EXACT, LIMIT, TARGET, Process
from flmc_theory.setting import Setting


class Tail(NamedTuple):
    """The tail index lies in this range: moments below `least` exist, and those from `most` on do not."""

    least: float
    most: float

    def has_moment(self, order: float) -> bool | None:
        return True if order < self.least else False if order >= self.most else None


LIGHT = Tail(math.inf, math.inf)


def steepest_slope(setting: Setting) -> float:
    """The highest power of r with which the gradient may grow."""
    parts = dict.fromkeys(setting.potential.factors or [setting.potential])
    return max(direction.slope for part in parts for direction in far_field(part).everywhere)


def steepest_shift(setting: Setting) -> float:
    """The same for the sampler's step."""
    return setting.algorithm.shift_growth(steepest_slope(setting))


def _least_shifts(setting: Setting, ways: list[Direction]) -> list[float]:
    """In each direction, a power with which the sampler's step surely grows."""
    return [setting.algorithm.shift_growth(way.least - 1) for way in ways]


def overshoots(setting: Setting) -> bool:
    """Whether in some direction a step far out is surely longer than the way back."""
    return max(_least_shifts(setting, far_field(setting.potential).everywhere)) > 1


def tail_of(setting: Setting, process: Process) -> Tail:
    """For one of a setting's independent parts, and a process by its simplest name."""
    if process is TARGET:
        return _gibbs_tail(setting)
    if process is EXACT:  # b brings a jump back as fast as π's own tail needs
        return Tail(*(max(end, setting.alpha) for end in _gibbs_tail(setting)))
    if process is LIMIT:
        return LIGHT if setting.alpha == 2 else _returning_tail(setting, lambda slope: slope)
    return _gaussian_chain_tail(setting) if setting.alpha == 2 else _chain_tail(setting)


def mean_is_finite(setting: Setting, process: Process) -> bool | None:
    """Whether f has a mean under the law."""
    alpha, far = setting.alpha, far_field(setting.potential)
    if process.keeps_gibbs or (process is LIMIT and alpha == 2):
        return True
    if alpha == 2:
        # An exponential f acts on W[k] as one more throw would, and may outgrow a slow return too.
        finite = _gaussian_chain_tail(setting, counting_f=True).has_moment(1)
        slow = setting.steps == steepest_slope(setting) == math.inf
        return None if finite and (far.outgrows_gaussians or slow) else finite
    stationary = setting.steps == math.inf
    for least, most, slope in far.jumps:
        # A jump of size r costs f(r): at FLA's last step, and for X1 over the time f/‖∇f‖² that it lasts.
        cost = least if process.is_chain else min(least, 2 * (least - slope)) if most < math.inf else 0
        if cost >= alpha or (stationary and most < math.inf):  # for good, the way back costs r² in all
            return False
    fastest = max(direction.most for direction in far.everywhere)
    return (fastest < min(alpha, tail_of(setting, process).least)) or None


def _returning_tail(setting: Setting, speed_growth: Callable[[float], float]) -> Tail:
    """At a speed r^g, a jump to r is undone in a time r^(1 − g). The slowest way back sets the tail."""
    far = far_field(setting.potential)
    if setting.dim == 1:
        powers = min(side.least for side in far.jumps), min(side.most for side in far.jumps)
    else:  # a path may leave its axis, and a valley that no ray follows may be gentle
        powers = min(2, *(one.least for one in far.everywhere)), max(one.most for one in far.everywhere)
    heaviest = 0 if setting.steps == math.inf else setting.alpha
    return Tail(*(max(round(setting.alpha + speed_growth(power - 1) - 1, 14), heaviest) for power in powers))


def _chain_tail(setting: Setting) -> Tail:
    """A step that overshoots raises the size of a jump to its own power."""
    far, throws, alpha = far_field(setting.potential), setting.steps - 1, setting.alpha
    if (steepest := steepest_shift(setting)) <= 1 or throws == 0:
        stationary = throws == math.inf
        return _returning_tail(setting, setting.algorithm.shift_growth) if stationary else Tail(alpha, alpha)
    first = max(1, *_least_shifts(setting, far.jumps))
    each = max(1, min(_least_shifts(setting, far.everywhere)))
    return Tail(alpha * steepest**-throws, alpha * min(1 / first, each**-throws))


@np.errstate(all="ignore")
def _has_a_gentle_side(setting: Setting) -> bool:
    far = np.array([[-1e15], [1e15]])
    stays = (setting.move(far) / far)[:, 0] >= 0
    return any(stays & [side.slope <= 1 for side in far_field(setting.potential).jumps])


def _gaussian_chain_tail(setting: Setting, counting_f: bool = False) -> Tail:
    """A Gaussian tail outlasts any powers and one exponential of a jump's size, but not two."""
    far, throws = far_field(setting.potential), setting.steps - 1
    if (steepest := steepest_shift(setting)) <= 1 or throws == 0:
        return _gibbs_tail(setting) if throws == math.inf else LIGHT
    shifts = _least_shifts(setting, far.everywhere)
    alternating = 3 if max(shifts) == math.inf and setting.dim == 1 else math.inf
    if min(shifts) > 1 and throws >= (2 - counting_f if min(shifts) == math.inf else alternating):
        return Tail(0, 0)
    # On a line, a path that is thrown onto a gentle side is thrown no further.
    once = throws + counting_f == 1 or (setting.dim == 1 and _has_a_gentle_side(setting))
    if (once and not far.outgrows_gaussians) or (steepest < math.inf and throws < math.inf):
        return LIGHT
    return Tail(0, math.inf)


@np.errstate(all="ignore")
def _gibbs_tail(setting: Setting) -> Tail:
    """Where f grows like s log r, π has the tail index βs − d."""
    potential = setting.potential
    if min(direction.least for direction in far_field(potential).everywhere) > 0:
        return LIGHT
    rays = np.vstack([sign * directions(setting.dim, 16) for sign in (-1, 1)])
    radii = np.array([1e6, 1e12, 1e24]) if potential.unknown_beyond == math.inf else None
    if radii is None:  # what is known of π lies within that radius
        radii = potential.unknown_beyond * np.array([0.25, 0.5, 1])
    heights = np.array([potential.f(radius * rays) for radius in radii])
    near, far = setting.beta * np.diff(heights, axis=0) / np.diff(np.log(radii))[:, None] - setting.dim
    far = np.fmin(far, np.inf)  # NaN where f is infinite, and π has no mass
    pure = np.isclose(near, far, rtol=1e-4, atol=1e-4) & (potential.unknown_beyond == math.inf)
    most = np.where(pure, far.round(9), np.inf)
    return Tail(float(far.min().round(9)), float(most.min() if setting.dim == 1 else most.max()))
