"""A study's figures at printed size: a row per sweep, with measured ÷ bound beside the measurements."""

import math
import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from flmc_theory import checks
from flmc_theory.checks import InputError
from flmc_theory.estimate import DISTANCES
from flmc_theory.plots import canvas, style
from flmc_theory.plots.notes import linear_in_d
from flmc_theory.plots.panels import ALL_TERMS, Key, chosen_sweeps, draw_ratios, draw_sizes
from flmc_theory.plots.words import sweep_title
from flmc_theory.theory.series import SYMBOLS, SweepTable, numbers, texts

Panels = str | Sequence[str] | None
WIDTHS, FONT_SIZES = (2.0, 20.0), (4.0, 24.0)
MOST_PANELS = 24
# The layout, in font sizes. It is fixed because Matplotlib's layout engines triple the time to draw.
LEFT, RIGHT, BELOW, LINE = 4.7, 1.0, 3.3, 1.35
NARROWEST_PAIR = 46  # below this width, measured ÷ bound goes under its panel


def terms_figure(
    results: Any, *, width: float | None = None, font_size: float | None = None, panels: Panels = None
) -> Figure:
    """The terms and their total against the matching parts of the bound. `width` is in inches."""
    return _figure(chosen_sweeps(results, panels), ALL_TERMS, "absolute value", width, font_size)


def distances_figure(
    results: Any, *, width: float | None = None, font_size: float | None = None, panels: Panels = None
) -> Figure:
    """The four distances against the matching parts of the bound."""
    return _figure(chosen_sweeps(results, panels), DISTANCES, "distance", width, font_size)


def gibbs_figure(
    results: Any, *, width: float | None = None, font_size: float | None = None, panels: Panels = None
) -> Figure:
    """The Gibbs term against B4 + B5 and the maximum-entropy bound, in the sweeps that move it."""
    sweeps = chosen_sweeps(results, panels)
    return _figure(moving_gibbs(sweeps) or sweeps[:1], ("gibbs",), "Gibbs term", width, font_size)


def moving_gibbs(sweeps: Sequence[SweepTable]) -> list[SweepTable]:
    return [sweep for sweep in sweeps if sweep.series("gibbs").changing & {"beta", "dim", "alpha"}]


def page(width: float | None, font_size: float | None) -> tuple[float, float]:
    """The checked width in inches and type size in points."""
    inches = style.PAGE_WIDTH if width is None else checks.positive("width", width)
    points = style.FONT_SIZE if font_size is None else checks.positive("font size", font_size)
    for name, value, (low, high) in (("width in inches", inches, WIDTHS), ("font size", points, FONT_SIZES)):
        if not low <= value <= high:
            raise InputError(f"{name} must be from {low:g} to {high:g}; got {value:g}")
    if 72 * inches < 18 * points:
        raise InputError(
            f"font size must be at most {4 * inches:g} at a width of {inches:g} inches; got {points:g}"
        )
    return inches, points


def heading(sweep: SweepTable) -> str:
    """The sweep's limit, what stays fixed, and its name where the user gave one."""
    fixed = []
    columns = {name: numbers(sweep.rows, name) for name in ("alpha", "beta", "dim", "eta", "steps", "q")}
    if sweep.hold == "time":
        columns["time"] = columns["eta"] * columns["steps"]
    for name, column in columns.items():
        values = column[~np.isnan(column)]
        if name != sweep.axis.vary and len(values) and np.allclose(values, values[0], rtol=1e-9, atol=0):
            fixed.append(f"{SYMBOLS.get(name, 't')} = {values[0]:.4g}".replace("inf", "∞"))
    values_fixed = f"  ({', '.join(fixed)})".replace(" = ", "\xa0=\xa0") if fixed else ""
    return sweep_title(sweep.name, sweep.axis.vary, sweep.title) + values_fixed


def _figure(
    sweeps: Sequence[SweepTable],
    quantities: Sequence[str],
    label: str,
    width: float | None,
    font_size: float | None,
) -> Figure:
    inches, em = page(width, font_size)
    sweeps = sweeps[:MOST_PANELS]
    across = 72 * inches / em
    columns = 2 if across >= NARROWEST_PAIR else 1
    wide = across / columns - LEFT - RIGHT
    tall = max(9.5, wide * (0.4 if len(sweeps) > 3 else 0.55))
    titles = [
        canvas.wrapped(f"({letter}) " * (len(sweeps) > 1) + heading(sweep), em * (across - 2), em, 3)
        for letter, sweep in zip(ascii_lowercase, sweeps, strict=False)
    ]
    # Laid out downward from the top of the first row; the legend's height is known only at the end.
    body = sum(LINE * len(title) + 0.5 + (tall + BELOW) * (2 // columns) for title in titles)
    with style.theme(em):
        figure, key = style.PaperFigure(figsize=(inches, body * em / 72)), Key()
        figure.set_layout_engine("none")
        boxes, top = [], body
        for sweep, title in zip(sweeps, titles, strict=True):
            top -= LINE * len(title) + 0.5
            for place, (draw, name) in enumerate(((draw_sizes, label), (draw_ratios, "measured ÷ bound"))):
                row, column = divmod(place, columns)
                box = np.array([LEFT + column * across / 2, top - tall - row * (tall + BELOW), wide, tall])
                ax = figure.add_axes(tuple(box / [across, body, across, body]))
                draw(ax, sweep, quantities, key)
                ax.set_ylabel(name)
                ax.yaxis.set_label_coords(-(LEFT - 1.4) / wide, 0.5)
                ax.xaxis.set_label_coords(0.5, -1.75 / tall)
                if place == 0:
                    ax.set_title(
                        "\n".join(title),
                        loc="left",
                        x=-(LEFT - 0.4) / wide,
                        y=1,
                        linespacing=1.1,
                        parse_math=False,
                    )
                boxes.append((ax, box))
            top -= (tall + BELOW) * (2 // columns)
        height = body + _add_legends(figure, key, across, em)
        figure.set_figheight(height * em / 72)
        for ax, box in boxes:
            ax.set_position(tuple(box / [across, height, across, height]))
    return figure


def _legend_lines(labels: list[str], across: float) -> int:
    """The fewest lines on which these labels fit, filled column by column as Matplotlib does."""
    widths = [3.7 + canvas.LETTER_WIDTH * len(re.sub(r"[$_]|\\\w", "", label)) for label in labels]
    for lines in range(1, len(labels)):
        columns = np.array_split(widths, math.ceil(len(labels) / lines))
        if sum(column.max() for column in columns) <= across:
            return lines
    return len(labels)


def _add_legends(figure: Figure, key: Key, across: float, em: float) -> float:
    """Quantities, bounds and marks, at the top, sharing a line if they fit. Returns the height in ems."""
    used = 0.2
    groups: list[dict[str, Any]] = []
    for group in filter(None, key.groups()):
        if groups and _legend_lines([*groups[-1], *group], across) == 1:
            group = groups.pop() | group
        groups.append(group)
    for group in groups:
        lines = _legend_lines(list(group), across)
        anchor = offset_copy(figure.transFigure, figure, y=-used * em, units="points")
        figure.legend(
            list(group.values()),
            list(group),
            loc="upper center",
            bbox_to_anchor=(0.5, 1),
            bbox_transform=anchor,
            ncols=math.ceil(len(group) / lines),
            borderpad=0,
            borderaxespad=0.1,
            labelspacing=0.25,
            columnspacing=1.2,
            handlelength=2.2,
            handletextpad=0.5,
        )
        used += LINE * lines
    return used + 0.3


def caption(results: Any, what: str = "terms", panels: Panels = None) -> str:
    """The caption of the figure of the "terms", the "distances" or "gibbs"."""
    sweeps = chosen_sweeps(results, panels)
    what = checks.choice("what", what, ("terms", "distances", "gibbs"))
    methods = {method for sweep in sweeps for method in texts(sweep.rows, "method")}
    sentences = {
        "terms": [
            "The terms of E f(W[k]) − f* in absolute value, with the bound at C = 1, and measured ÷ bound.",
            "B1 + B2 is set against discretization and drift, B3 against mixing, B4 + B5 against gibbs, "
            "and their sum against total; this pairing is an unconfirmed reading of the theorem.",
            "Open markers are negative values. An arrow hangs from the most that a term can be where its "
            "interval holds 0.",
        ],
        "distances": [
            "The Wasserstein distances between the processes, with the bound at C = 1, and measured ÷ bound.",
            "B1 + B2 is set against X1-X2 and X1-X3, and B3 against X3-pi, on an unconfirmed reading of the "
            "theorem, which states no bound on X2-pi.",
        ],
        "gibbs": [
            "The Gibbs term E f(Ŵ) − f* against the theorem's B4 + B5 and against our maximum-entropy bound.",
            "Neither has a free constant, so a ratio above 1 is a violation.",
        ],
    }[what]
    if what == "distances" and any("bracket" in texts(sweep.rows, "kind") for sweep in sweeps):
        sentences.append("In d > 1 a distance lies within its band, and its marker is the band's upper end.")
    if "grid" in methods:
        sentences.append("Lines with small markers are exact laws from the grid.")
    if "monte-carlo" in methods:
        sentences.append("Large markers are simulated, with 95% intervals as bars.")
    sentences.append("A bound is drawn only where its assumptions hold.")
    if any(map(linear_in_d, sweeps)):
        built = (
            "the bracket's ends are fixed powers of d" if what == "distances" else "every term is linear in d"
        )
        sentences.append(f"The coordinates are identical and independent, so {built} by construction.")
    if len(sweeps) > MOST_PANELS:
        sentences.append(
            f"The first {MOST_PANELS} of {len(sweeps)} sweeps are drawn; --panel chooses others."
        )
    return " ".join(sentences)
