"""Panels that cover a stretch of the line, with Gauss quadrature and Legendre polynomials on each."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.polynomial.legendre import leggauss, legval, legvander
from scipy.special import roots_sh_jacobi

from flmc_theory.arrays import Array, Function

ORDER = 12
_MOST_PANELS = 4000
_MOST_NOISE = 1e-6


@cache
def gauss(count: int) -> tuple[Array, Array]:
    """Gauss–Legendre nodes and weights on (0, 1)."""
    nodes, weights = leggauss(count)
    return (nodes + 1) / 2, weights / 2


def basis(share: Array, order: int) -> Array:
    """P_0 to P_(order−1), along a new last axis, at a `share` of the way across a panel."""
    return legvander(2 * share - 1, order - 1).reshape(*np.shape(share), order)


def density_basis(share: Array, order: int) -> Array:
    """The densities on (0, 1) whose Legendre means are the unit vectors."""
    return basis(share, order) * (2 * np.arange(order) + 1)


@cache
def to_legendre(order: int) -> Array:
    """From a polynomial's values at the Gauss nodes to its Legendre coefficients."""
    shares, weights = gauss(order)
    return (density_basis(shares, order) * weights[:, None]).T


@dataclass(frozen=True, eq=False)
class Panels:
    edges: Array

    @classmethod
    def fitted(
        cls, function: Function, edges: Array, relative: float, absolute: float = 0.0, width: float = np.inf
    ) -> "Panels":
        """Refine `edges` until each component of `function(x)`, along a new first axis, is resolved.

        Give the `width` of its peak if most of the panels may be far wider.
        """
        narrowest = 1e-9 * min(np.median(np.diff(edges)), 64 * width)
        pending = np.column_stack([edges[:-1], edges[1:]])
        before = np.empty(0)
        while len(pending) and len(edges) < _MOST_PANELS:
            middle, half = pending.mean(axis=1), np.diff(pending)[:, 0] / 2
            values = function(pending[:, :1] + 2 * half[:, None] * gauss(ORDER)[0])
            remainder = np.abs(values @ to_legendre(ORDER)[-2:].T).max(axis=-1)
            rounding = 1e-14 * np.abs(middle) / half * np.ptp(values, axis=-1)  # of the nodes themselves
            size = np.abs(values).max(axis=-1)
            unresolved = remainder > relative * size + absolute + rounding
            misfit = np.divide(remainder, size, out=np.zeros(size.shape), where=unresolved).max(axis=0)
            rough = unresolved.any(axis=0) & (half > narrowest + 1e-12 * np.abs(middle))
            if len(before):  # a tiny misfit that halving lessens in neither half is the function's own noise
                noise = (before < _MOST_NOISE) & (8 * misfit.reshape(2, -1) > before).all(axis=0)
                rough &= ~np.tile(noise, 2)
            before = misfit[rough]
            middle, (left, right) = middle[rough], pending[rough].T
            edges = np.union1d(edges, middle)
            pending = np.column_stack([np.r_[left, middle], np.r_[middle, right]])
        return cls(edges)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def widths(self) -> Array:
        return np.diff(self.edges)

    def at(self, shares: Array) -> Array:
        """The same places in every panel, (panels, len(shares))."""
        return self.edges[:-1, None] + self.widths[:, None] * shares

    @property
    def middles(self) -> Array:
        return self.edges[:-1] + self.widths / 2

    @property
    def nodes(self) -> Array:
        return self.at(gauss(ORDER)[0])

    @property
    def weights(self) -> Array:
        return self.widths[:, None] * gauss(ORDER)[1]

    def halved(self) -> "Panels":
        return Panels(np.union1d(self.edges, self.middles))

    def locate(self, x: Array) -> Array:
        """The panel that holds each x, or the nearest one."""
        return np.searchsorted(self.edges[1:-1], x, side="right")

    def interpolant(self, values: Array) -> Function:
        """The piecewise polynomial that has `values` at the nodes."""
        series, middles = to_legendre(ORDER) @ values.T, self.middles

        def at(x: Array) -> Array:
            panel = self.locate(x)
            return legval((x - middles[panel]) / self.widths[panel] * 2, series[:, panel], tensor=False)

        return at

    def power_kernel(self, x: Array, order: float) -> Array:
        """Weights (len(x), panels, nodes) for ∫ |x − y|^(order−1) g(y) dy, from g at the nodes."""
        nodes, middles, halves = self.nodes, self.middles, self.widths / 2
        with np.errstate(divide="ignore"):
            weights = np.abs(x[:, None, None] - nodes) ** (order - 1) * self.weights
        # Near x, integrate the panel's polynomial exactly, from x to each of its ends.
        target, panel = np.nonzero(np.abs(x[:, None] - middles) < 2 * halves)
        local = (x[target] - middles[panel]) / halves[panel]
        # The singular part g(x)/order is split off, so that the rule stays accurate as order nears 0.
        along, rule = roots_sh_jacobi(ORDER // 2, order + 1, order + 1)
        at_x = legvander(local, ORDER - 1)
        moments = np.zeros_like(at_x)
        for end in (-1, 1):
            # From the edge itself: |reach|^order magnifies rounding, so neighbouring panels must agree on it.
            reach = (self.edges[panel + (end > 0)] - x[target]) / halves[panel]
            rise = legvander(local[:, None] + reach[:, None] * along, ORDER - 1) - at_x[:, None]
            integral = at_x / order + np.einsum("j,njk->nk", rule / along, rise)
            moments += (end * np.sign(reach) * np.abs(reach) ** order)[:, None] * integral
        weights[target, panel] = halves[panel, None] ** order * (moments @ to_legendre(ORDER))
        return weights
