"""A bracket for the distance between two laws in d > 1, from samples: projections below, couplings above."""

import math

import numpy as np
from scipy.special import stdtrit

from flmc_theory.arrays import Array
from flmc_theory.estimate import MONTE_CARLO, Estimate
from flmc_theory.montecarlo.averages import mean_and_margin, weighted_quantiles
from flmc_theory.montecarlo.law import Law
from flmc_theory.processes.process import EXACT, TARGET
from flmc_theory.quantities.line_interval import LineSample, line_interval
from flmc_theory.quantities.transport import cloud_distance

_MOST_AXES = 12
_BATCHES = 8
_BATCH_SIZE = 400


def norm_ratio(dim: int, q: float) -> float:
    """‖z‖₂ / ‖z‖_q when all coordinates are equal. For any z the ratio lies between this and 1."""
    return dim ** (1 / 2 - 1 / q)


def bracket(first: Law, second: Law, q: float, order: float, seed: int) -> Estimate:
    """`order` is the power of a jump with which the cost grows."""
    if first is second:
        return Estimate(0.0, 0.0, 0.0, MONTE_CARLO, "bracket")
    paired = first.shares_noise_with(second)
    costs = [_mixing_cost(first, second, q), _batch_transport_cost(first, second, q, order, paired)]
    if paired:
        costs.append(shared_noise_cost(first, second, q, order))
    lower = _lower_end(first, second, q, order, paired, seed)
    # By the triangle inequality, a law's own step error moves the distance by no more than itself.
    stepped = [law for law in (first, second) if law.process.is_continuous]
    bias = sum(shared_noise_cost(law, law.rough, q, order) for law in stepped)
    lower, upper = max(lower - bias, 0), max(min(costs), lower) + bias
    sample_value, floor = _sample_value_and_floor(first, second, q, seed)
    return Estimate(upper, lower, upper, MONTE_CARLO, "bracket", None, sample_value, floor)


def _mixing_cost(first: Law, second: Law, q: float) -> float:
    """From its own start and from π on the same noise, X3's paths draw together as it mixes."""
    to_pi = (first.process, second.process) == (EXACT.at_index(first.setting.alpha), TARGET)
    if not (first.rerun and to_pi and first.setting == second.setting) or first.surviving:
        return math.inf
    few = min(max(len(first.points) // 5, 50), len(first.points), len(second.points))
    return shared_noise_cost(first.rerun(few), first.rerun(few, start=second.points[:few]), q, 0)


def _lower_end(first: Law, second: Law, q: float, order: float, paired: bool, seed: int) -> float:
    """No 1-Lipschitz map to the line can increase a distance: try the axes, the shift and the radius."""
    centres = [
        np.array([weighted_quantiles(axis, law.weights[::4], np.array(0.5)) for axis in law.points[::4].T])
        for law in (first, second)
    ]
    shift = centres[0] - centres[1]
    axes = np.argsort(-np.abs(shift))[:_MOST_AXES]

    def below(values: list[Array]) -> float:
        samples = LineSample.of(first, values[0], order), LineSample.of(second, values[1], order)
        return line_interval(*samples, q, paired=paired, seed=seed, intervals=len(axes) + 2).lower

    clouds = first.points, second.points
    by_axis = np.array([below([cloud[:, axis] for cloud in clouds]) for axis in axes])
    ends = [by_axis.max(), min(1, norm_ratio(len(axes), q)) * np.linalg.norm(by_axis, q)]
    ends.append(below([np.linalg.norm(cloud - centres[1], axis=1) for cloud in clouds]))
    if shift.any():
        ends.append(below([cloud @ (shift / np.linalg.norm(shift)) for cloud in clouds]))
    return float(max(ends))


def shared_noise_cost(first: Law, second: Law, q: float, order: float) -> float:
    """An upper end from the coupling that pairs each path with the one on the same noise.

    Where the two laws weigh a path differently, the excess travels by way of the deepest well.
    """
    shared = np.minimum(first.weights, second.weights)

    def cost(law: Law, masses: Array, targets: Array) -> float:
        shares = masses / np.maximum(law.weights, 1e-300)
        return sum(mean_and_margin(law, shares * np.linalg.norm(law.points - targets, axis=1) ** q, order))

    well = first.setting.potential.minima[0]
    detour = sum(cost(law, law.weights - shared, well) ** (1 / q) for law in (first, second))
    return (cost(first, shared, second.points) + detour**q) ** (1 / q)


def _batch_transport_cost(first: Law, second: Law, q: float, order: float, paired: bool) -> float:
    """An upper end from optimal couplings of small batches, whose mean cost is at least W_q^q by convexity.

    Far, tilted paths would drown the solver, so they keep the partner that has their index.
    """
    if second.tilted and not paired:
        first, second = second, first
    size = min(_BATCH_SIZE, min(len(first.points), len(second.points)) // _BATCHES)
    if size < 2 or (not np.array_equal(first.weights, second.weights) if paired else second.tilted):
        return math.inf
    far = first.weights < 0.05 * np.median(first.weights[first.weights > 0])
    partners = second.points[np.arange(len(far)) % len(second.points)]
    far_costs = np.where(far, np.linalg.norm(first.points - partners, axis=1) ** q, 0)
    far_cost, far_margin = mean_and_margin(first, far_costs, order)
    costs = []
    for batch in np.arange(size * _BATCHES).reshape(_BATCHES, size):
        near = batch[~far[batch]]
        other = near if paired else batch
        if len(near):
            weights = first.weights[near], second.weights[other]
            costs.append(cloud_distance(first.points[near], second.points[other], q, *weights)[1] ** q)
    margin = stdtrit(len(costs) - 1, 0.975) * np.std(costs, ddof=1) / math.sqrt(len(costs))
    cost = first.weights[~far].sum() * np.mean(costs) + far_cost + math.hypot(margin, far_margin)
    return float(cost) ** (1 / q)


def _sample_value_and_floor(first: Law, second: Law, q: float, seed: int) -> tuple[float, float]:
    """POT's exact distance between equal-weight samples, and between two such samples of one law."""
    samples = [_equal_weight_points(law, seed) for law in (first, second)]
    size = min(_BATCH_SIZE, *(len(sample) // 2 for sample in samples))
    if size == 0:
        return math.nan, math.nan

    def between(x: Array, y: Array) -> float:
        return cloud_distance(x[:size], y[:size], q, np.ones(size), np.ones(size))[1]

    # Different paths on each side, as for the floor: shared noise would hide part of the distance.
    return between(samples[0], samples[1][size:]), max(between(sample, sample[size:]) for sample in samples)


def _equal_weight_points(law: Law, seed: int) -> Array:
    kept = np.random.default_rng(seed).random(len(law.weights)) * law.weights.max() < law.weights
    return law.points[kept]
