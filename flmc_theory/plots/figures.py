"""A study's figures at printed size: a row per sweep, with measured ÷ bound beside the measurements."""

import math
import re
from collections.abc import Callable
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from flmc_theory import checks
from flmc_theory.checks import InputError
from flmc_theory.plots import canvas, style
from flmc_theory.plots.annotations import heading
from flmc_theory.plots.panels import Key, draw_ratios, draw_sizes
from flmc_theory.plots.selection import MOST_PANELS, Panels, bounds_along, chosen_sweeps, sweeps_in
from flmc_theory.quantities.catalog import FIGURES, shown_in

WIDTHS, FONT_SIZES = (2.0, 20.0), (4.0, 24.0)
# The layout, in font sizes. It is fixed because Matplotlib's layout engines triple the time to draw.
LEFT, RIGHT, BELOW, LINE = 4.7, 1.0, 3.3, 1.35
NARROWEST_PAIR = 46  # below this width, measured ÷ bound goes under its panel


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


def study_figure(
    results: Any,
    what: str,
    *,
    width: float | None = None,
    font_size: float | None = None,
    panels: Panels = None,
) -> Figure:
    """One of a study's figures, by name. `results` is a study or its results table; `width` is in inches."""
    what, sweeps = checks.choice("what", what, FIGURES), chosen_sweeps(results, panels)
    inches, em = page(width, font_size)
    sweeps = ((sweeps_in(what, sweeps) or sweeps[:1]) if FIGURES[what].moved_by else sweeps)[:MOST_PANELS]
    drawers: dict[str, Callable[..., None]] = {FIGURES[what].axis_label: draw_sizes}
    if any(bounds_along(sweep.series(name)) for sweep in sweeps for name in shown_in(what, sweep.quantities)):
        drawers["measured ÷ bound"] = draw_ratios
    across = 72 * inches / em
    columns = len(drawers) if across >= NARROWEST_PAIR else 1
    rows = len(drawers) // columns
    wide = across / columns - LEFT - RIGHT
    tall = max(9.5, wide * (0.4 if len(sweeps) > 3 else 0.55) / (1 if len(drawers) == 2 else 2))
    titles = [
        canvas.wrapped(f"({letter}) " * (len(sweeps) > 1) + heading(sweep), em * (across - 2), em, 3)
        for letter, sweep in zip(ascii_lowercase, sweeps, strict=False)
    ]
    # Laid out downward from the top of the first row; the legend's height is known only at the end.
    body = sum(LINE * len(title) + 0.5 + (tall + BELOW) * rows for title in titles)
    with style.theme(em):
        figure, key = style.PaperFigure(figsize=(inches, body * em / 72)), Key()
        figure.set_layout_engine("none")
        boxes, top = [], body
        for sweep, title in zip(sweeps, titles, strict=True):
            top -= LINE * len(title) + 0.5
            for place, (name, draw) in enumerate(drawers.items()):
                row, column = divmod(place, columns)
                box = np.array([LEFT + column * across / 2, top - tall - row * (tall + BELOW), wide, tall])
                ax = figure.add_axes(tuple(box / [across, body, across, body]))
                draw(ax, sweep, shown_in(what, sweep.quantities), key)
                ax.set_ylabel(name)
                ax.yaxis.set_label_coords(-(LEFT - 1.4) / wide, 0.5)
                ax.xaxis.set_label_coords(0.5, -1.75 / tall)
                if place == 0:
                    x = -(LEFT - 0.4) / wide
                    ax.set_title("\n".join(title), loc="left", x=x, y=1, linespacing=1.1, parse_math=False)
                boxes.append((ax, box))
            top -= (tall + BELOW) * rows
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
