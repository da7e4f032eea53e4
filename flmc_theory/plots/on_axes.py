"""One sweep on Matplotlib axes of your own, for notebooks. By default, a study's first sweep."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from flmc_theory import checks
from flmc_theory.judging.series import SweepTable
from flmc_theory.plots import canvas, style
from flmc_theory.plots.panels import Key, draw_ratios, draw_sizes
from flmc_theory.plots.selection import chosen_sweeps
from flmc_theory.quantities.catalog import FIGURES, QUANTITIES, shown_in


def plot_sizes(
    results: Any,
    sweep: str | None = None,
    ax: Axes | None = None,
    *,
    what: str = "terms",
    bound: bool = True,
    legend: bool = True,
) -> Axes:
    """One figure's quantities in absolute value, with their bounds at C = 1."""
    table, what = chosen_sweeps(results, sweep)[0], checks.choice("what", what, FIGURES)
    draw = partial(draw_sizes, quantities=shown_in(what, table.quantities), bound=bound)
    return _plot(draw, table, ax, FIGURES[what].axis_label, legend)


def plot_ratios(
    results: Any,
    sweep: str | None = None,
    ax: Axes | None = None,
    *,
    quantities: Sequence[str] | None = None,
    legend: bool = True,
) -> Axes:
    """Measured ÷ bound at C = 1, by default for the terms."""
    table = chosen_sweeps(results, sweep)[0]
    typed = shown_in("terms", table.quantities) if quantities is None else np.atleast_1d(quantities).tolist()
    names = {checks.choice("quantity", name, [*QUANTITIES, *table.quantities]) for name in typed}
    draw = partial(draw_ratios, quantities=[name for name in table.quantities if name in names])
    return _plot(draw, table, ax, "measured ÷ bound", legend)


def _plot(draw: Callable[..., None], table: SweepTable, ax: Axes | None, label: str, legend: bool) -> Axes:
    with style.theme():
        ax, key = canvas.axes_or_new(ax), Key()
        draw(ax, table, key=key)
        ax.set_title(table.title, loc="left", parse_math=False)
        ax.set_ylabel(label)
        entries = {name: handle for group in key.groups() for name, handle in group.items()}
        if legend and entries:
            place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "borderaxespad": 0.2}
            ax.legend(list(entries.values()), list(entries), labelspacing=0.1, handletextpad=0.5, **place)
    return ax
