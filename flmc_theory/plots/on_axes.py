"""One sweep on Matplotlib axes of your own, for notebooks. By default, a study's first sweep."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from flmc_theory import checks
from flmc_theory.estimate import DISTANCES, TERMS
from flmc_theory.plots import canvas, style
from flmc_theory.plots.panels import ALL_TERMS, Key, chosen_sweeps, draw_ratios, draw_sizes
from flmc_theory.theory.series import QUANTITIES


def plot_terms(
    results: Any, sweep: str | None = None, ax: Axes | None = None, *, bound: bool = True, legend: bool = True
) -> Axes:
    """The terms in absolute value, with the bound at C = 1. `results` is a study or its results table."""
    draw = partial(draw_sizes, quantities=ALL_TERMS, bound=bound)
    return _plot(draw, results, sweep, ax, "absolute value", legend)


def plot_distances(
    results: Any, sweep: str | None = None, ax: Axes | None = None, *, bound: bool = True, legend: bool = True
) -> Axes:
    """The four distances, with the bound at C = 1."""
    return _plot(
        partial(draw_sizes, quantities=DISTANCES, bound=bound), results, sweep, ax, "distance", legend
    )


def plot_gibbs(
    results: Any, sweep: str | None = None, ax: Axes | None = None, *, legend: bool = True
) -> Axes:
    """The Gibbs term against B4 + B5 and the maximum-entropy bound."""
    return _plot(partial(draw_sizes, quantities=("gibbs",)), results, sweep, ax, "Gibbs term", legend)


def plot_ratios(
    results: Any,
    sweep: str | None = None,
    ax: Axes | None = None,
    *,
    quantities: Sequence[str] = TERMS,
    legend: bool = True,
) -> Axes:
    """Measured ÷ bound at C = 1."""
    names = [checks.choice("quantity", name, QUANTITIES) for name in np.atleast_1d(quantities).tolist()]
    return _plot(partial(draw_ratios, quantities=names), results, sweep, ax, "measured ÷ bound", legend)


def _plot(
    draw: Callable[..., None], results: Any, sweep: str | None, ax: Axes | None, label: str, legend: bool
) -> Axes:
    table = chosen_sweeps(results, sweep)[0]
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
