"""One entry point for Wasserstein distances, between points, simulated laws and exact laws."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from flmc_theory import checks
from flmc_theory.checks import InputError
from flmc_theory.estimate import MONTE_CARLO, Estimate
from flmc_theory.estimates import bracket
from flmc_theory.estimates.line_interval import LineSample, line_interval
from flmc_theory.estimates.samples import Cloud, SampleDistance
from flmc_theory.grid.laws import ExactLaw
from flmc_theory.processes.law import Law
from flmc_theory.setting import Setting
from flmc_theory.theory.by_grid import law_distance
from flmc_theory.theory.finiteness import (
    OVERFLOWED,
    NoNumber,
    Side,
    beyond_simulation,
    jump_order,
    no_distance,
    whole_tail,
)
from flmc_theory.theory.product import product_distance

AnyLaw = Law | ExactLaw


def wasserstein(x: Any, y: Any, q: float = 1.0, x_weights: Any = None, y_weights: Any = None) -> Estimate:
    """The Euclidean W_q, root taken, by POT.

    Between arrays (n,) or (n, d) it is exact, and is shown with its noise floor. Between laws from `simulate`
    or `exact_law`, `lower` and `upper` hold the distance between the laws behind the points.
    """
    q = checks.order(q)
    for name, law, weights in (("x", x, x_weights), ("y", y, y_weights)):
        if isinstance(law, AnyLaw) and weights is not None:
            raise InputError(f"{name}_weights does not apply: {name} is a law, and has its own")
    if isinstance(x, AnyLaw) and isinstance(y, AnyLaw):
        _check_dimensions(x.dim, y.dim)
        return _between_laws(x, y, q)
    clouds = [
        Cloud.checked(
            name, *((given.points, given.weights) if isinstance(given, AnyLaw) else (given, weights))
        )
        for name, given, weights in (("x", x, x_weights), ("y", y, y_weights))
    ]
    _check_dimensions(*(cloud.points.shape[1] for cloud in clouds))
    return SampleDistance(clouds[0], clouds[1], q)


def _check_dimensions(first: int, second: int) -> None:
    if first != second:
        raise InputError(f"x and y must have the same dimension; got {first} and {second}")


def _between_laws(x: AnyLaw, y: AnyLaw, q: float) -> Estimate:
    exact = isinstance(x, ExactLaw) and isinstance(y, ExactLaw)
    if x is not y and (verdict := _not_finite(x, y, q)):
        return verdict.estimate("grid" if exact else MONTE_CARLO)
    if isinstance(x, ExactLaw) and isinstance(y, ExactLaw):
        return _between_exact_laws(x, y, q)
    paired = x is y or (isinstance(x, Law) and isinstance(y, Law) and x.shares_noise_with(y))
    order = jump_order(x.setting, _kind(x), _kind(y), q) if paired and x.setting == y.setting else q
    if x.dim == 1:
        found = line_interval(_on_line(x, order), _on_line(y, order), q, paired=paired, seed=0)
        estimate = Estimate(
            found.sample_value, min(found.lower, found.sample_value), found.upper, MONTE_CARLO, "confidence"
        )
    elif isinstance(x, Law) and isinstance(y, Law):
        estimate = bracket.bracket(x, y, q, order, seed=0)
    else:
        raise InputError("in d > 1, compare two simulated laws or two exact ones; got one of each")
    unseen = 0.0 if order < q or x is y else sum(_unseen_tail(law, q) for law in (x, y))
    upper = (estimate.upper**q + unseen) ** (1 / q)
    return replace(estimate, upper=upper, value=upper if x.dim > 1 else estimate.value)


def _between_exact_laws(x: ExactLaw, y: ExactLaw, q: float) -> Estimate:
    if x.dim == 1:
        return law_distance(x, y, q)[0]
    groups = np.empty((2, x.dim), dtype=int)
    for row, law in zip(groups, (x, y), strict=True):
        for index, (_, axes) in enumerate(law.parts):
            row[axes] = index
    _, firsts, counts = np.unique(groups, axis=1, return_index=True, return_counts=True)
    found = [law_distance(x.marginal(axis), y.marginal(axis), q) for axis in firsts.tolist()]
    return product_distance([one for one, _ in found], [gaps for _, gaps in found], counts.tolist(), q)


def _kind(law: AnyLaw) -> str:
    return "X2-tamed" if isinstance(law, Law) and law.tamed else law.process


def _reached(law: AnyLaw) -> Setting:
    """The law's setting, with the steps that lead to its own time."""
    if isinstance(law, Law) or law.time == law.setting.time:
        return law.setting
    return replace(law.setting, steps=np.ceil(law.time / law.setting.eta * (1 - 1e-12)))


def _not_finite(x: AnyLaw, y: AnyLaw, q: float) -> NoNumber | None:
    if verdict := no_distance(Side(_reached(x), _kind(x)), Side(_reached(y), _kind(y)), q):
        return verdict
    for law in (x, y):
        if isinstance(law, Law) and law.lost:
            return OVERFLOWED
        if isinstance(law, Law) and law.process == "X1" and (verdict := beyond_simulation(law.setting, q)):
            return verdict
    return None


def _on_line(law: AnyLaw, order: float) -> LineSample:
    if isinstance(law, Law):
        return LineSample.of(law, law.points[:, 0], order)
    ranks = np.argsort(law.points[:, 0])
    return LineSample(law.points[ranks, 0], law.weights[ranks], None)


def _unseen_tail(law: AnyLaw, q: float) -> float:
    """The q-th moment beyond an unweighted sample's last points, which its bootstrap cannot see."""
    index = whole_tail(Side(law.setting, _kind(law))).least
    if not isinstance(law, Law) or law.tilted or index <= q or index == math.inf:
        return 0.0
    radii = np.sort(np.linalg.norm(law.points - np.median(law.points, axis=0), axis=1))[-10:]
    return float(len(radii) / len(law.points) * radii[0] ** q / (1 - q / index))
