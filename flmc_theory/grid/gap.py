"""The spectral gap of X3: the slowest rate at which its law approaches π."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs, eigsh

from flmc_theory import checks
from flmc_theory.arrays import Array
from flmc_theory.estimate import Estimate
from flmc_theory.grid import solve
from flmc_theory.grid.dynamics import Dynamics
from flmc_theory.grid.evolve import resolvent
from flmc_theory.grid.limits import GridUnavailable
from flmc_theory.grid.mesh import Mesh
from flmc_theory.grid.refinement import refined_estimate
from flmc_theory.potentials.potential import Potential
from flmc_theory.processes.gibbs_line import GibbsLine, gibbs_line
from flmc_theory.processes.process import EXACT


def spectral_gap(potential: Potential, alpha: float, beta: float) -> Estimate:
    """The least real part of a non-zero eigenvalue of minus X3's generator. λ* is β times this.

    Independent coordinates relax at the rate of the slowest. For α < 2 the drift b returns from infinity in
    finite time however slowly f grows, as long as it grows like a power, so there is a gap. At α = 2 there
    is none if f grows more slowly than |x|: the result is then 0, with a `reason`.
    """
    alpha, beta = checks.stable_index(alpha), checks.positive("beta", beta)
    if potential.factors is None:
        raise GridUnavailable(f"potential {potential.name} is not separable")
    potential.check()
    gaps = [_line_gap(factor, alpha, beta) for factor in dict.fromkeys(potential.factors)]
    slowest = min(gaps, key=lambda gap: gap.value)
    return replace(slowest, lower=min(gap.lower for gap in gaps), upper=min(gap.upper for gap in gaps))


@lru_cache(maxsize=512)
def _line_gap(potential: Potential, alpha: float, beta: float) -> Estimate:
    if alpha == 2 and potential.growth < 1 - 1e-6:
        reason = "at α = 2 there is no gap when f grows more slowly than |x|: π is approached more slowly"
        return Estimate(0.0, 0.0, 0.0, "grid", "numerical", f"{reason} than any exponential")
    try:
        if alpha == 2:
            return _diffusion_gap(gibbs_line(potential, beta))
        dynamics = Dynamics(EXACT, potential, alpha, beta, 0.0, math.inf)
        mesh = solve.adapted_mesh(dynamics)
        values = [_jump_gap(dynamics, mesh, order) for order in solve.ORDERS]
    except ArpackError as error:
        raise GridUnavailable("the search for X3's slowest mode did not converge") from error
    return refined_estimate("the spectral gap", values, 1e-6 * abs(values[0]), at_least=0.0)


def _jump_gap(dynamics: Dynamics, mesh: Mesh, order: int) -> float:
    """The generator is too stiff to give its small eigenvalues, but they are its inverse's large ones."""
    inverse = resolvent(solve.generator(dynamics, mesh, order), 0.0, solve.anchor_row(dynamics, mesh))
    pi = solve.moments(dynamics, mesh, order)

    def apply(vector: Array) -> Array:
        law = vector.reshape(pi.shape).copy()
        law[[0, -1], 1:] = 0  # a tail has only a mass; its unused unknowns would add the eigenvalue 1
        return inverse(law - pi * law[:, 0].sum()).ravel()

    operator = LinearOperator((pi.size, pi.size), apply, dtype=float)
    start = apply(np.cos(np.arange(pi.size) ** 2))
    return float((1 / eigs(operator, 4, v0=start, tol=1e-10, return_eigenvectors=False)).real.min())


def _diffusion_gap(gibbs: GibbsLine) -> Estimate:
    """Extrapolated from birth-and-death chains. The coarser ones also end sooner, to show the effect."""
    values = []
    for cells, depth in ((24, math.inf), (12, 55.0)):
        edges = gibbs.panels.edges
        held = np.nonzero(gibbs.depth(edges) < depth)[0]
        edges = edges[max(held[0] - 1, 0) : held[-1] + 2]
        rough, fine = (_chain_gap(gibbs, edges, count) for count in (cells, 2 * cells))
        values.append(fine + (fine - rough) / 3)
    gap = refined_estimate("the spectral gap", values, 1e-6 * values[0], at_least=0.0)
    # Where f grows like |x|, a continuous spectrum starts at β f′²/4, which a bounded domain reaches slowly.
    far = gibbs.mode + 1e6 * (np.array(gibbs.support) - gibbs.mode)
    with np.errstate(all="ignore"):
        continuous = float(np.nanmin([*gibbs.beta * gibbs.potential.dv(far) ** 2 / 4, np.inf]))
    if continuous < gap.upper:
        return replace(gap, value=min(gap.value, continuous), lower=min(gap.lower, 0.98 * continuous))
    return gap


def _chain_gap(gibbs: GibbsLine, panel_edges: Array, cells: int) -> float:
    """The chain's inverse generator has a positive kernel, so even a gap of 1e-200 keeps its digits."""
    steps = np.arange((len(panel_edges) - 1) * cells + 1) / cells
    edges = np.interp(steps, np.arange(len(panel_edges)), panel_edges)
    centres = (edges[1:] + edges[:-1]) / 2
    barriers = gibbs.depth(edges[1:-1])
    if barriers.max() > 600:
        raise GridUnavailable("X3's spectral gap is below 1e-250")
    masses = np.exp(-gibbs.depth(centres)) * np.diff(edges)
    left, right = np.cumsum(masses)[:-1], np.cumsum(masses[::-1])[::-1][1:]
    roots = np.sqrt(gibbs.beta * np.diff(centres) * np.exp(barriers) / masses.sum())
    size = (roots**2 * left * right).sum()

    def apply(vector: Array) -> Array:
        weighted = roots * vector.ravel()
        above = np.r_[np.cumsum((right * weighted)[::-1])[::-1][1:], 0]
        return roots * (right * np.cumsum(left * weighted) + left * above) / size

    operator = LinearOperator((len(roots), len(roots)), apply, dtype=float)
    largest = eigsh(operator, 1, v0=np.ones(len(roots)), tol=1e-11, return_eigenvectors=False)[0]
    return float(1 / (largest * size))
