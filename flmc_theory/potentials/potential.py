"""A function f with its gradient, and what is known about it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from flmc_theory import checks
from flmc_theory.arrays import Array, Function


class Potential:
    """`f` maps points (n, d) to (n,), and `grad` maps them to (n, d). Hashed by identity."""

    def __init__(
        self, f: Function, grad: Function, dim: int = 1, *, growth: float = 2.0, name: str = "custom"
    ) -> None:
        self.f, self.grad, self.dim, self.name = f, grad, checks.whole("dim", dim), name
        self.growth = growth  # f grows like ‖x‖^growth
        # f(x) = Σ factors[i](x_i), each of dim 1. Identical coordinates share one object.
        self.factors: tuple[Potential, ...] | None = (self,) if dim == 1 else None
        # For f = (1/n) Σ f_i: n, and the mean gradient at points (m, d) over the terms indexed by (m, size).
        self.summands: int | None = None
        self.batch_grad: Callable[[Array, Array], Array] | None = None

    @classmethod
    def separable(
        cls, v: Function, dv: Function, dim: int = 1, *, growth: float = 2.0, name: str = "custom"
    ) -> "Potential":
        whole = cls(lambda x: v(x).sum(axis=1), dv, dim, growth=growth, name=name)
        if dim > 1:
            whole.factors = (cls.separable(v, dv, growth=growth, name=name),) * dim
        return whole

    def v(self, x: Array) -> Array:
        """In one dimension: f at each entry of an array of any shape."""
        return self.f(x.reshape(-1, 1)).reshape(x.shape)

    def dv(self, x: Array) -> Array:
        """In one dimension: f′ at each entry of an array of any shape."""
        return self.grad(x.reshape(-1, 1)).reshape(x.shape)

    @cached_property
    def minima(self) -> Array:
        """Local minimisers (m, d), the global one first."""
        starts = np.linspace(-4, 4, 9)[:, None] * np.ones(self.dim)
        found = np.array([minimize(lambda x: self.f(x[None])[0], x, tol=1e-12).x for x in starts])
        found = found[np.unique(found.round(4), axis=0, return_index=True)[1]]
        return found[np.argsort(self.f(found))]

    @cached_property
    def f_star(self) -> float:
        return float(self.f(self.minima[:1])[0])
