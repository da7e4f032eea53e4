"""Finding 2: for α < 2 the error grows without limit in k, like t^((2−α)/(1−γ))."""

from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure
from scipy.special import beta as beta_function

import flmc_theory as ft
from experiments import styling, tables

GAMMA = 0.2
BASE = ft.Setting(ft.potentials.holder_well(gamma=GAMMA), alpha=1.8, beta=2.0, eta=0.1)


def one_jump_mean(setting: ft.Setting) -> float:
    """E f over the paths that made one large jump and are still sliding back from it."""
    alpha, power = setting.alpha, (2 - setting.alpha) / (1 - GAMMA)
    jumps = 2 * alpha * ft.stable.tail_constant(alpha) / setting.beta
    sliding = beta_function(2 / (1 - GAMMA), 1 - power) * ((1 - GAMMA) * setting.c) ** (power - 1)
    return jumps * sliding / (1 - GAMMA**2) * setting.time**power / power


def compute(quick: bool) -> pd.DataFrame:
    rows = []
    for alpha in (1.8,) if quick else (1.5, 1.8, 1.95, 2.0):
        for steps in (10, 1000) if quick else (1, 10, 100, 1000, 10_000, 100_000):
            setting = replace(BASE, alpha=alpha, steps=steps)
            place = {
                "alpha": alpha,
                "steps": steps,
                "predicted": one_jump_mean(setting) if alpha < 2 else None,
            }
            terms = ft.decompose(setting, 1.4, method="grid").terms
            rows += [place | {"quantity": name} | tables.ends(term) for name, term in terms.items()]
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Figure:
    figure, (left, right) = ft.plots.subplots(1, 2, height=2.4)
    band = {"color": "0.82", "linewidth": 4.5, "zorder": 1}  # the measured curves would hide a line
    for alpha, rows in table[table.quantity == "total"].groupby("alpha"):
        left.loglog(rows.steps, rows.value, **styling.of_alpha(alpha))
        late = rows[rows.steps >= 100]
        left.plot(late.steps, late.predicted, **band)
    left.plot([], [], **band, label=r"$K t^{(2 - \alpha)/(1 - \gamma)}$")
    left.set(xlabel=ft.plots.SYMBOLS["steps"], ylabel=r"total, $\mathrm{E} f(W_k) - f^*$")
    left.legend()
    for name in ("total", "drift", "gibbs", "discretization"):
        rows = table[(table.alpha == 1.8) & (table.quantity == name)]
        right.loglog(rows.steps, rows.value, **styling.of(name))
    right.set(xlabel=ft.plots.SYMBOLS["steps"], ylabel="term")
    right.legend(loc="lower right", ncols=2)
    styling.title_panels(
        (left, right), r"The error at $\eta = 0.1$", r"At $\alpha = 1.8$ the growth is all in drift"
    )
    return figure
