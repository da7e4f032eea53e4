"""FLA with its gradient step g replaced by g/(1 + ‖g‖), so that no step overshoots by more than 1."""

import numpy as np

from flmc_theory.arrays import Array, Function
from flmc_theory.samplers.sampler import Sampler, Step


def tamed(x: Array, gradient: Function, step: Step) -> Array:
    g = np.clip(step.eta * step.c * gradient(x), -1e300, 1e300)
    return x - g / (1 + np.hypot.reduce(np.abs(g), axis=1, keepdims=True))


SAMPLER = Sampler(tamed, coordinatewise=False)
