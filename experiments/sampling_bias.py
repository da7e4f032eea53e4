"""Finding 3: for α < 2 FLA does not sample π, however small its step."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling, tables

BASE = ft.Setting(ft.potentials.holder_well(), alpha=1.8, beta=2.0)
Q, TIME = 1.4, 100.0  # long enough for X3 to have reached π


def compute(quick: bool) -> pd.DataFrame:
    pi, x = ft.exact_law(BASE, "pi"), np.linspace(-10, 10, 2001)
    rows = []
    for alpha in (1.8, 2.0) if quick else (1.5, 1.8, 1.95, 2.0):
        for eta in (0.1,) if quick else (0.25, 0.1, 0.025, 0.01, 0.0025):
            setting = replace(BASE, alpha=alpha, eta=eta, steps=round(TIME / eta))
            fla = ft.exact_law(setting, "X2")
            kolmogorov = np.abs(fla.cdf(x) - pi.cdf(x)).max().round(6)
            rows.append(
                {"alpha": alpha, "eta": eta, "kolmogorov": kolmogorov}
                | tables.ends(ft.wasserstein(fla, pi, Q))
            )
    x = np.linspace(-4, 4, 201)
    cold = replace(BASE, beta=8.0)
    limit, pi = ft.exact_law(cold, "X1", "inf"), ft.exact_law(cold, "pi")
    return pd.concat(
        [pd.DataFrame(rows), pd.DataFrame({"x": x, "X1": limit.pdf(x).round(5), "pi": pi.pdf(x).round(5)})]
    )


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = ft.plots.subplots(1, 3, height=2.3)
    for alpha, rows in table.groupby("alpha"):
        axes[0].loglog(rows.eta, rows.value, **styling.of_alpha(alpha))
        axes[1].loglog(rows.eta, rows.kolmogorov, **styling.of_alpha(alpha))
    axes[0].set(xlabel=ft.plots.SYMBOLS["eta"], ylabel=ft.plots.SYMBOLS["X2-pi"])
    axes[1].set(xlabel=ft.plots.SYMBOLS["eta"], ylabel="largest gap in distribution function")
    axes[1].legend(loc="lower right", labelspacing=0.2)
    rows = table.dropna(subset="x")
    for process in ("X1", "pi"):
        axes[2].plot(rows.x, rows[process], **styling.of_process(process))
    axes[2].set(xlabel="$x$", ylabel="density", ylim=(0, None))
    axes[2].legend()
    styling.title_panels(
        axes,
        r"Wasserstein, $\beta = 2$",
        r"Kolmogorov, $\beta = 2$",
        r"Stationary, $\alpha = 1.8$, $\beta = 8$",
    )
    return figure
