"""Drawing signed values with intervals on logarithmic axes, and notes that never cover them."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from flmc_theory.arrays import Array
from flmc_theory.judging.comparison import ratio
from flmc_theory.judging.series import Series
from flmc_theory.plots import style

FARTHEST = 1e150  # Matplotlib's log transform overflows well before floats do
LETTER_WIDTH = 0.46  # of an average letter, in font sizes
NOTE_SCALE = 0.88  # of a note's type


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(4.6, 3.2), layout="constrained")[1]


def scaled(sizes: Array, log_scale: Array) -> Array:
    """sizes ÷ scale for drawing: NaN where there is nothing to draw, and within reach of the axes."""
    shown = np.isfinite(sizes) & np.isfinite(log_scale)
    return np.where(shown, np.clip(ratio(sizes, log_scale), 1 / FARTHEST, FARTHEST), np.nan)


def draw_series(ax: Axes, series: Series, log_scale: Array, look: dict[str, Any], joined: bool) -> None:
    """Sizes ÷ scale by one method. Open markers are negative, and arrows are upper limits."""
    x = np.where(np.isfinite(series.x), series.x, np.nan)
    size, least, most = (scaled(ends, log_scale) for ends in (series.size, series.least, series.most))
    color, bracket, resolved = look["color"], series.kind == "bracket", series.resolved
    sampled = bool(series.sampled.any())
    if joined and (bracket.any() or not sampled):
        band = resolved | bracket
        ax.fill_between(x, least, most, where=band, color=color, alpha=0.2, linewidth=0, zorder=1.5)
    marked = resolved | (bracket & (series.most > 0))
    # The black curve often lies on another, so it is thinner and lets that one show.
    thickness = 0.6 if sampled else 0.7 if color == style.BLACK else 1.3
    for negative in (False, True):
        side = marked & ((series.value < 0) == negative) & np.isfinite(size)
        if joined and side.any():
            ax.plot(x, np.where(side, size, np.nan), color=color, linewidth=thickness, zorder=3)
        # Beside an exact curve, a marker at a simulated bracket's upper end would read as a disagreement.
        if (dots := side & (joined | ~bracket)).any():
            ax.plot(x[dots], size[dots], **marker_look(look, sampled, negative), zorder=5 if sampled else 4)
    if sampled:
        bars = marked & (~bracket | (not joined) | ((bracket & np.isfinite(size)).sum() == 1))
        ax.vlines(x[bars], least[bars], most[bars], color=color, linewidth=0.8, zorder=4.5)
        if (capped := bars & bracket).any():
            ends = np.tile(x[capped], 2), np.r_[least[capped], most[capped]]
            ax.plot(*ends, linestyle="none", marker="_", markersize=4, mew=0.8, color=color, zorder=4.5)
    hidden = ~marked & (series.most > 0) & np.isfinite(most)
    if hidden.any():
        ax.plot(x[hidden], most[hidden], **floor_look(color), alpha=None if joined else 0.55, zorder=2.8)


def marker_look(look: dict[str, Any], sampled: bool, negative: bool = False) -> dict[str, Any]:
    """Simulated points are larger than the grid's, and ringed."""
    return {
        "linestyle": "none",
        "marker": look["marker"],
        "markersize": (4.2 if sampled else 2.7) * (0.85 if look["marker"] in "sD" else 1.05),
        "markerfacecolor": "white" if negative else look["color"],
        "markeredgecolor": "white" if sampled and not negative else look["color"],
        "markeredgewidth": 0.35 if sampled and not negative else 0.7,
    }


def floor_look(color: str) -> dict[str, Any]:
    """A bar at the upper limit with an arrow hanging from it."""
    outline = [(-0.4, 0), (0.4, 0), (0, 0), (0, -1), (-0.28, -0.6), (0, -1), (0.28, -0.6), (0, -1), (0, 0)]
    return {
        "linestyle": "none",
        "marker": outline,
        "markersize": 11,
        "markerfacecolor": "none",
        "markeredgecolor": color,
        "markeredgewidth": 0.6,
    }


def _plain(value: float, _: object = None) -> str:
    """A tick's label: 0.05 or 2000 as they are, others as powers of ten."""
    if 1e-3 <= value < 1e4:
        return f"{value:.4g}"
    mantissa, power = f"{value:.2e}".split("e")
    factor = "" if float(mantissa) == 1 else rf"{float(mantissa):g}{{\times}}"
    return f"${factor}10^{{{int(power)}}}$"


def _power(value: float, _: object = None) -> str:
    return f"$10^{{{round(math.log10(value))}}}$"


def set_log_ticks(axis: Any, low: float, high: float, most: int) -> None:
    """At most about `most` labelled ticks, and no minor ones: at printed size they only blur."""
    first, last = math.ceil(math.log10(low)), math.floor(math.log10(high))
    if last - first >= 2:
        stride = math.ceil((last - first + 1) / most)
        ticks, label = [10.0**n for n in range(first, last + 1) if n % stride == 0], _power
    else:
        label = _plain
        for steps in ((1, 2, 5), (1, 3), (1,)):
            ticks = [
                s * 10.0**n for n in range(first - 1, last + 1) for s in steps if low <= s * 10.0**n <= high
            ]
            if len(ticks) <= most:
                break
        if len(ticks) < 2:
            ticks = [tick for tick in MaxNLocator(3).tick_values(low, high) if low <= tick <= high]
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_major_formatter(FuncFormatter(label))
    axis.set_minor_locator(NullLocator())


def size_in_points(ax: Axes) -> tuple[float, float]:
    return 72 * ax.bbox.width / ax.figure.dpi, 72 * ax.bbox.height / ax.figure.dpi


def set_sweep_axis(ax: Axes, vary: str, values: Array) -> None:
    ax.set_xlabel(style.SYMBOLS[vary])
    values = np.unique(values[np.isfinite(values)])
    if not len(values):
        return
    low, high = float(values[0]), float(values[-1])
    room = max(3, int(size_in_points(ax)[0] / (3.3 * mpl.rcParams["font.size"])))
    if vary in ("alpha", "q"):
        margin = 0.05 * (high - low) or 0.05
        ax.set_xlim(low - margin, high + margin)
        ax.xaxis.set_major_locator(MaxNLocator(room, steps=[1, 2, 5, 10]))
        return
    margin = (high / low) ** 0.05 if high > low else 2
    ax.set_xscale("log")
    ax.set_xlim(low / margin, high * margin)
    set_log_ticks(ax.xaxis, low / margin, high * margin, room)
    evenly = len(values) < 2 or np.diff(np.log(values)).min() * (room - 1) >= 0.99 * math.log(high / low)
    if evenly and all(len(f"{value:g}") <= 5 for value in values):
        ax.xaxis.set_major_locator(FixedLocator(values.tolist()))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def wrapped(text: str, points: float, font_size: float, most_lines: int | None = None) -> list[str]:
    letters = max(12, int(points / (LETTER_WIDTH * font_size)))
    return textwrap.wrap(text, letters, max_lines=most_lines, placeholder=" …")


def frame(ax: Axes, shown: Iterable[Array], notes: Sequence[str]) -> None:
    """Set a logarithmic vertical axis that holds `shown`, with `notes` in room of their own above it."""
    width, height = size_in_points(ax)
    size = NOTE_SCALE * mpl.rcParams["font.size"]
    lines = [line for note in notes for line in wrapped(note, width - 6, size)]
    values = np.concatenate([np.empty(0), *shown])
    values = values[np.isfinite(values) & (values > 0)]
    ax.set_yscale("log")
    if len(values):
        low, high = np.log10([values.min(), values.max()])
        margin = max(0.07 * (high - low), (0.6 - (high - low)) / 2)
        low, high = low - margin, high + margin
        share = min(0.6, (1.3 * size * len(lines) + 2) / height) if lines else 0
        ax.set_ylim(10**low, 10 ** min(high + (high - low) * share / (1 - share), 300))
        clear = high - (0 if lines else (high - low) * 0.5 * size / height)  # of the title above
        set_log_ticks(ax.yaxis, 10**low, 10**clear, max(3, int(height * (1 - share) / (1.9 * size))))
        ax.grid(True, axis="y")
    else:
        ax.set_ylim(1, 10)
        ax.yaxis.set_major_locator(NullLocator())
        ax.yaxis.set_minor_locator(NullLocator())
    if lines:
        write_note(ax, "\n".join(lines))


def write_note(ax: Axes, text: str) -> Text:
    return ax.annotate(
        text,
        (0, 1),
        (4, -1),
        xycoords="axes fraction",
        textcoords="offset points",
        va="top",
        linespacing=1.1,
        color="0.25",
        fontsize=NOTE_SCALE * mpl.rcParams["font.size"],
        parse_math=False,
        zorder=10,
    )
