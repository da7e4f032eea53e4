"""The verdict on one quantity against one bound, from the ratio measured ÷ bound toward the limit."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from flmc_theory.arrays import Array
from flmc_theory.estimates.exponents import Curve, Slope, limiting_slope, lowest
from flmc_theory.theory import trends
from flmc_theory.theory.series import SYMBOLS, Series, flags
from flmc_theory.theory.trends import Trend, falls, grows, levels_off, number
from flmc_theory.theory.yardsticks import Yardstick, ratio

SHARP, LOOSE, VIOLATED = "sharp", "loose", "violated"
CONSTANT_GROWS, INCONCLUSIVE, NOT_APPLICABLE = "constant-grows", "inconclusive", "not-applicable"
VERDICTS = (VIOLATED, CONSTANT_GROWS, SHARP, LOOSE, INCONCLUSIVE, NOT_APPLICABLE)
ROUNDING = 1e-9
CEILING_FALL = 0.25  # the slope at which an upper limit on the ratio is taken to fall


@dataclass(frozen=True)
class Ruling:
    verdict: str
    reason: str


def rule(series: Series, bound: Yardstick) -> Ruling:
    """Judge a series against a bound that has a value, and applies, at each of its points."""
    if breach := _breach(series, bound):
        return Ruling(VIOLATED, breach)
    usable = np.isfinite(bound.log) & np.isfinite(series.value)
    ruling = _rule_by_trend(series.where(usable), bound.where(usable)) if usable.any() else None
    if ruling is None:
        cause = "it is not finite" if np.isfinite(bound.log).any() else f"{bound.words} is 0 or infinite"
        return Ruling(INCONCLUSIVE, f"There is no ratio to judge, since {cause} at every point.")
    return ruling if bound.up_to_constant else _without_constant(series, bound, ruling)


def _surely_at_least(series: Series) -> Array:
    """Lower ends for the sizes that hold at all points together, where each 95% interval holds alone."""
    stretch = ndtri(1 - 0.025 / len(series)) / ndtri(0.975) - 1
    sampled = (series.kind == "confidence") & np.isfinite(series.size)
    least = np.where(np.isinf(series.value), math.inf, series.least)
    least[sampled] -= stretch * (series.size[sampled] - least[sampled])
    return np.maximum(least, 0)


def _breach(series: Series, bound: Yardstick) -> str | None:
    """Why single points already refute the bound, if they do."""
    infinite = np.flatnonzero(np.isinf(series.value) & (bound.log < math.inf))
    if len(infinite):
        where = "every point" if len(infinite) == len(series) > 1 else series.at(infinite[0])
        return f"It is infinite at {where}, so no finite bound holds."
    excess = ratio(_surely_at_least(series), bound.log)
    if bound.up_to_constant:
        if bound.log[-1] == -math.inf and excess[-1] > 0:
            return f"At {series.at(-1)} it is {number(series.value[-1])}, and {bound.words} is not above 0."
        return None
    over = np.flatnonzero(excess > 1 + ROUNDING)
    if not len(over):
        return None
    worst = over[np.argmax(excess[over])]
    level = number(math.exp(bound.log[worst]), ".4g") if bound.log[worst] > -math.inf else "0 or less"
    return (
        f"It exceeds {bound.words}, which has no free constant, at {len(over)} of {len(series)} points: "
        f"at {series.at(worst)} it is {number(series.size[worst], '.4g')} against {level}."
    )


def _without_constant(series: Series, bound: Yardstick, by_trend: Ruling) -> Ruling:
    """A bound with no constant must hold at each point, whatever the trend."""
    # A bound that is met with equality lies inside every interval, however narrow.
    exact = series.most - series.least <= 1e-3 * series.size
    unsure = np.flatnonzero((ratio(series.most, bound.log) > 1 + ROUNDING) & ~exact)
    if len(unsure):
        return Ruling(
            INCONCLUSIVE,
            f"At {series.at(unsure[0])} its interval straddles {bound.words}. {_less_noise(series)}",
        )
    peak = np.nan_to_num(ratio(series.size, bound.log)).max()
    holds = f"It stays within {bound.words} at every point, reaching {number(100 * peak)}% of it."
    if by_trend.verdict in (VIOLATED, CONSTANT_GROWS):
        return Ruling(INCONCLUSIVE, f"{holds} But the ratio is still rising. {further(series)}")
    return Ruling(by_trend.verdict, f"{holds} {by_trend.reason}")


def _ratio_slope(series: Series, run: Array, bound: Yardstick) -> Slope:
    """A sum behaves in the end like its largest summand, however slowly that one takes over."""
    summands = [summand for summand in bound.summands if np.isfinite(summand[run]).all()]
    return lowest([trends.slope_of(series, run, log) for log in summands or [bound.log]])


def _rule_by_trend(series: Series, bound: Yardstick) -> Ruling:
    if (series.most == 0).all():
        return Ruling(LOOSE, "Any constant will do, even 0.")
    trend, log_bound = trends.trend_of(series), bound.log
    slope = _ratio_slope(series, trend.run, bound)
    if trend.diving:
        return _rule_on_dive(series, log_bound, trend)
    power = f"{series.axis.variable}^{trends.with_interval(slope.scaled(series.axis.direction))}"
    later = _after(series, trend.run)
    if trend.rate and _decays_alike(series, log_bound, trend.run):
        return Ruling(SHARP, f"So does {bound.words}, and measured ÷ bound levels off.")
    if falls(slope):
        slowest = f"{series.axis.variable}^{number(slope.upper * series.axis.direction, '.2f')}"
        pace = f"like {power}" if slope.width < 1 else f"at least as fast as {slowest}"
        return Ruling(LOOSE, f"Measured ÷ bound falls {pace}.")
    if _under_falling_ceiling(series, log_bound, trend.run, slope):
        return Ruling(LOOSE, "Even at the far end of its intervals, measured ÷ bound falls toward 0.")
    ratios = ratio(series.size, log_bound)
    if len(later) and _drops(series, log_bound, trend.run[-1], later):
        return Ruling(INCONCLUSIVE, f"The ratio drops where it meets the noise floor. {_less_noise(series)}")
    if grows(slope):
        span = f"from {number(ratios[trend.run[0]])} to {number(ratios[trend.run[-1]])}"
        growth = f"Measured ÷ bound grows {span}, {'ever faster' if slope.runaway else f'like {power}'}"
        if free := [SYMBOLS.get(name, "t") for name in bound.depends_on if name in series.changing]:
            return Ruling(CONSTANT_GROWS, f"{growth}, so the constant must grow with {' or '.join(free)}.")
        return Ruling(VIOLATED, f"{growth}, so no constant will do.")
    if levels_off(slope):
        if not math.isnan(trend.plateau[0]):
            return Ruling(SHARP, f"{bound.words[0].upper()}{bound.words[1:]} tends to a constant too.")
        within = max(-slope.lower, slope.upper, trends.RESOLUTION)
        level = number(ratios[trend.run[-1]])
        return Ruling(
            SHARP, f"Measured ÷ bound levels off, lately at {level}; the exponents agree to {within:.2f}."
        )
    return Ruling(INCONCLUSIVE, what_would_settle(series, trend.run, slope))


def _decays_alike(series: Series, log_bound: Array, run: Array) -> bool:
    """Whether the ratio hardly moved over an exponential decay's last stretch, where transients are gone."""
    last = series.curve(run, log_bound).chord(len(run) - 2, len(run) - 1)
    return max(-last.lower, last.upper) <= trends.LEVEL / 2


def _after(series: Series, run: Array) -> Array:
    """The points past the run, which lie under the noise floor."""
    return np.arange(run[-1] + 1, len(series)) if len(run) else run


def _drops(series: Series, log_bound: Array, last: int, later: Array) -> bool:
    """Whether points under the noise floor show that the ratio has fallen since the last resolved one."""
    later = later[series.most[later] > 0]
    return bool((ratio(series.most, log_bound)[later] < ratio(series.least, log_bound)[last]).any())


def _under_falling_ceiling(series: Series, log_bound: Array, run: Array, slope: Slope) -> bool:
    """Where noise hides the ratio's own slope, an upper limit that falls steadily still squeezes it to 0."""
    if grows(slope) or levels_off(slope) or (len(run) == len(series) and not series.sampled.any()):
        return False
    return trends.ceiling_slope(series, log_bound).upper < -CEILING_FALL


def _rule_on_dive(series: Series, log_bound: Array, trend: Trend) -> Ruling:
    """A term that may be passing through 0 is not credited with its fall; only a growing bound outruns it."""
    shortfall = -log_bound[trend.run]
    if falls(limiting_slope(Curve(series.progress[trend.run], shortfall, shortfall, shortfall))):
        return Ruling(LOOSE, "The bound grows meanwhile, so measured ÷ bound falls toward 0.")
    return Ruling(INCONCLUSIVE, f"It may be about to change sign. {further(series)}")


def rule_vanishing(series: Series) -> Ruling:
    """Whether the quantity tends to 0, at any rate."""
    if np.isinf(series.value[-1]):
        return Ruling(VIOLATED, f"It is infinite at {series.at(-1)}.")
    if series.most[-1] == 0:
        return Ruling(LOOSE, f"It is exactly 0 at {series.at(-1)}.")
    if series.resolved[-1] and not np.isfinite(series.progress[-1]):
        return Ruling(VIOLATED, f"At the limit itself it is {number(series.value[-1])}, not 0.")
    finite = series.where(np.isfinite(series.value))
    constant = Yardstick("1", "a constant", np.zeros(len(finite)), np.ones(len(finite), dtype=bool))
    bounded = rule(finite, constant)
    if bounded.verdict == LOOSE:
        return Ruling(LOOSE, "So it tends to 0, as claimed.")
    if bounded.verdict == INCONCLUSIVE:
        return bounded
    return Ruling(VIOLATED, "So it does not tend to 0.")


def what_would_settle(series: Series, run: Array, slope: Slope) -> str:
    axis = series.axis
    if not axis.has_limit:
        return f"A falling {axis.symbol} has no limit to approach. List the values in rising order."
    resolved = int((series.resolved & np.isfinite(series.progress)).sum())
    if len(run) < min(3, resolved):
        return f"It changes sign just before {series.at(run[0])}. {further(series, 3 - len(run))}"
    if len(run) < 3 and not series.resolved.all() and len(series) >= 3:
        hidden = int((~series.resolved).sum())
        return f"The interval holds 0 at {hidden} of {len(series)} points. {_less_noise(series)}"
    if len(run) < 3:
        return f"Curvature cannot be seen with fewer than three points. {further(series, 3 - len(run))}"
    if math.isinf(slope.width):
        return f"The range is too short. Let {axis.variable} change by a factor of 4 or more."
    if (series.kind[run] == "bracket").any() and not slope.bend:
        return "The bracket on the distance is too wide. In d = 1 the distance is exact."
    if slope.bend:
        return f"The slope of measured ÷ bound is still changing. {further(series)}"
    return f"The intervals are too wide to tell. {_less_noise(series)}"


def further(series: Series, count: int = 2) -> str:
    return f"Add {['a point', 'two points', 'three points'][count - 1]} toward {series.axis.limit}."


def _less_noise(series: Series) -> str:
    if series.sampled.any() and not series.sampled.all():
        return "Use more paths for the points that were simulated."
    if series.sampled.any():
        separable = flags(series.rows, "identical_coordinates").all()
        return f"Use more paths or a wider range{', or the grid' if separable else ''}."
    return "Add points where it is larger than the grid's error."
