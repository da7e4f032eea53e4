"""Quadrature on panels that are halved until a polynomial fits each."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre
from scipy.special import roots_sh_jacobi

from flmc_theory.arrays import Array, Function

_ORDER = 12
NODES, WEIGHTS = legendre.leggauss(_ORDER)
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(NODES, _ORDER - 1))
_MOST_PANELS = 4000
_MOST_NOISE = 1e-6


@dataclass(frozen=True)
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
            values = function(middle[:, None] + half[:, None] * NODES)
            remainder = np.abs(values @ _TO_LEGENDRE[-2:].T).max(axis=-1)
            rounding = 1e-14 * np.abs(middle) / half * np.ptp(values, axis=-1)  # of the nodes themselves
            size = np.abs(values).max(axis=-1)
            unresolved = remainder > relative * size + absolute + rounding
            misfit = np.divide(remainder, size, out=np.zeros(size.shape), where=unresolved).max(axis=0)
            rough = unresolved.any(axis=0) & (half > narrowest + 1e-12 * np.abs(middle))
            if len(before):  # a tiny misfit that halving lessens in neither half is the function's own noise
                rough &= ~np.tile(
                    (before < _MOST_NOISE) & (8 * misfit.reshape(2, -1) > before).all(axis=0), 2
                )
            before = misfit[rough]
            middle, (left, right) = middle[rough], pending[rough].T
            edges = np.union1d(edges, middle)
            pending = np.column_stack([np.r_[left, middle], np.r_[middle, right]])
        return cls(edges)

    @property
    def halves(self) -> Array:
        return np.diff(self.edges) / 2

    @property
    def middles(self) -> Array:
        return self.edges[:-1] + self.halves

    @property
    def nodes(self) -> Array:
        return self.middles[:, None] + self.halves[:, None] * NODES

    @property
    def weights(self) -> Array:
        return self.halves[:, None] * WEIGHTS

    def halved(self) -> "Panels":
        return Panels(np.union1d(self.edges, self.middles))

    def locate(self, x: Array) -> Array:
        return np.clip(np.searchsorted(self.edges, x, side="right") - 1, 0, len(self.edges) - 2)

    def interpolate(self, values: Array, x: Array) -> Array:
        """At x, the piecewise polynomial that has `values` at the nodes."""
        panel = self.locate(x)
        local = (x - self.middles[panel]) / self.halves[panel]
        return legendre.legval(local, (_TO_LEGENDRE @ values.T)[:, panel], tensor=False)

    def power_kernel(self, x: Array, order: float) -> Array:
        """Weights (len(x), panels, nodes) for ∫ |x − y|^(order−1) g(y) dy, from g at the nodes."""
        nodes, middles, halves = self.nodes, self.middles, self.halves
        with np.errstate(divide="ignore"):
            weights = np.abs(x[:, None, None] - nodes) ** (order - 1) * self.weights
        # Near x, integrate the panel's polynomial exactly, from x to each of its ends.
        target, panel = np.nonzero(np.abs(x[:, None] - middles) < 2 * halves)
        local = (x[target] - middles[panel]) / halves[panel]
        # The singular part g(x)/order is split off, so that the rule stays accurate as order nears 0.
        along, rule = roots_sh_jacobi(_ORDER // 2, order + 1, order + 1)
        at_x = legendre.legvander(local, _ORDER - 1)
        moments = np.zeros_like(at_x)
        for end in (-1, 1):
            # From the edge itself: |reach|^order magnifies rounding, so neighbouring panels must agree on it.
            reach = (self.edges[panel + (end > 0)] - x[target]) / halves[panel]
            rise = legendre.legvander(local[:, None] + reach[:, None] * along, _ORDER - 1) - at_x[:, None]
            integral = at_x / order + np.einsum("j,njk->nk", rule / along, rise)
            moments += (end * np.sign(reach) * np.abs(reach) ** order)[:, None] * integral
        weights[target, panel] = halves[panel, None] ** order * (moments @ _TO_LEGENDRE)
        return weights
