"""The built-in potentials."""

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.potentials.potential import Potential


def holder_well(
    dim: int = 1, gamma: float = 0.2, scale: float = 1.0, height: float = 2.0, shift: float = 0.3
) -> Potential:
    def v(x: Array) -> Array:
        return scale * (1 + x * x) ** ((1 + gamma) / 2) / (1 + gamma) + height * np.exp(
            -((x - shift) ** 2) / 2
        )

    def dv(x: Array) -> Array:
        return scale * x * (1 + x * x) ** ((gamma - 1) / 2) - height * (x - shift) * np.exp(
            -((x - shift) ** 2) / 2
        )

    return Potential.separable(v, dv, dim, growth=1 + gamma, name="holder-well")


def power(dim: int = 1, gamma: float = 0.2, scale: float = 1.0) -> Potential:
    def f(x: Array) -> Array:
        return scale * np.einsum("ij,ij->i", x, x) ** ((1 + gamma) / 2) / (1 + gamma)

    def grad(x: Array) -> Array:
        return scale * x * (np.einsum("ij,ij->i", x, x)[:, None] + 1e-300) ** ((gamma - 1) / 2)

    return Potential(f, grad, dim, growth=1 + gamma, name="power")


def quadratic(dim: int = 1) -> Potential:
    return Potential.separable(lambda x: x * x / 2, lambda x: +x, dim, growth=2, name="quadratic")


def double_well(dim: int = 1) -> Potential:
    return Potential.separable(
        lambda x: x * x * (x * x / 4 - 0.5), lambda x: x * (x * x - 1), dim, growth=4, name="double-well"
    )
