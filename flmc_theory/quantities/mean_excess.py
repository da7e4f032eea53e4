"""E f under one law less E f under another, or less f*."""

import math
from collections.abc import Sequence

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.estimate import MONTE_CARLO, Estimate
from flmc_theory.grid.laws import ExactLaw
from flmc_theory.grid.line import PanelLine
from flmc_theory.grid.refinement import RELATIVE_FLOOR, refined_estimate
from flmc_theory.montecarlo.averages import mean_and_margin
from flmc_theory.montecarlo.law import Law
from flmc_theory.montecarlo.resolution import BlindSpot
from flmc_theory.processes.gibbs_line import GibbsLine
from flmc_theory.processes.law_spec import LawSpec
from flmc_theory.processes.no_number import OVERFLOWED, NoNumber, out_of_reach
from flmc_theory.quantities.metric import Found, Metric


class MeanExcess(Metric):
    least = -math.inf

    def no_number(self, laws: Sequence[LawSpec], q: float) -> NoNumber | None:
        finite = [law.mean_is_finite for law in laws]
        alpha, growth = laws[0].setting.alpha, laws[0].setting.potential.growth
        pace = "outgrows every power" if growth == math.inf else f"grows like |x|^{growth:.4g}"
        cause = f"f {pace} and the noise has tail index α = {alpha:.4g}"
        if alpha == 2:
            cause = f"f {pace}, so that each of FLA's steps overshoots the last"
        elif growth < alpha:
            cause = f"the stationary tail index {laws[0].tail.most:.3g} is below f's growth {growth:.4g}"
        if None in finite:
            name = laws[finite.index(None)].process.symbol
            return NoNumber.undecided(f"whether E f({name}) is finite hinges on details of f far out")
        if finite == [False, False]:
            return NoNumber(math.nan, math.nan, f"both means are infinite, as {cause}")
        if False in finite:
            name = laws[finite.index(False)].process.symbol
            return NoNumber.infinite(f"E f({name}) is infinite, as {cause}", -1 if finite[0] else 1)
        return out_of_reach(laws)

    @np.errstate(invalid="ignore")
    def on_grid(self, laws: Sequence[ExactLaw], q: float) -> Found:
        means, floors = zip(*map(_exact_means, laws), strict=True)
        values, least = (means[0], 0.0) if len(laws) == 1 else (means[0] - means[1], self.least)
        return Found(refined_estimate("a mean", values.tolist(), sum(floors) / len(laws), least))

    def from_samples(self, laws: Sequence[Law], q: float, seed: int) -> Found | NoNumber:
        value, margin = _sample_mean(*laws)
        if not math.isfinite(value) or any(law.lost for law in laws):
            return OVERFLOWED
        inexact = [law for law in laws if law.rough is not law and laws.count(law) == 1]
        errors = {law: _sample_mean(law, law.rough) for law in inexact}
        bias = sum(abs(error) for error, _ in errors.values())
        steps = [found for law, found in errors.items() if law.process.is_continuous]
        limited = any(abs(error) > max(noise, margin / 2) for error, noise in steps)
        return Found(Estimate.around(value, margin + bias, MONTE_CARLO), limited)

    def over_coordinates(self, parts: list[Found], counts: list[int], q: float) -> Estimate:
        # Margins add up whole: they hold step and grid errors, which need not cancel.
        terms = [part.estimate for part in parts]
        ends = [(term.value, term.lower, term.upper) for term in terms]
        value, lower, upper = np.dot(counts, ends).tolist()
        return Estimate(value, lower, upper, terms[0].method, terms[0].kind)

    def jump_order(self, laws: Sequence[LawSpec], q: float) -> float:
        return laws[0].setting.potential.growth

    def blind_error(self, spot: BlindSpot, q: float) -> float:
        return spot.share * spot.height

    def rounding_error(self, in_place: float, in_f: float) -> float:
        return in_f


def _exact_means(law: ExactLaw) -> tuple[Array, float]:
    """E f − f* at each refinement, and the error that they may all share."""
    if isinstance(gibbs := law.lines[0], GibbsLine):
        return np.full(len(law.lines), gibbs.excess), 2 * gibbs.excess_error
    potential, lines = law.setting.potential, [line for line in law.lines if isinstance(line, PanelLine)]
    means = [line.mean(lambda x: potential.v(x) - potential.f_star) for line in lines]
    return np.array(means), RELATIVE_FLOOR * abs(means[0]) + 1e-14 * abs(potential.f_star)


def _sample_mean(first: Law, second: Law | None = None) -> tuple[float, float]:
    order = first.setting.potential.growth
    if second is None:
        return mean_and_margin(first, first.excess, order)
    if not (first.shares_noise_with(second) or first.earlier is second):
        (mean, margin), (other, other_margin) = _sample_mean(first), _sample_mean(second)
        return mean - other, math.hypot(margin, other_margin)
    if np.array_equal(first.weights, second.weights):  # two huge values of one path then cancel exactly
        return mean_and_margin(first, first.excess - second.excess, order)
    return mean_and_margin(first, first.excess, order, less=(second, second.excess))
