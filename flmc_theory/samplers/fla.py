"""The fractional Langevin algorithm: W[k+1] = W[k] − η c ∇f(W[k]) + (η/β)^(1/α) ξ[k+1]."""

from flmc_theory.arrays import Array, Function
from flmc_theory.samplers.sampler import Sampler, Step


def fla(x: Array, gradient: Function, step: Step) -> Array:
    return x - step.eta * step.c * gradient(x)


SAMPLER = Sampler(fla)
