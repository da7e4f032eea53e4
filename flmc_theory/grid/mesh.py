"""The panels that carry a law.

A law is an array (panels + 2, order). Entry (a, l) is the mean of the Legendre polynomial P_l over panel a,
so column 0 holds masses. The first and last rows hold only a mass: all that lies beyond the mesh.
"""

from dataclasses import dataclass

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.grid.limits import MOST_PANELS, GridUnavailable
from flmc_theory.numerics.panels import Panels, basis

# Quadrature between panels that do not touch relies on a panel this narrow at least lying between them.
_WIDEST_RATIO = 4.2


@dataclass(frozen=True, eq=False)
class Mesh(Panels):
    """The edges are offsets from `origin`, so that a narrow law far from 0 keeps its digits."""

    origin: float

    def _key(self) -> tuple[float, bytes]:
        return self.origin, self.edges.tobytes()

    def __hash__(self) -> int:
        return hash(self._key())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mesh) and self._key() == other._key()

    @classmethod
    def balanced(cls, origin: float, edges: Array) -> "Mesh":
        """A mesh with these edges, and more where a panel is much wider than its neighbour."""
        edges = np.unique(edges)
        while len(edges) <= MOST_PANELS:
            widths = np.diff(edges)
            neighbour = np.minimum(np.r_[np.inf, widths[:-1]], np.r_[widths[1:], np.inf])
            wide = widths > _WIDEST_RATIO * neighbour
            if not wide.any():
                return cls(edges, origin)
            edges = np.union1d(edges, (edges[:-1] + widths / 2)[wide])
        raise GridUnavailable(f"the law has more detail than {MOST_PANELS} panels can hold")

    def split(self, marked: Array) -> "Mesh":
        return Mesh.balanced(self.origin, np.r_[self.edges, self.middles[marked]])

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
