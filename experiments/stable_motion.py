"""The authors' second picture: stable Lévy motion. Their seed and step are unknown, so the draw is ours."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling

ALPHAS, STEPS = (1.2, 1.6, 2.0), 3000
STEP = 0.05  # puts the paths on the scale of the authors' axis, about −50 to 100


def compute(quick: bool) -> pd.DataFrame:
    table = pd.DataFrame({"step": np.arange(STEPS + 1)})
    for seed, alpha in enumerate(ALPHAS):
        increments = STEP ** (1 / alpha) * ft.stable.rvs(alpha, STEPS, seed=seed)
        table[f"alpha={alpha}"] = np.r_[0, increments.cumsum()].round(2)
    return table


def draw(table: pd.DataFrame) -> Figure:
    figure, ax = ft.plots.subplots(width=ft.plots.COLUMN_WIDTH)
    for alpha in ALPHAS:
        ax.plot(table.step, table[f"alpha={alpha}"], **styling.of_alpha(alpha, marker=None, linewidth=0.7))
    ax.set(xlim=(0, STEPS), xlabel=f"steps of length {STEP}", ylabel=r"$L^\alpha(t)$")
    ax.set_ylim(min(-50, ax.get_ylim()[0]), max(100, ax.get_ylim()[1]))
    for line in ax.legend(loc="upper left").get_lines():
        line.set_linewidth(1.5)
    return figure
