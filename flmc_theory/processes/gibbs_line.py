"""π ∝ exp(−βf) on a line, by adaptive quadrature."""

from functools import lru_cache

import numpy as np
from scipy.optimize import elementwise

from flmc_theory.arrays import Array
from flmc_theory.checks import InputError
from flmc_theory.numerics.panels import NODES, WEIGHTS, Panels
from flmc_theory.potentials.potential import Potential

DEPTH = 70.0  # β(f − f*) at which π is taken to end: e^−70 is 4e-31


class GibbsLine:
    """`excess` is E f − f*, `support` holds all but 1e-30 of the mass, and `width` is the deepest well's."""

    def __init__(self, potential: Potential, beta: float) -> None:
        self.potential, self.beta = potential, beta
        self.mode = float(potential.minima[0, 0])
        self._floor = float(potential.v(np.array([self.mode]))[0])
        self.width = self._well_width(self.mode)
        self.support = self._support()
        # Rounding in βf limits how well exp(−βf) can be resolved.
        self.precision = 1e-11 + 1e-14 * (beta * abs(self._floor) + abs(self.mode) / self.width)
        self.panels = Panels.fitted(self._integrands, self._first_edges(), self.precision, 1e-32)
        masses = (self.panels.weights * self._shape(self.panels.nodes)).sum(axis=1)
        self._total = masses.sum()
        self._beyond = {
            -1: np.r_[0, np.cumsum(masses)] / self._total,
            1: np.r_[np.cumsum(masses[::-1])[::-1], 0] / self._total,
        }
        self.excess = self._mean_excess(self.panels.halved())
        self.excess_error = abs(self.excess - self._mean_excess(self.panels)) + self.precision / beta

    def depth(self, x: Array) -> Array:
        """β(f − f*)."""
        with np.errstate(all="ignore"):
            return np.fmin(self.beta * (self.potential.v(x) - self._floor), np.inf)  # NaN is overflow

    def _shape(self, x: Array) -> Array:
        return np.exp(-self.depth(x))

    def force_density(self, x: Array) -> Array:
        """exp(−β(f − f*)) f′."""
        return self._shape(x) * self.potential.dv(x)

    def _integrands(self, x: Array) -> Array:
        return np.stack([self._shape(x), self.force_density(x) * self.beta * self.width])

    def _well_width(self, centre: float) -> float:
        offsets = 2.0 ** np.arange(-60, 100)
        bottom = self.depth(np.array([centre]))
        rise = np.maximum(self.depth(centre + offsets), self.depth(centre - offsets)) - bottom
        return float(offsets[np.argmax(rise > 0.5)])

    def _wells(self) -> Array:
        minima = self.potential.minima[:, 0]
        return minima[self.depth(minima) < DEPTH]

    def _support(self) -> tuple[float, float]:
        wells, ends = self._wells(), []
        offsets = self.width * np.r_[0, 2.0 ** np.arange(-4, 200, 0.25)]
        for side, outermost in ((-1, wells.min()), (1, wells.max())):
            last = np.nonzero(self.depth(outermost + side * offsets) < DEPTH)[0][-1]
            # A power tail must be light enough that the part cut off holds no mass.
            if last == len(offsets) - 1 or offsets[last] > 1e18 * self.width:
                raise InputError(
                    f"exp(−βf) has too heavy a tail to normalise at beta = {self.beta:g}: "
                    f"f grows too slowly in potential {self.potential.name}; raise beta"
                )
            close = outermost + side * np.linspace(offsets[last], offsets[last + 1], 200)
            ends.append(float(close[np.argmax(self.depth(close) >= DEPTH)]))
        return ends[0], ends[1]

    def _first_edges(self) -> Array:
        far = self.width * 2.0 ** np.arange(64)
        near = [well + self._well_width(well) * np.array([-4, -1, 0, 1, 4]) for well in self._wells()]
        edges = np.concatenate([self.mode - far, self.mode + far, *near])
        return np.unique(np.clip(edges, *self.support))

    def _mean_excess(self, panels: Panels) -> float:
        depth = np.minimum(self.depth(panels.nodes), 700)
        masses = panels.weights * np.exp(-depth)
        return float((masses * depth).sum() / masses.sum() / self.beta)

    def pdf(self, x: Array) -> Array:
        return self._shape(np.asarray(x, dtype=float)) / self._total

    def _tail(self, x: Array, side: int) -> Array:
        inside = np.clip(np.asarray(x, dtype=float), *self.support)
        edge = self.panels.locate(inside) + (side > 0)
        half = (self.panels.edges[edge] - inside) / 2
        partial = self.pdf(inside[..., None] + half[..., None] * (1 + NODES)) @ WEIGHTS
        return self._beyond[side][edge] + np.abs(half) * partial

    def cdf(self, x: Array) -> Array:
        return self._tail(x, -1)

    def sf(self, x: Array) -> Array:
        return self._tail(x, 1)

    def _quantile(self, p: Array, side: int) -> Array:
        levels = np.asarray(p, dtype=float)
        edges, beyond = self.panels.edges[::-side], self._beyond[side][::-side]
        panel = np.clip(np.searchsorted(beyond, levels) - 1, 0, len(edges) - 2)
        ends = np.sort([edges[panel], edges[panel + 1]], axis=0)
        root = elementwise.find_root(
            lambda x, level: self._tail(x, side) - level,
            tuple(ends),
            args=(levels,),
            tolerances={"xatol": 1e-13 * self.width, "xrtol": 1e-14},
        )
        # Rounding can put a level just outside its panel: the nearer end is then the answer.
        nearer = np.where(np.abs(root.f_bracket[0]) < np.abs(root.f_bracket[1]), *root.bracket)
        return np.where(root.success, root.x, nearer)

    def ppf(self, p: Array) -> Array:
        return self._quantile(p, -1)

    def isf(self, p: Array) -> Array:
        return self._quantile(p, 1)


@lru_cache(maxsize=128)
def gibbs_line(potential: Potential, beta: float) -> GibbsLine:
    return GibbsLine(potential, beta)
