"""One sweep on one pair of axes: measured sizes with the bound, or measured ÷ bound."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from flmc_theory import checks
from flmc_theory.arrays import Array
from flmc_theory.checks import InputError
from flmc_theory.estimate import TERMS
from flmc_theory.plots import canvas, style
from flmc_theory.plots.notes import bound_notes, size_notes
from flmc_theory.theory import yardsticks
from flmc_theory.theory.series import QUANTITIES, Series, SweepTable, numbers, sweep_tables
from flmc_theory.theory.yardsticks import MAX_ENTROPY, Yardstick

ALL_TERMS = (TERMS[0], "minibatch", *TERMS[1:], "gradient-noise")
DEEPEST = 1e-9  # a panel reaches this far below its largest measured size
BOUND_LOOKS = {
    "B1 + B2": (r"$B_1 + B_2$", style.BLUE, (4, 1.2)),
    "B3": (r"$B_3$", style.GREEN, (3, 1, 1, 1)),
    "B4 + B5": (r"$B_4 + B_5$", style.ORANGE, (2, 1)),
    "the maximum-entropy bound": ("maximum entropy", style.PURPLE, (3, 1, 1, 1, 1, 1)),
    "the whole bound": ("whole bound", style.BLACK, (0.7, 1.3)),
}


class Key:
    """What has been drawn, for the legend."""

    def __init__(self) -> None:
        self.quantities: dict[str, Any] = {}
        self.bounds: dict[str, Any] = {}
        self.marks: dict[str, Any] = {}

    def groups(self) -> list[dict[str, Any]]:
        order = [style.SYMBOLS[name] for name in QUANTITIES] + [look[0] for look in BOUND_LOOKS.values()]
        named = [
            {label: group[label] for label in order if label in group}
            for group in (self.quantities, self.bounds)
        ]
        return [*named, dict(sorted(self.marks.items(), key=lambda item: item[0].lower()))]

    def note(self, series: Series) -> None:
        look, grey = _look(series.quantity), {"color": style.GREY, "marker": "o"}
        handle = canvas.marker_look(look, sampled=True) | {"linestyle": "-", "color": look["color"]}
        self.quantities[style.SYMBOLS[series.quantity]] = _handle(handle)
        bracket = series.kind == "bracket"
        if series.sampled.any():
            self.marks["Monte Carlo, 95%"] = (
                Line2D([], [], linestyle="none", marker="|", markersize=8, color=style.GREY, mew=0.8),
                _handle(canvas.marker_look(grey, sampled=True)),
            )
        else:
            exact = canvas.marker_look(grey, sampled=False) | {"linestyle": "-", "color": style.GREY}
            self.marks["exact law"] = _handle(exact)
        if (series.resolved & (series.value < 0)).any():
            self.marks["negative"] = _handle(canvas.marker_look(grey, True, negative=True))
        if (~series.resolved & ~bracket & (series.most > 0) & np.isfinite(series.most)).any():
            self.marks["upper limit"] = _handle(canvas.floor_look(style.GREY) | {"markersize": 9})
        if bracket.any():
            self.marks["bracket"] = Patch(color=style.GREY, alpha=0.25, linewidth=0)


def _handle(look: dict[str, Any]) -> Line2D:
    return Line2D([], [], **look)


def _look(quantity: str) -> dict[str, Any]:
    return {"color": style.COLORS[quantity], "marker": style.MARKERS[quantity]}


def chosen_sweeps(results: Any, names: str | Sequence[str] | None) -> list[SweepTable]:
    """The sweeps with these names or swept parameters; by default all. A Study serves as `results`."""
    table = getattr(results, "results", results)
    if not isinstance(table, pd.DataFrame) or not {"sweep", "vary", "point", "quantity"} <= set(table):
        raise InputError(f"results must be a study or its results table; got {type(results).__name__}")
    sweeps = list(sweep_tables(table))
    if not sweeps:
        raise InputError("results must hold at least one sweep; got an empty table")
    if not names:
        return sweeps
    known: dict[str, list[SweepTable]] = {}
    for sweep in sweeps:
        known.setdefault(sweep.axis.vary, []).append(sweep)
    known |= {sweep.name: [sweep] for sweep in sweeps}
    aliases = {"k": "steps", "d": "dim"}
    typed = [name if name in known else aliases.get(name, name) for name in np.atleast_1d(names).tolist()]
    found = [known.get(name) or known[checks.choice("panel", name, known)] for name in typed]
    return list(dict.fromkeys(sweep for group in found for sweep in group))


def _bounds(series: Series) -> list[Yardstick]:
    """The series' bounds, with no value outside their assumptions."""
    found = [
        yardsticks.theorem(series),
        yardsticks.max_entropy(series) if series.quantity == "gibbs" else None,
    ]
    return [replace(bound, log=np.where(bound.applies, bound.log, np.nan)) for bound in found if bound]


def _by_method(sweep: SweepTable, quantity: str) -> list[tuple[Series, bool]]:
    """Each method's series, and whether a line joins its points: simulated ones ride on an exact curve."""
    exact, sampled = (sweep.series(quantity, method) for method in ("grid", "monte-carlo"))
    alone = len(exact) < 3 and not set(sampled.x) <= set(exact.x)
    return [(series, joined) for series, joined in ((exact, True), (sampled, alone)) if len(series)]


def _extent(series: Series, log_scale: Array, joined: bool) -> list[Array]:
    """The values that the axes must hold. A size far below the rest may run off them."""
    finite = np.isfinite(series.most)
    seen = series.resolved | (joined & finite & (series.most > 0) & (series.sampled | ~series.resolved.any()))
    limit = canvas.scaled(series.most, log_scale)
    seen |= joined & (limit > np.nanmin(limit[series.resolved], initial=np.inf) / 300)
    seen &= series.most > DEEPEST * series.most[finite].max(initial=0)
    least = np.where(series.kind == "bracket", np.maximum(series.least, series.most / 30), series.size)
    ends = (series.most, np.where(series.resolved, least, series.most))
    return [canvas.scaled(end, log_scale)[seen] for end in ends]


def draw_sizes(ax: Axes, sweep: SweepTable, quantities: Sequence[str], key: Key, bound: bool = True) -> None:
    shown: list[Array] = []
    lines: dict[str, tuple[Array, Array]] = {}
    present = [quantity for quantity in sweep.quantities if quantity in quantities]
    canvas.set_sweep_axis(ax, sweep.axis.vary, numbers(sweep.rows, sweep.axis.vary))
    for quantity in present:
        for series, joined in _by_method(sweep, quantity):
            unit = np.zeros(len(series))
            canvas.draw_series(ax, series, unit, _look(quantity), joined)
            shown += _extent(series, unit, joined) + _draw_noise_floor(ax, series, key)
            key.note(series)
        series = sweep.series(quantity)
        for each in _bounds(series) if bound else ():
            lines.setdefault(each.words, (series.x, canvas.scaled(np.ones(len(series)), -each.log)))
    floor = min((values[values > 0].min(initial=np.inf) for values in shown), default=np.inf)
    for words, (x, level) in lines.items():
        if np.isfinite(level).any():
            label, color, dashes = BOUND_LOOKS[words]
            look: dict[str, Any] = {"color": color, "dashes": dashes, "linewidth": 1.7, "alpha": 0.6}
            lone: dict[str, Any] = (
                {"marker": "_", "markersize": 9, "mew": 1.7} if np.isfinite(level).sum() == 1 else {}
            )
            ax.plot(x, level, **look, **lone, zorder=2)
            key.bounds[label] = _handle(look)
            shown.append(level[level > floor / 100] if np.isfinite(floor) else level)
    canvas.frame(ax, shown, size_notes(sweep, present))


def _draw_noise_floor(ax: Axes, series: Series, key: Key) -> list[Array]:
    """The distance between samples, and the same between two samples of one law."""
    drawn = []
    looks: tuple[tuple[str, str, dict[str, Any]], ...] = (
        (
            "sample_value",
            "between samples",
            {"marker": "x", "linestyle": "none", "markersize": 3, "mew": 0.7},
        ),
        ("noise_floor", "noise floor", {"linestyle": ":", "linewidth": 0.8, "marker": "_", "mew": 0.7}),
    )
    for column, label, look in looks:
        values = series.column(column)
        if (values > 0).any():
            drawn.append(np.where(values > 0, values, np.nan))
            ax.plot(series.x, drawn[-1], color=style.COLORS[series.quantity], **look, zorder=2.5)
            key.marks[label] = _handle(look | {"color": style.GREY})
    return drawn


def draw_ratios(ax: Axes, sweep: SweepTable, quantities: Sequence[str], key: Key) -> None:
    shown: list[Array] = []
    present = [quantity for quantity in sweep.quantities if quantity in quantities]
    canvas.set_sweep_axis(ax, sweep.axis.vary, numbers(sweep.rows, sweep.axis.vary))
    for quantity in present:
        for series, joined in _by_method(sweep, quantity):
            for bound in _bounds(series):
                if bound.name == MAX_ENTROPY and len(present) > 1:
                    continue
                look = _look(quantity)
                if bound.name == MAX_ENTROPY and bound.applies.any():
                    look = {"color": style.PURPLE, "marker": "v"}
                    key.marks["÷ max. entropy"] = _handle(look | {"markersize": 3.5})
                # Under the noise floor, an upper limit ÷ a vanishing B3 says nothing.
                idle = ~series.resolved & (yardsticks.ratio(series.most, bound.log) > 1)
                log = np.where(idle & (series.kind != "bracket"), np.nan, bound.log)
                canvas.draw_series(ax, series, log, look, joined)
                shown += _extent(series, log, joined)
                key.note(series)
    if any(np.isfinite(values).any() for values in shown):
        ax.axhline(1, color="0.35", linewidth=0.6, zorder=1)
        shown.append(np.ones(1))
    canvas.frame(ax, shown, bound_notes(sweep, present))
