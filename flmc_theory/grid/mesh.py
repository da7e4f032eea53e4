"""Panels that cover a stretch of the line, and the polynomials on them.

A law is an array (panels + 2, order). Entry (a, l) is the mean of the Legendre polynomial P_l over panel a,
so column 0 holds masses. The first and last rows hold only a mass: all that lies beyond the mesh.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.polynomial.legendre import leggauss, legvander

from flmc_theory.arrays import Array
from flmc_theory.grid.limits import MOST_PANELS, GridUnavailable

# Quadrature between panels that do not touch relies on a panel this narrow at least lying between them.
_WIDEST_RATIO = 4.2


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


@dataclass(frozen=True)
class Mesh:
    """`offsets` are the edges less `origin`, so that a narrow law far from 0 keeps its digits."""

    origin: float
    offsets: tuple[float, ...]

    @classmethod
    def balanced(cls, origin: float, edges: Array) -> "Mesh":
        """A mesh with these edges, and more where a panel is much wider than its neighbour."""
        edges = np.unique(edges)
        while len(edges) <= MOST_PANELS:
            widths = np.diff(edges)
            neighbour = np.minimum(np.r_[np.inf, widths[:-1]], np.r_[widths[1:], np.inf])
            wide = widths > _WIDEST_RATIO * neighbour
            if not wide.any():
                return cls(origin, tuple(edges.tolist()))
            edges = np.union1d(edges, (edges[:-1] + widths / 2)[wide])
        raise GridUnavailable(f"the law has more detail than {MOST_PANELS} panels can hold")

    @cached_property
    def edges(self) -> Array:
        return np.array(self.offsets)

    @cached_property
    def widths(self) -> Array:
        return np.diff(self.edges)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def at(self, shares: Array) -> Array:
        """Offsets (panels, len(shares)) of the same places in every panel."""
        return self.edges[:-1, None] + self.widths[:, None] * shares

    def locate(self, offset: Array) -> Array:
        """The panel that holds each offset, or the nearest one."""
        return np.clip(np.searchsorted(self.edges, offset, side="right") - 1, 0, len(self) - 1)

    def split(self, marked: Array) -> "Mesh":
        return Mesh.balanced(self.origin, np.r_[self.edges, self.at(np.array([0.5]))[marked, 0]])

    def point_mass(self, x: float, order: int) -> Array:
        """The law of the constant x. On an edge, each side takes half."""
        law = np.zeros((len(self) + 2, order))
        offset = x - self.origin
        for side in ("left", "right"):
            row = int(np.searchsorted(self.edges, offset, side=side))
            if 1 <= row <= len(self):
                law[row] += basis(np.array((offset - self.edges[row - 1]) / self.widths[row - 1]), order) / 2
            else:
                law[row, 0] += 0.5
        return law

    def zero_operator(self, order: int) -> Array:
        """A change of law, indexed (to panel, mode, from panel, mode)."""
        return np.zeros((len(self) + 2, order, len(self) + 2, order))


def conserving(change: Array) -> Array:
    """`change`, in place, with each panel losing exactly the mass that the others gain from it."""
    rows = np.arange(len(change))
    change[rows, 0, rows] = 0
    change[rows, 0, rows] = -change[:, 0].sum(axis=0)
    return change


def as_matrix(change: Array) -> Array:
    size = change.shape[0] * change.shape[1]
    return change.reshape(size, size)
