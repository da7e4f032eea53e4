"""The floor of f's valley as one coordinate varies, along which a particle can slide any distance at once.

Local moves crawl along a curved valley, a funnel or a thin arm. A slide draws that coordinate afresh, and
keeps the others' offsets from the floor, in units of the valley's width there.
"""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize
from scipy.special import softmax

from flmc_theory.arrays import Array
from flmc_theory.potentials.potential import Potential

_SPACING = 0.3  # of the nodes, in asinh(offset ÷ width)
_MOST_NODES = 200  # on each side, which reach 4e25 widths
_DEPTH = 25.0  # the valley ends where its mass has fallen by e to this power
_FLATTENING = 0.7  # of the proposal, since that mass is only a guess


def axis_widths(potential: Potential, beta: float, point: Array, guess: Array | float = 1.0) -> Array:
    """How far along each axis βf has risen by ½, if that is within a factor 2^40 of `guess`."""
    low, high = np.full(potential.dim, -40.0), np.full(potential.dim, 40.0)
    bottom = potential.f(point[None])
    for _ in range(9):
        middle = (low + high) / 2
        offsets = np.diag(guess * 2**middle)
        rise = np.minimum(potential.f(point + offsets), potential.f(point - offsets)) - bottom
        low, high = np.where(beta * rise < 0.5, [middle, high], [low, middle])
    return guess * 2**high


class Valley:
    def __init__(self, potential: Potential, beta: float, well: Array, axis: int) -> None:
        self.axis = axis
        left, right = (_followed(potential, beta, well, axis, side) for side in (-1, 1))
        floor, widths, log_densities = map(np.array, zip(*left[:0:-1], *right, strict=True))
        self._nodes, lengths = floor[:, axis], np.diff(floor[:, axis])
        self._floor = CubicSpline(self._nodes, floor)
        self._log_widths = CubicSpline(self._nodes, np.log(widths) * (np.arange(len(well)) != axis))
        log_masses = np.logaddexp(log_densities[:-1], log_densities[1:]) + np.log(lengths)
        self._chances = softmax(_FLATTENING * log_masses)
        self._log_proposal = np.r_[-np.inf, np.log(self._chances / lengths), -np.inf]

    def slide(self, x: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """The proposed points, and the log of the Jacobian times the proposal's odds of the way back."""
        piece = rng.choice(len(self._chances), len(x), p=self._chances)
        old, new = x[:, self.axis], rng.uniform(self._nodes[piece], self._nodes[piece + 1])
        logs = self._log_widths(new) - self._log_widths(old)
        y = self._floor(new) + (x - self._floor(old)) * np.exp(logs)
        y[:, self.axis] = new
        odds = self._log_proposal[np.searchsorted(self._nodes, old)] - self._log_proposal[piece + 1]
        return y, logs.sum(axis=1) + odds


def _followed(
    potential: Potential, beta: float, well: Array, axis: int, side: int
) -> list[tuple[Array, Array, float]]:
    """From the well outward: the floor, the widths, and the log of the density that they suggest."""
    free = np.arange(potential.dim) != axis
    point, widths, heading = well, axis_widths(potential, beta, well), np.eye(potential.dim)[axis]
    unit, found, heaviest = widths[axis], [], -np.inf
    for node in range(_MOST_NODES):
        step = well[axis] + side * unit * np.sinh(_SPACING * node) - point[axis]
        if node:
            reached = _lowest(potential, beta, point + step * heading, widths * free)
            point, heading = reached, (reached - point) / step
            widths = axis_widths(potential, beta, point, widths)
        log_density = np.log(widths[free]).sum() - beta * potential.f(point[None])[0]
        found.append((point, widths, np.nan_to_num(log_density, nan=-1e300, neginf=-1e300)))
        log_mass = found[-1][2] + _SPACING * node
        if log_mass < (heaviest := max(heaviest, log_mass)) - _DEPTH:
            break
    return found


def _lowest(potential: Potential, beta: float, start: Array, units: Array) -> Array:
    """The minimiser from `start`, over the coordinates whose unit is not 0."""
    level = potential.f(start[None])[0]

    def objective(z: Array) -> tuple[float, Array]:
        x = (start + z * units)[None]
        return beta * (potential.f(x)[0] - level), beta * potential.grad(x)[0] * units

    found = minimize(objective, np.zeros(len(start)), jac=True, method="L-BFGS-B", options={"maxfun": 60})
    return start + found.x * units if found.fun < 0 else start
