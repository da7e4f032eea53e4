"""How a quantity behaves toward a sweep's limit: a power, a plateau, an exponential decay, or unknown."""

import math
from dataclasses import dataclass, replace

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.estimate import TERMS
from flmc_theory.estimates.exponents import Curve, Slope, decay_rate, hull, limiting_slope
from flmc_theory.theory.series import Series

RESOLUTION = 0.01  # exponents closer than this are not told apart
LEVEL = 0.1  # a curve levels off if its slope's interval holds 0 and lies within ± this
BRACKET_ERROR = 0.005  # relative, of each end of a bracket on the grid
CEILING_ERROR = 0.2  # relative, of an interval's far end taken as a measurement of its own
UNKNOWN = Slope(math.nan, -math.inf, math.inf)


def falls(slope: Slope) -> bool:
    return slope.upper < -RESOLUTION


def grows(slope: Slope) -> bool:
    """A false alarm is the worst error, so growth must clear the noise once more: noise can hide a bend.

    Growth that is slowing faster and faster may yet stop, whatever the interval says.
    """
    return slope.lower > RESOLUTION + slope.noise and not (slope.runaway and slope.bend < 0)


def levels_off(slope: Slope) -> bool:
    return -LEVEL <= slope.lower <= RESOLUTION and -RESOLUTION <= slope.upper <= LEVEL


def final_run(series: Series) -> Array:
    """The indices of the resolved points after the last change of sign."""
    points = np.flatnonzero(series.resolved & np.isfinite(series.progress))
    changes = np.flatnonzero(np.diff(np.sign(series.value[points])))
    return points[changes[-1] + 1 :] if len(changes) else points


def slope_of(series: Series, points: Array, log_scale: Array | float = 0.0) -> Slope:
    """The limiting slope of log(size ÷ scale) against progress."""
    if len(points) < 2 or not series.axis.has_limit:
        return UNKNOWN
    curve = series.curve(points, log_scale)
    if np.ptp(curve.position) < math.log(2) - 1e-9:
        return Slope(curve.chord(0, len(curve) - 1).value, -math.inf, math.inf)
    if series.sampled[points].all() and np.ptp(series.size[points]) == 0:
        # One seed gives the very same number only where the sweep does not touch the quantity.
        return limiting_slope(_blurred(curve.position, curve.value, 0.0))
    if (series.kind[points] == "bracket").any() and not series.sampled[points].any():
        # Exact ends squeeze the quantity between two curves, however far apart they lie.
        ends = (_blurred(curve.position, end, BRACKET_ERROR) for end in (curve.upper, curve.lower))
        return hull(*map(limiting_slope, ends))
    return limiting_slope(curve)


def ceiling_slope(series: Series, log_scale: Array | float = 0.0) -> Slope:
    """The limiting slope of the most that size ÷ scale can be. It needs no point to be resolved."""
    points = np.flatnonzero((series.most > 0) & np.isfinite(series.most) & np.isfinite(series.progress))
    if len(points) < 3 or not series.axis.has_limit:
        return UNKNOWN
    ceiling = np.log(series.most[points]) - np.broadcast_to(log_scale, len(series))[points]
    return limiting_slope(_blurred(series.progress[points], ceiling, CEILING_ERROR))


def _blurred(position: Array, logs: Array, error: float) -> Curve:
    return Curve(position, logs, logs - error, logs + error)


@dataclass(frozen=True)
class Trend:
    run: Array  # the points that it was read from
    slope: Slope  # of log size, toward the limit
    exponent: Slope
    words: str  # a predicate, such as "falls like η^1.00 [0.99, 1.01]"
    plateau: tuple[float, float, float] = (math.nan, math.nan, math.nan)
    rate: Slope | None = None  # of exponential decay, per unit time
    diving: bool = False  # falling ever faster, as a signed term does before it changes sign

    def columns(self) -> dict[str, float]:
        nothing = (math.nan, math.nan, math.nan)
        exponent, rate = (
            nothing if slope is None or math.isnan(slope.value) else (slope.value, slope.lower, slope.upper)
            for slope in (self.exponent, self.rate)
        )
        return {
            name + end: number
            for name, triple in {"exponent": exponent, "plateau": self.plateau, "rate": rate}.items()
            for end, number in zip(("", "_lower", "_upper"), triple, strict=True)
        }


def trend_of(series: Series) -> Trend:
    run = final_run(series)
    if np.isinf(series.value[np.isfinite(series.progress)][-1:]).any():
        always = np.isinf(series.value).all()
        return Trend(run[:0], UNKNOWN, UNKNOWN, "is infinite" if always else "becomes infinite")
    slope = slope_of(series, run)
    rate = _exponential_rate(series, run)
    if rate:
        slope = replace(slope, lower=-math.inf, upper=min(slope.upper, slope.value / 2))
    exponent = slope.scaled(series.axis.direction)
    trend = Trend(run, slope, exponent, "", rate=rate)
    if rate:
        return replace(trend, words=f"decays exponentially in time, at rate {with_interval(rate, '.3g')}")
    if math.isnan(slope.value):
        return replace(trend, words=_without_exponent(series))
    if levels_off(slope):
        plateau = _plateau(series, run[-1], slope)
        return replace(trend, plateau=plateau, words=_plateau_words(series, run, plateau))
    power = f"{series.axis.variable}^{with_interval(exponent)}"
    if series.quantity in TERMS[:3] and slope.runaway and slope.bend < 0 and slope.value < 0:
        return replace(trend, diving=True, words=f"falls ever faster, lately like {power}")
    verb = "falls like" if falls(slope) else "grows like" if grows(slope) else "lately goes like"
    return replace(trend, words=f"{verb} {power}")


def decimals(width: float) -> str:
    """The format that shows an exponent's interval of this width."""
    return ".3f" if width < 0.02 else ".2f"


def with_interval(slope: Slope, style: str = "") -> str:
    style = style or decimals(slope.width)
    value, lower, upper = (number(end, style) for end in (slope.value, slope.lower, slope.upper))
    return value if math.isinf(slope.lower) and math.isinf(slope.upper) else f"{value} [{lower}, {upper}]"


def number(value: float, style: str = ".3g") -> str:
    text = format(value, "z" + style).replace("inf", "∞")
    return "−" + text[1:] if text.startswith("-") else text


def _exponential_rate(series: Series, run: Array) -> Slope | None:
    """The rate, if the last points fall on a line against time rather than against its logarithm."""
    time = series.time[run]
    if len(run) < 3 or "time" not in series.changing or not (np.diff(time) > 0).all():
        return None
    if series.changing - {"time", "steps", "eta"}:
        return None
    return decay_rate(replace(series.curve(run), position=time))


def _plateau(series: Series, last: int, slope: Slope) -> tuple[float, float, float]:
    """What is left of the slope is taken to fade at least like the square root of the variable."""
    sign, remaining = np.sign(series.value[last]), math.exp(2 * slope.value)
    ends = (series.least[last] * min(remaining, 1), series.most[last] * max(remaining, 1))
    lower, upper = sorted(float(sign * end) for end in ends)
    return float(series.value[last]), lower, upper


def _plateau_words(series: Series, run: Array, plateau: tuple[float, float, float]) -> str:
    value, lower, upper = map(number, plateau)
    verb = "stays" if np.ptp(series.size[run]) <= 1e-3 * series.size[run[-1]] else "levels off"
    if series.kind[run[-1]] == "bracket":
        return f"{verb} between {lower} and {upper}"
    return f"{verb} at {value}" + ("" if lower == upper else f" [{lower}, {upper}]")


def _without_exponent(series: Series) -> str:
    if np.isinf(series.value).all():
        return "is infinite"
    if np.isnan(series.value).all():
        return "is undefined"
    if (series.most == 0).all():
        return "is exactly 0"
    if not series.resolved.any() and np.isfinite(series.value).any():
        return "cannot be told from 0"
    return "has no measurable exponent"
