"""Statistical checks that the tests share. Each has a false alarm rate of about 1e-5."""

import numpy as np
from scipy import stats

import flmc_theory as ft

SIGMAS = 4.4


def follows(sample, cdf):
    return stats.kstest(np.ravel(sample), cdf).pvalue > 1e-5


def is_stable(sample, alpha, centre=0.0, scale=1.0):
    return follows(sample, lambda x: ft.stable.cdf((x - centre) / scale, alpha))


def has_mean(values, expected):
    return abs(np.mean(values) - expected) <= SIGMAS * np.std(values) / np.sqrt(len(values))


def agrees(estimate, truth, accuracy=0.0):
    """Within its 95% interval stretched to SIGMAS standard errors, and the truth's own `accuracy`."""
    stretch = SIGMAS / 1.96
    low = estimate.value - stretch * (estimate.value - estimate.lower)
    high = estimate.value + stretch * (estimate.upper - estimate.value)
    return low - accuracy <= truth <= high + accuracy


def opaque(potential, **known):
    """The same function, with nothing to say that it is separable."""
    return ft.Potential(potential.f, potential.grad, dim=potential.dim, **known)


def rotated_wells(angle=0.6):
    line = ft.potentials.holder_well()
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return ft.Potential(lambda x: line.v(x @ turn).sum(axis=1), lambda x: line.dv(x @ turn) @ turn.T, dim=2)
