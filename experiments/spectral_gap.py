"""Finding 6: λ*, read as β times X3's spectral gap, is not constant in β."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling, tables

BASE = ft.Setting(ft.potentials.holder_well(), alpha=1.8, x0=2.0)


def compute(quick: bool) -> pd.DataFrame:
    rows = []
    for alpha in (1.8, 2.0) if quick else (1.5, 1.8, 2.0):
        for beta in (2, 4) if quick else (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32):
            gap = ft.spectral_gap(BASE.potential, alpha, beta)
            rows.append({"quantity": "gap", "alpha": alpha, "beta": beta} | tables.ends(gap))
    # The gap should be the rate at which X3's own law approaches π.
    for beta in (2,) if quick else (1, 2, 4, 8):
        setting = replace(BASE, beta=beta)
        for time in (10, 20) if quick else (2, 10, 20, 30, 40):
            distance = ft.wasserstein(ft.exact_law(setting, "X3", time), ft.exact_law(setting, "pi"), q=1)
            rows.append(
                {"quantity": "X3-pi", "alpha": BASE.alpha, "beta": beta, "t": time} | tables.ends(distance)
            )
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Figure:
    figure, (left, right) = ft.plots.subplots(1, 2, height=2.4)
    gaps = table[table.quantity == "gap"]
    for alpha, rows in gaps.groupby("alpha"):
        left.loglog(rows.beta, rows.beta * rows.value, **styling.of_alpha(alpha))
    left.set(xlabel=ft.plots.SYMBOLS["beta"], ylabel=r"$\lambda_* = \beta \times$ gap")
    styling.plain_ticks(left.xaxis, (1, 2, 4, 8, 16, 32))
    left.legend(loc="lower left")
    for beta, rows in table[table.quantity == "X3-pi"].groupby("beta"):
        gap = gaps[(gaps.alpha == BASE.alpha) & (gaps.beta == beta)].value.item()
        last = rows.iloc[-1]
        right.semilogy(rows.t, last.value * np.exp(gap * (last.t - rows.t)), **styling.PREDICTED)
        right.plot(rows.t, rows.value, **styling.of("X3-pi", linestyle="none", markersize=3.5, label=None))
        right.annotate(
            rf"$\beta = {beta:g}$", (last.t, last.value), (5, 0), textcoords="offset points", va="center"
        )
    right.plot([], [], **styling.PREDICTED, label=r"$\propto \exp(-\lambda_* t / \beta)$")
    right.set(xlabel=ft.plots.SYMBOLS["time"], ylabel=r"$W_1(X_3, \pi)$", xlim=(0, 47))
    right.legend(loc="lower left")
    styling.title_panels(
        (left, right), "The measured $\\lambda_*$", r"It is $X_3$'s rate ($\alpha = 1.8$, $x_0 = 2$)"
    )
    return figure
