"""Which moments each law has. A sample cannot tell: its mean is finite either way.

Every answer is True, False or None, and None means that neither is established.
"""

import math
from typing import NamedTuple

import numpy as np

from flmc_theory.potentials.far_field import far_field
from flmc_theory.potentials.rays import directions
from flmc_theory.setting import Setting


class Tail(NamedTuple):
    """The tail index lies in this range: moments below `least` exist, and those from `most` on do not."""

    least: float
    most: float

    def has_moment(self, order: float) -> bool | None:
        return True if order < self.least else False if order >= self.most else None


LIGHT = Tail(math.inf, math.inf)


def tail_of(setting: Setting, process: str) -> Tail:
    """For a potential on the line, or one that is not separable."""
    alpha, stationary = setting.alpha, setting.steps == math.inf
    if process == "pi" or (stationary and (process == "X3" or (process == "X1" and alpha == 2))):
        return _gibbs_tail(setting)
    if process == "X3" and alpha < 2:  # b brings a jump back as fast as π's own tail needs
        gibbs = _gibbs_tail(setting)
        return Tail(*(max(end, alpha) for end in gibbs))
    if process in ("X1", "X3"):
        return LIGHT if alpha == 2 else _returning_tail(setting)
    if process == "X2-tamed":
        return LIGHT if alpha == 2 else Tail(alpha, alpha)
    return _gaussian_fla_tail(setting, setting.steps - 1) if alpha == 2 else _fla_tail(setting)


def mean_is_finite(setting: Setting, process: str) -> bool | None:
    """Whether f has a mean under the law."""
    alpha, far = setting.alpha, far_field(setting.potential)
    if process in ("X3", "pi") or (process == "X1" and alpha == 2):
        return True
    if alpha == 2:
        # An exponential f acts on W[k] as one more throw would.
        finite = _gaussian_fla_tail(setting, setting.steps - 1, counting_f=True).has_moment(1)
        return None if finite and far.outgrows_gaussians else finite
    stationary = setting.steps == math.inf
    for least, most, slope in far.jumps:
        # A jump of size r costs f(r): at FLA's last step, and for X1 over the time f/‖∇f‖² that it lasts.
        cost = least if process != "X1" else min(least, 2 * (least - slope)) if most < math.inf else 0
        if cost >= alpha or (stationary and most < math.inf):  # for good, the way back costs r² in all
            return False
    fastest = max(direction.most for direction in far.everywhere)
    return (fastest < min(alpha, tail_of(setting, process).least)) or None


def _returning_tail(setting: Setting) -> Tail:
    """A jump to r is undone in a time r^(2 − p), so the slowest way back sets the tail."""
    far = far_field(setting.potential)
    if setting.dim == 1:
        powers = min(side.least for side in far.jumps), min(side.most for side in far.jumps)
    else:  # a path may leave its axis, and a valley that no ray follows may be gentle
        powers = min(2, *(one.least for one in far.everywhere)), max(one.most for one in far.everywhere)
    shortest = 2 - setting.alpha if setting.steps == math.inf else 2
    return Tail(*(setting.alpha + max(power, shortest) - 2 for power in powers))


def _fla_tail(setting: Setting) -> Tail:
    """Where f is steep a step overshoots, and raises the size of a jump to the gradient's power."""
    far, throws = far_field(setting.potential), setting.steps - 1
    steepest = max(direction.slope for direction in far.everywhere)
    if steepest <= 1 or throws == 0:
        return _returning_tail(setting) if throws == math.inf else Tail(setting.alpha, setting.alpha)
    first = max(1, *(direction.least - 1 for direction in far.jumps))
    each = max(1, min(direction.least - 1 for direction in far.everywhere))
    return Tail(setting.alpha * steepest**-throws, setting.alpha * min(1 / first, each**-throws))


def _gaussian_fla_tail(setting: Setting, throws: float, counting_f: bool = False) -> Tail:
    """A Gaussian tail outlasts any powers and one exponential of a jump's size, but not two."""
    far = far_field(setting.potential)
    steepest = max(direction.slope for direction in far.everywhere)
    if throws == 0 or steepest <= 1:
        return _gibbs_tail(setting) if throws == math.inf else LIGHT
    gentlest = min(direction.least for direction in far.everywhere)
    exponential = max(direction.least for direction in far.everywhere) == math.inf
    needed = 2 - counting_f if gentlest == math.inf else 3 if exponential and setting.dim == 1 else math.inf
    if gentlest > 2 and throws >= needed:
        return Tail(0, 0)
    # On a line, a path that is thrown onto a gentle side is thrown no further.
    once = throws + counting_f == 1 or (setting.dim == 1 and min(side.slope for side in far.jumps) < 1)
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
    pure = np.isclose(near, far, rtol=1e-4, atol=1e-4) & (potential.unknown_beyond == math.inf)
    most = np.where(pure, far.round(9), np.inf)
    return Tail(float(np.nanmin(far).round(9)), float(most.min() if setting.dim == 1 else most.max()))
