"""The authors' first picture: symmetric stable densities on a logarithmic axis."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling

ALPHAS = (1.2, 1.6, 2.0)


def compute(quick: bool) -> pd.DataFrame:
    x = np.linspace(-15, 15, 61 if quick else 301)
    return pd.concat(
        pd.DataFrame({"alpha": alpha, "x": x, "density": ft.stable.pdf(x, alpha)}) for alpha in ALPHAS
    )


def draw(table: pd.DataFrame) -> Figure:
    figure, ax = ft.plots.subplots(width=ft.plots.COLUMN_WIDTH)
    for alpha, rows in table.groupby("alpha"):
        ax.plot(
            rows.x, rows.density, **styling.of_alpha(alpha, marker=None, linestyle=styling.LINESTYLES[alpha])
        )
    ax.set(yscale="log", xlim=(-15, 15), ylim=(1e-3, 0.5), xlabel="$x$", ylabel="density")
    ax.legend()
    return figure
