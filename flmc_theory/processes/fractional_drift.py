"""X3's drift b_i = −D_i^(α−2)[φ ∂_i f] / φ, where φ = exp(−βf)."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from flmc_theory import checks
from flmc_theory.arrays import Array, Function, as_floats
from flmc_theory.numerics.panels import Panels
from flmc_theory.numerics.table import Table, best_centred
from flmc_theory.potentials.potential import Potential
from flmc_theory.potentials.search import local_minima
from flmc_theory.processes.gibbs_line import DEPTH, GibbsLine, gibbs_line
from flmc_theory.processes.process import EXACT, LIMIT, gradient_drift


def riesz_weights(panels: Panels, x: Array, alpha: float) -> Array:
    """Weights (len(x), nodes) that give D^(α−2) g at x, for α < 2 and a g whose integral is 0."""
    order = 2 - alpha
    weights = panels.power_kernel(x, order)
    # Taking a constant off the kernel changes nothing, but keeps g's rounding from swamping the far field.
    reach = np.abs(x - np.median(panels.edges)) + np.median(panels.widths) / 2
    weights -= reach[:, None, None] ** (order - 1) * panels.weights
    return weights.reshape(len(x), -1) / (2 * math.gamma(order) * math.sin(math.pi * (alpha - 1) / 2))


class LineDrift:
    """b on a line for α < 2. Its `flux` b·exp(−β(f − f*)) is smooth and small where b overflows."""

    def __init__(self, gibbs: GibbsLine, alpha: float) -> None:
        self.gibbs, self.alpha = gibbs, alpha
        self._nodes = gibbs.panels.nodes.ravel()
        self._force = gibbs.force_density(self._nodes)

    def flux(self, x: Array) -> Array:
        flat = x.ravel()
        out = np.empty_like(flat)
        rows = max(1, 2**19 // len(self._nodes))
        for first in range(0, len(flat), rows):
            weights = riesz_weights(self.gibbs.panels, flat[first : first + rows], self.alpha)
            out[first : first + rows] = -np.einsum("ij,j", weights, self._force)
        return out.reshape(x.shape)

    def __call__(self, x: Array) -> Array:
        depth = self.gibbs.depth(x)
        low, high = self.gibbs.support
        # Far beyond the support the kernel's differences round away; there the flux is a pure power.
        reach = 1e7 * (high - low)
        inside = np.clip(x, low - reach, high + reach)
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            decay = np.where(inside == x, 0, self.alpha * np.log(np.abs(x / inside)))
            flux = self.flux(inside)
            return np.sign(flux) * np.exp(np.log(np.abs(flux)) + depth - decay)


@lru_cache(maxsize=64)
def fitted_drift(potential: Potential, alpha: float, beta: float) -> Function:
    """A quick b on a line. Past `DEPTH` the speed is capped: no time is spent there."""
    gibbs = gibbs_line(potential, beta)
    exact = LineDrift(gibbs, alpha)
    usual = np.abs(exact.flux(gibbs.mode + gibbs.width * np.array([-1.0, 1.0]))).max()
    first_edges = np.union1d(gibbs.panels.edges[::2], gibbs.support)
    panels = Panels.fitted(
        lambda x: exact.flux(x)[None], first_edges, 30 * gibbs.precision, 1e-13 * usual, gibbs.width
    )
    flux = panels.interpolant(exact.flux(panels.nodes))

    def drift(x: Array) -> Array:
        inside = np.clip(x, *gibbs.support)
        return flux(inside) * np.exp(np.minimum(gibbs.depth(inside), DEPTH))

    return drift


@lru_cache(maxsize=64)
def drift_table(potential: Potential, alpha: float, beta: float) -> Table:
    gibbs, drift = gibbs_line(potential, beta), fitted_drift(potential, alpha, beta)
    around = gibbs.mode + gibbs.width * np.array([-1.0, 1.0])
    usual = np.abs(drift(around) * np.exp(-gibbs.depth(around))).max()

    def tolerance(_: Array, speed: Array) -> Array:
        # Where the flow is very fast, a relative error costs almost no time.
        relative = gibbs.precision * (4 + 1e-3 * np.abs(speed) / usual)
        return (np.abs(speed) + usual) * np.minimum(relative, 1e-5)

    def first_cells(width: Array) -> Array:
        return np.ceil(32 * width / gibbs.width)

    def centred_on(centre: float) -> Table:
        reach = np.abs(np.subtract(gibbs.support, centre)).max()
        # A trajectory crosses a stray cell at a seam between panels too quickly for its error to count.
        return Table(drift, tolerance, gibbs.width * 2.0**-52, reach, first_cells, centre=centre, slack=1e6)

    return best_centred(centred_on, gibbs.mode)


def fractional_drift(potential: Potential, x: Any, alpha: float, beta: float) -> Array:
    """b at points (n, d). It grows like exp(βf), and is ±inf where that overflows."""
    alpha, beta = checks.stable_index(alpha), checks.positive("beta", beta)
    potential.check()
    given = as_floats("x", x)
    if potential.dim > 1 and given.shape[-1:] != (potential.dim,):
        raise checks.InputError(f"x must have shape (n, {potential.dim}); got {given.shape}")
    points = given.reshape(-1, potential.dim)
    if EXACT.at_index(alpha) is LIMIT:
        return gradient_drift(potential, alpha, points).reshape(given.shape)
    drift = np.empty_like(points)
    for axis in range(potential.dim):
        if potential.factors is not None:
            drift[:, axis] = LineDrift(gibbs_line(potential.factors[axis], beta), alpha)(points[:, axis])
            continue
        for row, point in enumerate(points):
            line = potential.along_axis(point, axis)
            line.declare("searched", minima=local_minima(line.f, line.grad, 1, effort=0.02))
            drift[row, axis] = LineDrift(GibbsLine(line, beta), alpha)(point[axis : axis + 1])[0]
    return drift.reshape(given.shape)
