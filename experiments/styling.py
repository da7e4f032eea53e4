"""What the figures share beyond `ft.plots`: a look for each α, and lettered panels."""

from collections.abc import Iterable
from string import ascii_lowercase
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes

import flmc_theory as ft

# For a prediction, as against a measurement.
PREDICTED: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "dashes": (4, 2), "zorder": 1}
LINESTYLES = {1.2: "-.", 1.5: "-.", 1.6: "--", 1.8: "--", 1.95: "-", 2.0: "-"}
_MARKERS = {1.2: "v", 1.3: "v", 1.5: "^", 1.6: "^", 1.8: "s", 1.95: "D", 2.0: "o"}
_SHADES = {1.2: 0.78, 1.3: 0.78, 1.5: 0.64, 1.6: 0.55, 1.8: 0.45, 1.95: 0.27, 2.0: 0.0}


def of_alpha(alpha: float, **changes: Any) -> dict[str, Any]:
    """Lighter as the tails get heavier, so that the order survives grey print."""
    look = {"color": colormaps["inferno"](_SHADES[alpha]), "marker": _MARKERS[alpha], "markersize": 3}
    return look | {"label": rf"$\alpha = {alpha:g}$"} | changes


def of(name: str, **changes: Any) -> dict[str, Any]:
    """The look of a term or a distance."""
    look = {"color": ft.plots.COLORS[name], "marker": ft.plots.MARKERS[name], "markersize": 3}
    return look | {"label": ft.plots.SYMBOLS[name]} | changes


def of_process(name: str, **changes: Any) -> dict[str, Any]:
    return of(name, marker=None, linestyle=ft.plots.LINESTYLES[name]) | changes


def bars(ax: Axes, rows: Any, x: str, **look: Any) -> None:
    """Simulated values with their intervals."""
    errors = [rows["value"] - rows["lower"], rows["upper"] - rows["value"]]
    ax.errorbar(rows[x], rows["value"], errors, elinewidth=0.7, **look)


def title_panels(axes: Iterable[Axes], *titles: str) -> None:
    for ax, letter, title in zip(axes, ascii_lowercase, titles, strict=False):
        ax.set_title(f"({letter}) {title}", loc="left")


def plain_ticks(axis: Any, ticks: Iterable[float]) -> None:
    """Numbers as they are typed, on a logarithmic axis too short for powers of ten."""
    ticks = list(ticks)
    axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    axis.set_ticks([], minor=True)
