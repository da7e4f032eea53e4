"""One sweep on one pair of axes: measured sizes with the bound, or measured ÷ bound."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from flmc_theory.arrays import Array
from flmc_theory.judging.comparison import Comparison, bounds_on, ratio
from flmc_theory.judging.series import Series, SweepTable, numbers
from flmc_theory.plots import canvas, style
from flmc_theory.plots.annotations import bound_notes, size_notes
from flmc_theory.plots.selection import bounds_along
from flmc_theory.quantities import catalog
from flmc_theory.theorems import THEOREMS
from flmc_theory.theorems.theorem import Inequality

DEEPEST = 1e-9  # a panel reaches this far below its largest measured size
DASHES = ((4, 1.2), (3, 1, 1, 1), (2, 1), (3, 1, 1, 1, 1, 1), (0.7, 1.3), (6, 2), (1.5, 2.5))
# For a quantity's second and later bounds, which cannot take its own colour.
SPARE_LOOKS = ((style.INKS["purple"], "v"), (style.INKS["sky"], "<"), (style.GREY, ">"))
SAMPLE_LOOKS: dict[str, tuple[str, dict[str, Any]]] = {
    "sample_value": ("between samples", {"marker": "x", "linestyle": "none", "markersize": 3, "mew": 0.7}),
    "noise_floor": ("noise floor", {"linestyle": ":", "linewidth": 0.8, "marker": "_", "mew": 0.7}),
}


class Key:
    """What has been drawn, for the legend."""

    def __init__(self) -> None:
        self.quantities: dict[str, Any] = {}
        self.bounds: dict[Inequality, Any] = {}
        self.marks: dict[str, Any] = {}
        self.unstyled: dict[str, int] = {}
        bounded = (name for one in THEOREMS for each in one.inequalities for name in each.quantities)
        self.order = [each for name in catalog.in_order(bounded) for _, each in bounds_on(name, THEOREMS)]

    def groups(self) -> list[dict[str, Any]]:
        drawn = [each for each in self.order if each in self.bounds]
        return [
            {_label(name): self.quantities[name] for name in catalog.in_order(self.quantities)},
            {each.label or each.name or each.title: self.bounds[each] for each in drawn},
            dict(sorted(self.marks.items(), key=lambda item: item[0].lower())),
        ]

    def look(self, quantity: str, rank: int = 0) -> dict[str, Any]:
        """That of a quantity, which its first bound shares; `rank` counts its further bounds."""
        if rank:
            color, marker = SPARE_LOOKS[(rank - 1) % len(SPARE_LOOKS)]
        elif catalog.quantity(quantity).look:
            color, marker = style.COLORS[quantity], style.MARKERS[quantity]
        else:
            place = self.unstyled.setdefault(quantity, len(self.unstyled))
            color, marker = style.PALETTE[place % len(style.PALETTE)], "os^pPX"[place % 6]
        return {"color": color, "marker": marker}

    def note(self, series: Series) -> None:
        look, grey = self.look(series.quantity), {"color": style.GREY, "marker": "o"}
        handle = canvas.marker_look(look, sampled=True) | {"linestyle": "-", "color": look["color"]}
        self.quantities[series.quantity] = _handle(handle)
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


def _label(quantity: str) -> str:
    """A name that a user chose stays text."""
    return style.SYMBOLS[quantity] if catalog.quantity(quantity).look else quantity.replace("$", r"\$")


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
    lines: dict[Inequality, tuple[Comparison, str]] = {}
    canvas.set_sweep_axis(ax, sweep.axis.vary, numbers(sweep.rows, sweep.axis.vary))
    for quantity in quantities:
        for series, joined in _by_method(sweep, quantity):
            unit = np.zeros(len(series))
            canvas.draw_series(ax, series, unit, key.look(quantity), joined)
            shown += _extent(series, unit, joined) + _draw_noise_floor(ax, series, key)
            key.note(series)
        for rank, each in enumerate(bounds_along(sweep.series(quantity)) if bound else ()):
            lines.setdefault(each.inequality, (each, key.look(quantity, rank)["color"]))
    floor = min((values[values > 0].min(initial=np.inf) for values in shown), default=np.inf)
    for inequality, (each, color) in lines.items():
        level = canvas.scaled(np.ones(len(each.log)), -each.log)
        if count := np.isfinite(level).sum():
            dashes = DASHES[list(dict.fromkeys(key.order)).index(inequality) % len(DASHES)]
            look: dict[str, Any] = {"color": color, "dashes": dashes, "linewidth": 1.7, "alpha": 0.6}
            lone: dict[str, Any] = {"marker": "_", "markersize": 9, "mew": 1.7} if count == 1 else {}
            ax.plot(each.series.x, level, **look, **lone, zorder=2)
            key.bounds[inequality] = _handle(look)
            shown.append(level[level > floor / 100] if np.isfinite(floor) else level)
    canvas.frame(ax, shown, size_notes(sweep, quantities))


def _draw_noise_floor(ax: Axes, series: Series, key: Key) -> list[Array]:
    """The distance between samples, and the same between two samples of one law."""
    drawn = []
    for column, (label, look) in SAMPLE_LOOKS.items():
        values = numbers(series.rows, column)
        if (values > 0).any():
            drawn.append(np.where(values > 0, values, np.nan))
            ax.plot(series.x, drawn[-1], color=key.look(series.quantity)["color"], **look, zorder=2.5)
            key.marks[label] = _handle(look | {"color": style.GREY})
    return drawn


def draw_ratios(ax: Axes, sweep: SweepTable, quantities: Sequence[str], key: Key) -> None:
    shown: list[Array] = []
    canvas.set_sweep_axis(ax, sweep.axis.vary, numbers(sweep.rows, sweep.axis.vary))
    for quantity in quantities:
        # A quantity with a figure of its own shows its further bounds there.
        crowded = len(quantities) > 1 and any(figure.only == quantity for figure in catalog.FIGURES.values())
        for series, joined in _by_method(sweep, quantity):
            for rank, bound in enumerate(bounds_along(series)[: 1 if crowded else None]):
                look = key.look(quantity, rank)
                if rank and bound.applies.any():
                    label = bound.theorem.abbreviation or bound.theorem.name
                    key.marks[f"÷ {label}"] = _handle(look | {"markersize": 3.5})
                # Under the noise floor, an upper limit ÷ a vanishing bound says nothing.
                idle = ~series.resolved & (ratio(series.most, bound.log) > 1)
                log = np.where(idle & (series.kind != "bracket"), np.nan, bound.log)
                canvas.draw_series(ax, series, log, look, joined)
                shown += _extent(series, log, joined)
                key.note(series)
    if any(np.isfinite(values).any() for values in shown):
        ax.axhline(1, color="0.35", linewidth=0.6, zorder=1)
        shown.append(np.ones(1))
    canvas.frame(ax, shown, bound_notes(sweep, quantities))
