"""X3's drift for a potential that is not separable, one line at a time.

b_i at a point depends on f along the whole line through it in direction i. So f is evaluated on nodes along
that line, and one matrix product gives b_i everywhere on it. The nodes end where π has fallen by e^−16 or
more. Beyond them b_i is exp(βf) times a pure power.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from scipy.interpolate import BSpline, make_interp_spline

from flmc_theory.arrays import Array
from flmc_theory.numerics.compiling import compiled
from flmc_theory.numerics.flow import CannotFollow
from flmc_theory.numerics.panels import Panels
from flmc_theory.potentials.growth import show_point
from flmc_theory.potentials.potential import Potential
from flmc_theory.processes.fractional_drift import riesz_weights

_DEEPEST = 60.0
_TAIL_DEPTH = 8.0
_OFF_CENTRE = 0.12  # how far a line's mean may lie from its window's middle
_VALUES_AT_ONCE = 2**16


@dataclass(frozen=True)
class Ruler:
    """`count` nodes on [−1, 1], denser in the middle: sinh(stretch·u)/sinh(stretch) for even u."""

    alpha: float
    count: int
    stretch: float

    @cached_property
    def nodes(self) -> Array:
        return np.sinh(self.stretch * np.linspace(-1, 1, self.count)) / math.sinh(self.stretch)

    def index_of(self, z: Array) -> Array:
        return (np.arcsinh(z * math.sinh(self.stretch)) / self.stretch + 1) * (self.count - 1) / 2

    def position_of(self, index: Array) -> Array:
        return np.sinh(self.stretch * (2 * index / (self.count - 1) - 1)) / math.sinh(self.stretch)

    def spacing(self, z: Array) -> Array:
        return np.hypot(z, 1 / math.sinh(self.stretch)) * 2 * self.stretch / (self.count - 1)

    @cached_property
    def moment_weights(self) -> Array:
        """φ at the nodes, times this, is its mass and its first moment."""
        return self.spacing(self.nodes)[:, None] * np.vander(self.nodes, 2, increasing=True)

    @cached_property
    def least_pull(self) -> Array:
        """In a tail, the flux toward a unit mass near the middle is at least this: half of its far field."""
        far_field = math.gamma(self.alpha) * math.sin(math.pi * self.alpha / 2) / math.pi
        return far_field / 2 / (np.abs(self.nodes) + _OFF_CENTRE) ** self.alpha / self.spacing(self.nodes)

    @cached_property
    def flux_matrix(self) -> Array:
        """φ at the nodes, times this, is D^(α−2) φ′ there, in nodes per unit of time."""
        panels = Panels(self.nodes)
        z = panels.nodes.ravel()
        slopes = make_interp_spline(np.arange(self.count), np.eye(self.count), k=5).derivative()
        basis = BSpline.design_matrix(self.index_of(z), slopes.t, slopes.k)  # sparse
        weights = riesz_weights(panels, self.nodes, self.alpha) / self.spacing(z)
        return (weights @ basis @ slopes.c[: basis.shape[1]]).T / self.spacing(self.nodes)


@njit(inline="always")
def _cubic(values: Array, first: int, t: float) -> tuple[float, float]:
    """Value and slope at first + t of the cubic through four values."""
    one = values[first + 1] - values[first]
    two = (values[first + 2] - values[first + 1] - one) / 2
    three = (values[first + 3] - 2 * values[first + 2] + values[first + 1] - 2 * two) / 6
    inner = two + (t - 2) * three
    return values[first] + t * (one + (t - 1) * inner), one + (2 * t - 1) * inner + t * (t - 1) * three


@njit(inline="always")
def _speed(flux: Array, depth: Array, index: float) -> tuple[float, float]:
    """The velocity, and how fast it changes along the motion."""
    first = min(max(int(index) - 1, 0), len(flux) - 4)
    flow, flow_slope = _cubic(flux, first, index - first)
    height, height_slope = _cubic(depth, first, index - first)
    boost = math.exp(height)
    return flow * boost, (abs(flow * height_slope + flow_slope) + abs(flow) / 4) * boost


@compiled()
def _speeds_on_lines(index: Array, flux: Array, depth: Array) -> tuple[Array, Array]:
    speeds, rates = np.empty_like(index), np.empty_like(index)
    for line in range(len(index)):
        speeds[line], rates[line] = _speed(flux[line], depth[line], index[line])
    return speeds, rates


@compiled(error_model="numpy")
def _flow_on_lines(index: Array, flux: Array, depth: Array, durations: Array) -> Array:
    out = np.empty_like(index)
    last = flux.shape[1] - 1.0
    for line in range(len(index)):
        here, left = index[line], durations[line]
        fluxes, depths = flux[line], depth[line]
        for _ in range(4000):  # reached only while creeping up to a stiff rest point
            k1, rate = _speed(fluxes, depths, here)
            step = min(left, 0.5 / rate)
            k2 = _speed(fluxes, depths, here + step / 2 * k1)[0]
            k3 = _speed(fluxes, depths, here + step / 2 * k2)[0]
            k4 = _speed(fluxes, depths, here + step * k3)[0]
            here = min(max(here + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4), 0.0), last)
            left -= step
            if left <= 0:
                break
        out[line] = here
    return out


@compiled()
def _turn_tails_inward(flux: Array, depth: Array, masses: Array, least_pull: Array) -> None:
    """The spline through a sharp peak rings, which can reverse the tiny flux in a tail and trap a path."""
    last = flux.shape[1] - 1
    for line in range(len(flux)):
        for node, inward in ((0, 1), (last, -1)):
            while node != last // 2 and depth[line, node] >= max(depth[line, node + inward], _TAIL_DEPTH):
                flux[line, node] = inward * max(inward * flux[line, node], masses[line] * least_pull[node])
                node += inward


class Windows:
    """For each path and axis, the stretch of the line through it that holds its share of π."""

    def __init__(self, potential: Potential, beta: float, ruler: Ruler, paths: int) -> None:
        self.potential, self.beta, self.ruler = potential, beta, ruler
        # Near α = 2 the drift's long reach is weak, so it takes over only further out.
        self._end_depth = min(16 - math.log(2 - ruler.alpha), _DEEPEST - 10)
        minima = potential.minima
        heights = beta * potential.f(minima)
        self._wells = minima[heights - heights.min() < self._end_depth]
        self.centres = np.tile(minima[0], (paths, 1))
        self.reaches = np.ones_like(self.centres)

    def depths(self, x: Array, axes: Array, centre: Array, reach: Array) -> tuple[Array, Array]:
        """At the nodes of each line, βf less its least value there; and that least value."""
        count, heights = self.ruler.count, np.empty((len(x), self.ruler.count))
        size = max(1, _VALUES_AT_ONCE // (count * x.shape[1]))
        for part in (slice(low, low + size) for low in range(0, len(x), size)):
            points = np.repeat(x[part, None], count, axis=1)
            nodes = centre[part, None] + reach[part, None] * self.ruler.nodes
            points[np.arange(len(points)), :, axes[part]] = nodes
            heights[part] = self.beta * self.potential.f(points.reshape(-1, x.shape[1])).reshape(-1, count)
        floor = np.fmin.reduce(heights, axis=1)
        return np.fmin(heights - floor[:, None], _DEEPEST), floor

    def fit(self, x: Array, paths: Array, axes: Array) -> tuple[Array, Array, Array]:
        """Move each window that no longer fits. Returns `depths` in the new ones, and exp(−depth)."""
        centres, reaches, nodes = self.centres[paths, axes], self.reaches[paths, axes], self.ruler.nodes
        depth, shape = np.empty((2, len(x), len(nodes)))
        floor, unfit = np.empty(len(x)), np.arange(len(x))
        for attempt in range(200):
            centre, reach = centres[unfit], reaches[unfit]
            found, floor[unfit] = self.depths(x[unfit], axes[unfit], centre, reach)
            density, held = np.exp(-found), found < self._end_depth
            depth[unfit], shape[unfit] = found, density
            mass, moment = (density @ self.ruler.moment_weights).T
            middle = centre + reach * moment / mass
            beyond = held.argmax(axis=1) - 1, len(nodes) - held[:, ::-1].argmax(axis=1)
            needed = np.abs(centre + reach * nodes.take(beyond, mode="clip") - middle).max(axis=0)
            spills = held[:, 0] | held[:, -1]
            if len(self._wells) > 1:  # a well behind a high barrier must stay in view
                hidden = 1.3 * np.abs(self._wells[:, axes[unfit]] - middle).max(axis=0)
                spills |= hidden > 1.3 * reach
                needed = np.maximum(needed, hidden)
            wasteful = (needed < 0.7 * reach) | (np.abs(middle - centre) > _OFF_CENTRE * reach)
            move = spills | (wasteful & (attempt < 40))
            unfit = unfit[move]
            if not len(unfit):
                self.centres[paths, axes], self.reaches[paths, axes] = centres, reaches
                return depth, floor, shape
            centres[unfit] = middle[move]
            reaches[unfit] = np.where(spills, 1.5 * np.maximum(needed, reach), 1.05 * needed)[move]
        if abs(floor[unfit[0]]) > 1e15:
            raise CannotFollow(
                f"x = {show_point(x[unfit[0]])} is too far out: rounding in f there hides X3's drift; "
                "start nearer to a well"
            )
        raise CannotFollow(
            f"exp(−βf) does not fall off along coordinate {axes[unfit[0]] + 1} of {self.potential.name}"
        )


class Lines:
    """b along one line through each point. `log_rate` tells how fast it changes there, per unit of time."""

    def __init__(self, windows: Windows, x: Array, paths: Array, axes: Array) -> None:
        self._ruler = ruler = windows.ruler
        depth, floor, shape = windows.fit(x, paths, axes)
        flux = shape @ ruler.flux_matrix
        _turn_tails_inward(flux, depth, shape @ ruler.moment_weights[:, 0], ruler.least_pull)
        centre, reach = windows.centres[paths, axes], windows.reaches[paths, axes]
        self.centre, self.reach, self._flux, self._depth = centre, reach, flux, depth
        self._clock = 1 / windows.beta / reach**ruler.alpha  # from time to the ruler's time
        z = (x[np.arange(len(x)), axes] - centre) / reach
        inside = np.clip(z, -1, 1)
        self._index = ruler.index_of(inside)
        speed, rate = _speeds_on_lines(self._index, flux, depth)
        self.log_rate = np.log(rate * self._clock + 1e-300)
        # b ÷ rate: the distance over which b changes, with b's sign.
        self.stride = speed / (rate + 1e-300) * ruler.spacing(inside) * reach
        far = np.nonzero(z != inside)[0]
        if len(far):
            # Here b falls by many factors e within a small share of the way back, and no time passes.
            longer = 1 + 0.3 * (np.abs(z[far]) - 1) * reach[far] / np.abs(self.stride[far])
            at_the_end = depth[far, np.where(z[far] > 0, -1, 0)]
            rise = windows.beta * windows.potential.f(x[far]) - floor[far] - at_the_end
            self.stride[far] = -np.sign(z[far]) * np.abs(self.stride[far]) * longer
            self.log_rate[far] += np.fmin(rise, 1e300) - ruler.alpha * np.log(np.abs(z[far])) - np.log(longer)

    def after(self, durations: Array) -> Array:
        """The coordinate after flowing along the line alone."""
        index = _flow_on_lines(self._index, self._flux, self._depth, durations * self._clock)
        return self.centre + self.reach * self._ruler.position_of(index)
