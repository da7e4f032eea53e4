"""A law on the line, as polynomials on panels with a power tail beyond each end."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.polynomial.legendre import legint

from flmc_theory.arrays import Array, Function
from flmc_theory.grid.limits import GridUnavailable
from flmc_theory.grid.mesh import Mesh
from flmc_theory.numerics.panels import basis, density_basis, gauss
from flmc_theory.numerics.roots import roots
from flmc_theory.processes.gibbs_line import GibbsLine

_MARKS = 8  # places per panel at which the distribution function is tabulated
_FAINTEST = 1e-10  # a light tail below this probability is mostly rounding
_FEWEST_SURVIVORS = 1e-6


class Line(Protocol):
    """A law on the line. `side` is −1 for the left tail and 1 for the right."""

    def pdf(self, x: Array) -> Array: ...

    def tail(self, x: Array, side: int) -> Array:
        """The probability beyond x."""

    def quantiles(self, levels: Array, side: int) -> Array:
        """The points beyond which lie these probabilities."""

    def marks(self, side: int) -> Array:
        """Rising tail probabilities, from the least that is resolved, with smooth quantiles between."""

    def index(self, side: int) -> float:
        """The power at which the tail falls; infinite for a light tail."""


def common_levels(
    lines: Sequence[Line], side: int, nodes: int, slices: int = 10, faintest: float = 0.0
) -> tuple[Array, Array, float]:
    """Rising tail probabilities up to 1/2, their quadrature weights, and the probability left beyond them."""
    marks = [line.marks(side) for line in lines]
    heavy = [own[0] for own, line in zip(marks, lines, strict=True) if line.index(side) < math.inf]
    least = min(max(heavy or [faintest, *(own[0] for own in marks)]), 0.25)
    steady = np.r_[np.geomspace(least, 0.05, 30), np.linspace(0.01, 0.5, slices)]
    cuts = np.log(np.unique(np.clip(np.concatenate([*marks, steady]), least, 0.5)))
    shares, weights = gauss(nodes)
    levels = np.exp(cuts[:-1, None] + np.diff(cuts)[:, None] * shares)
    return levels.ravel(), (levels * np.diff(cuts)[:, None] * weights).ravel(), least


@dataclass(frozen=True, eq=False)
class PanelLine:
    mesh: Mesh
    moments: Array
    indices: tuple[float, float]
    blur: float = 0.0  # how far mass may be misplaced, where the mesh is too coarse for the law's shape

    def index(self, side: int) -> float:
        return self.indices[side > 0]

    @cached_property
    def _seen_from(self) -> dict[int, tuple[Array, Array, Array]]:
        """From each side, mirrored to be the left: edges, moments, and the mass before each edge."""
        parity = (-1.0) ** np.arange(self.moments.shape[1])
        views = {
            -1: (self.mesh.edges, self.moments),
            1: (-self.mesh.edges[::-1], self.moments[::-1] * parity),
        }
        return {side: (edges, law[1:-1], np.cumsum(law[:-1, 0])) for side, (edges, law) in views.items()}

    @cached_property
    def _series(self) -> dict[int, tuple[Array, Array]]:
        """From each side: Legendre coefficients of the mass gathered within each panel, and of its slope."""
        norms = 2 * np.arange(self.moments.shape[1]) + 1
        slopes = {side: moments * norms for side, (_, moments, _) in self._seen_from.items()}
        return {side: (legint(slope, lbnd=-1, scl=0.5, axis=1), slope) for side, slope in slopes.items()}

    def _within(self, side: int, panel: Array, share: Array) -> tuple[Array, Array]:
        """The tail probability at a share of the way across a panel, and its slope in that share."""
        gathered, slope = self._series[side]
        values = basis(share, gathered.shape[1])
        tail = self._seen_from[side][2][panel] + np.einsum("...l,...l", values, gathered[panel])
        return tail, np.einsum("...l,...l", values[..., :-1], slope[panel])

    def _tail_and_density(self, x: Array, side: int) -> tuple[Array, Array]:
        edges = self._seen_from[side][0]
        y = side * (self.mesh.origin - x)
        inside = np.clip(y, edges[0], edges[-1])
        panel = np.clip(np.searchsorted(edges, inside) - 1, 0, len(edges) - 2)
        widths = np.diff(edges)[panel]
        tail, slope = self._within(side, panel, (inside - edges[panel]) / widths)
        density = slope / widths
        for way, end in ((side, 0), (-side, -1)):
            index, ratio = self.index(way), np.maximum(y / edges[end], 1)
            beyond = self._seen_from[way][2][0] * ratio**-index
            tail = np.where(ratio > 1, beyond if way == side else 1 - beyond, tail)
            falling = 0 if index == math.inf else index * beyond / ratio / abs(edges[end])
            density = np.where(ratio > 1, falling, density)
        return np.clip(tail, 0, 1), np.maximum(density, 0)

    def pdf(self, x: Array) -> Array:
        return self._tail_and_density(x, -1)[1]

    def tail(self, x: Array, side: int) -> Array:
        return self._tail_and_density(x, side)[0]

    @cached_property
    def _tables(self) -> dict[int, Array]:
        panel, mark = np.divmod(np.arange(len(self.mesh) * _MARKS), _MARKS)
        return {
            side: np.maximum.accumulate(np.r_[before[0], self._within(side, panel, (mark + 1) / _MARKS)[0]])
            for side, (_, _, before) in self._seen_from.items()
        }

    def marks(self, side: int) -> Array:
        table = self._tables[side]
        least = _FAINTEST if self.index(side) == math.inf else max(table[0], 1e-200)
        return np.r_[least, table[table > least][::2]]

    def quantiles(self, levels: Array, side: int) -> Array:
        edges, table = self._seen_from[side][0], self._tables[side]
        slot = np.clip(np.searchsorted(table, levels) - 1, 0, len(table) - 2)
        panel, mark = np.divmod(slot, _MARKS)

        def surplus(share: Array, panel: Array, level: Array) -> Array:
            return self._within(side, panel, share)[0] - level

        share = roots(surplus, mark / _MARKS, (mark + 1) / _MARKS, panel, levels, within=1e-14)
        with np.errstate(all="ignore"):
            beyond = edges[0] * (table[0] / levels) ** (1 / self.index(side))
        found = np.where(levels < table[0], beyond, edges[panel] + share * np.diff(edges)[panel])
        return self.mesh.origin - side * found

    def within(self, low: float, high: float) -> "PanelLine":
        """The law, given that it lies between these points."""
        mesh, order = self.mesh, self.moments.shape[1]
        ends = np.clip(np.array([low, high]) - mesh.origin, *mesh.edges[[0, -1]])
        if min(self.indices) < math.inf and (ends == mesh.edges[[0, -1]]).any():
            raise GridUnavailable("FLA diverges only from beyond the mesh")
        cut = Mesh(np.unique(np.clip(mesh.edges, *ends)), mesh.origin)
        shares, weights = gauss(order)
        panel = mesh.locate(cut.middles[:, None])
        across = (cut.at(shares) - mesh.edges[panel]) / mesh.widths[panel]
        density = np.einsum("pnl,pl->pn", density_basis(across, order), self.moments[panel[:, 0] + 1])
        moments = (density * weights * cut.widths[:, None] / mesh.widths[panel]) @ basis(shares, order)
        if not moments[:, 0].sum() > _FEWEST_SURVIVORS:
            raise GridUnavailable("nearly all of FLA's paths diverge")
        moments = np.pad(moments / moments[:, 0].sum(), ((1, 1), (0, 0)))
        return PanelLine(cut, moments, (math.inf, math.inf), self.blur)

    def mean(self, function: Function) -> float:
        """E function(X), for a function that grows like a power."""
        order = self.moments.shape[1]
        shares, weights = gauss(4 * order)
        masses = self.moments[1:-1] @ density_basis(shares, order).T * weights
        inside = float((masses * function(self.mesh.origin + self.mesh.at(shares))).sum())
        return inside + sum(self._tail_mean(function, side) for side in (-1, 1))

    def _tail_mean(self, function: Function, side: int) -> float:
        end, index = (0 if side < 0 else -1), self.index(side)
        if index == math.inf:
            return 0.0
        # Quadrature in log x over 24 e-folds, and the function's own power after that.
        shares, weights = gauss(48)
        logs = np.r_[24 * shares, 23, 24]
        with np.errstate(all="ignore"):
            values = function(self.mesh.origin + self.mesh.edges[end] * np.exp(logs))
            growth = np.log(values[-1] / values[-2]) if values[-1] * values[-2] > 0 else 0.0
            if not (np.isfinite(values).all() and growth < index):
                return math.inf
        rest = values[-1] * math.exp(-24 * index) / (index - growth)
        return float(
            self.moments[end, 0] * index * (24 * weights @ (values * np.exp(-index * logs))[:-2] + rest)
        )


@dataclass(frozen=True, eq=False)
class GibbsAsLine:
    gibbs: GibbsLine

    def index(self, side: int) -> float:
        return math.inf

    def pdf(self, x: Array) -> Array:
        return self.gibbs.pdf(x)

    def tail(self, x: Array, side: int) -> Array:
        return self.gibbs.sf(x) if side > 0 else self.gibbs.cdf(x)

    def quantiles(self, levels: Array, side: int) -> Array:
        return self.gibbs.isf(levels) if side > 0 else self.gibbs.ppf(levels)

    def marks(self, side: int) -> Array:
        edges = self.gibbs.panels.edges
        levels = self.tail(np.r_[edges, (edges[1:] + edges[:-1]) / 2], side)
        return np.unique(np.r_[1e-20, levels[levels > 1e-20]])
