"""X3 for a potential that is not separable.

Each coordinate's dynamics preserves π by itself, so a step moves one coordinate at a time. For each path, f
is evaluated on nodes along that axis, and one matrix product gives the drift on the whole line. The nodes end
where π has fallen by e^−16 or more: from beyond, the drift brings a point back in a negligible time.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numba import njit
from scipy.interpolate import make_interp_spline

from flmc_theory.arrays import Array
from flmc_theory.checks import InputError
from flmc_theory.numerics.panels import Panels
from flmc_theory.potentials.potential import Potential
from flmc_theory.processes.drift import riesz_weights
from flmc_theory.processes.gibbs_draws import gibbs_draws
from flmc_theory.processes.noise import Noise
from flmc_theory.processes.schedule import Stretch
from flmc_theory.processes.walks import Walk
from flmc_theory.setting import Setting

_NODE_COUNTS = (25, 33, 41, 49, 65, 97, 129, 193, 257, 385, 513)
_STRETCHES = (0.5, 1.5, 2.5, 4.0, 6.0)
_DRIFT_TOLERANCE = 1e-3  # mean error of b under π, against the mean of |b|
_WORST_DRIFT_ERROR = 2e-2
_DEEPEST = 60.0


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
    def flux_matrix(self) -> Array:
        """φ at the nodes, times this, is D^(α−2) φ′ there, in nodes per unit of time."""
        panels = Panels(self.nodes)
        z = panels.nodes.ravel()
        cardinals = make_interp_spline(np.arange(self.count), np.eye(self.count), k=5)
        slopes = cardinals(self.index_of(z), 1) / self.spacing(z)[:, None]
        return (riesz_weights(panels, self.nodes, self.alpha) @ slopes).T / self.spacing(self.nodes)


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
    return flow * boost, (abs(flow) * (abs(height_slope) + 0.5) + abs(flow_slope)) * boost


@njit(cache=True, nogil=True, error_model="numpy")
def _flow_on_lines(index: Array, flux: Array, depth: Array, durations: Array) -> Array:
    out = np.empty_like(index)
    last = flux.shape[1] - 1.0
    for line in range(len(index)):
        here, left = min(max(index[line], 0.0), last), durations[line]
        fluxes, depths = flux[line], depth[line]
        for _ in range(4000):  # reached only while creeping up to a stiff rest point
            k1, rate = _speed(fluxes, depths, here)
            step = min(left, 0.7 / rate)
            k2 = _speed(fluxes, depths, here + step / 2 * k1)[0]
            k3 = _speed(fluxes, depths, here + step / 2 * k2)[0]
            k4 = _speed(fluxes, depths, here + step * k3)[0]
            here = min(max(here + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4), 0.0), last)
            left -= step
            if left <= 0:
                break
        out[line] = here
    return out


class Lines:
    """Lines through a block of points, along each axis, with a window on each that holds its share of π."""

    def __init__(self, potential: Potential, beta: float, ruler: Ruler, x: Array) -> None:
        self.potential, self.beta, self.ruler = potential, beta, ruler
        # Near α = 2 the drift's long reach is weak, so it takes over only further out.
        self._end_depth = min(16 - math.log(2 - ruler.alpha), _DEEPEST - 10)
        minima = potential.minima
        heights = beta * potential.f(minima)
        wells = minima[heights - heights.min() < self._end_depth]
        self._wells = wells if len(wells) > 1 else wells[:0]
        self.centres = np.tile(minima[0], (len(x), 1))
        self.reaches = np.ones_like(x)

    def depths(self, x: Array, axis: int, centre: Array, reach: Array) -> Array:
        """β(f − its least value on the line) at the nodes."""
        points = np.repeat(x, self.ruler.count, axis=0)
        points[:, axis] = (centre[:, None] + reach[:, None] * self.ruler.nodes).ravel()
        heights = self.potential.f(points).reshape(len(x), -1) * self.beta
        return np.fmin(heights - np.fmin.reduce(heights, axis=1, keepdims=True), _DEEPEST)

    def survey(self, x: Array, axis: int) -> Array:
        """The depths along `axis`, after moving each window that no longer fits its line."""
        centres, reaches = self.centres[:, axis], self.reaches[:, axis]
        depth = np.empty((len(x), self.ruler.count))
        unfit = np.arange(len(x))
        for attempt in range(200):
            centre, reach = centres[unfit], reaches[unfit]
            depth[unfit] = found = self.depths(x[unfit], axis, centre, reach)
            held = found < self._end_depth
            low, high = held.argmax(axis=1), self.ruler.count - 1 - held[:, ::-1].argmax(axis=1)
            spills = held[:, 0] | held[:, -1]
            masses = np.exp(-found) * self.ruler.spacing(self.ruler.nodes)
            middle = centre + reach * np.einsum("nk,k", masses, self.ruler.nodes) / masses.sum(axis=1)
            beyond = np.clip([low - 1, high + 1], 0, self.ruler.count - 1)
            needed = np.abs(centre + reach * self.ruler.nodes[beyond] - middle).max(axis=0)
            if len(self._wells):  # a well behind a high barrier must stay in view
                hidden = 1.3 * np.abs(self._wells[:, axis, None] - middle).max(axis=0)
                spills |= hidden > 1.3 * reach
                needed = np.maximum(needed, hidden)
            wasteful = (needed < 0.7 * reach) | (np.abs(middle - centre) > 0.12 * reach)
            move = spills | (wasteful & (attempt < 40))
            unfit = unfit[move]
            if not len(unfit):
                return depth
            centres[unfit] = middle[move]
            reaches[unfit] = np.where(spills, 1.5 * np.maximum(needed, reach), 1.05 * needed)[move]
        raise InputError(f"exp(−βf) does not fall off along coordinate {axis + 1} of {self.potential.name}")

    def step(self, x: Array, axis: int, jump: Array, duration: float) -> None:
        depth = self.survey(x, axis)
        flux = np.exp(-depth) @ self.ruler.flux_matrix
        centre, reach = self.centres[:, axis], self.reaches[:, axis]
        half = duration / 2 / self.beta / reach**self.ruler.alpha
        z = (x[:, axis] - centre) / reach
        for kick in (0, jump / reach):
            z = self.ruler.position_of(_flow_on_lines(self.ruler.index_of(z + kick), flux, depth, half))
        x[:, axis] = centre + reach * z


@lru_cache(maxsize=32)
def choose_ruler(potential: Potential, alpha: float, beta: float) -> Ruler:
    """The fewest nodes whose drift agrees with that of twice as many, on lines through draws from π."""
    x = gibbs_draws(Setting(potential, alpha, beta), 24, seed=0).points
    for count in _NODE_COUNTS:
        rulers = [Ruler(alpha, count, stretch) for stretch in _STRETCHES]
        errors = [_drift_error(potential, beta, ruler, x) for ruler in rulers]
        if min(errors) < _DRIFT_TOLERANCE:
            break
    if not min(errors) < _WORST_DRIFT_ERROR:
        raise InputError(
            f"X3's drift cannot be resolved for {potential.name} at beta = {beta:g}: along an axis, exp(−βf) "
            f"needs more than {count} nodes; lower beta"
        )
    return rulers[int(np.argmin(errors))]


def _drift_error(potential: Potential, beta: float, ruler: Ruler, x: Array) -> float:
    finer = Ruler(ruler.alpha, 2 * ruler.count - 1, ruler.stretch)
    lines, finer_lines = Lines(potential, beta, ruler, x), Lines(potential, beta, finer, x)
    lengths = ruler.spacing(ruler.nodes) ** 2  # from nodes per time to length per time, then the quadrature
    errors = []
    for axis in range(min(potential.dim, 12)):
        lines.survey(x, axis)
        shape = np.exp(-finer_lines.depths(x, axis, lines.centres[:, axis], lines.reaches[:, axis]))
        flux, better = shape[:, ::2] @ ruler.flux_matrix, (shape @ finer.flux_matrix)[:, ::2] / 2
        errors.append(np.mean(np.abs(flux - better) @ lengths / (np.abs(better) @ lengths)))
    return max(errors)


def sweep_walk(potential: Potential, alpha: float, beta: float, stride: int, coarse: bool) -> Walk:
    """A `coarse` run has fewer nodes too, so that comparing it with a fine one shows both errors."""
    ruler = choose_ruler(potential, alpha, beta)
    if coarse:
        ruler = Ruler(alpha, 3 * (ruler.count - 1) // 4 + 1, ruler.stretch)

    def walk(x: Array, noise: Noise, schedule: list[Stretch]) -> Iterator[Array]:
        lines, axes = Lines(potential, beta, ruler, x), list(range(potential.dim))
        for first, cells, duration, _, _ in schedule:
            span = min(stride, cells)
            for cell in range(first, first + cells, span):
                noise.stop_if_cancelled()
                jumps = np.zeros_like(x)
                noise.add_to(jumps, cell, span, duration)
                for axis in axes:
                    lines.step(x, axis, jumps[:, axis], span * duration)
                axes.reverse()  # a sweep and its mirror image are together second order
            yield x

    return walk
