"""The authors' conclusion on trial: do η and k matter more below α = 2, and does FLA need smaller steps?"""

from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling, tables

BASE = ft.Setting(ft.potentials.holder_well(), beta=2.0, eta=0.05, steps=40)
Q = 1.275  # inside q's window at every α here


def measure(series: str, setting: ft.Setting) -> list[dict]:
    result = ft.decompose(setting, Q, method="grid")
    found = result.terms | result.distances
    place = {
        "series": series,
        "alpha": setting.alpha,
        "c": setting.c,
        "eta": setting.eta,
        "steps": setting.steps,
    }
    return [
        place | {"quantity": name} | tables.ends(found[name]) for name in ("discretization", "X1-X2", "total")
    ]


def compute(quick: bool) -> pd.DataFrame:
    rows = []
    for alpha in (1.5, 2.0) if quick else (1.3, 1.5, 1.8, 2.0):
        for steps in (40,) if quick else (10, 40, 200, 2000):
            rows += measure("t = 2", replace(BASE, alpha=alpha, eta=2 / steps, steps=steps))
        for steps in (40,) if quick else (10, 40, 200, 1000, 4000):
            rows += measure("eta = 0.05", replace(BASE, alpha=alpha, steps=steps))
    for alpha in (1.5, 2.0) if quick else (1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2.0):
        setting = replace(BASE, alpha=alpha)
        rows += measure("same eta", setting)
        # c grows as α falls, so one η is a longer gradient step, over a longer stretch of the gradient flow.
        rows += measure("same c eta", replace(setting, eta=BASE.eta / setting.c))
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = ft.plots.subplots(2, 2, height=4.2)
    order, constant, length, total = axes.flat
    panels = (
        (order, "t = 2", "eta", "discretization"),
        (length, "eta = 0.05", "steps", "discretization"),
        (total, "t = 2", "eta", "total"),
    )
    for ax, series, x, quantity in panels:
        for alpha, rows in table[(table.series == series) & (table.quantity == quantity)].groupby("alpha"):
            ax.loglog(rows[x], rows.value, **styling.of_alpha(alpha))
        ax.set(xlabel=ft.plots.SYMBOLS[x], ylabel=quantity)
    order.plot([0.004, 0.1], [1e-4, 2.5e-3], **styling.PREDICTED)
    order.text(0.025, 3.5e-4, r"$\propto \eta$", color="0.35")
    order.legend()
    length.set(yscale="linear", ylim=(0, None))
    styling.plain_ticks(total.yaxis, (0.3, 1, 3))

    for quantity, marker in (("discretization", "o"), ("X1-X2", "x")):
        for series, held, linestyle in (("same eta", r"\eta", "-"), ("same c eta", r"c\eta", ":")):
            rows = table[(table.series == series) & (table.quantity == quantity)]
            label = f"{ft.plots.SYMBOLS[quantity]}, same ${held}$"
            look = styling.of(quantity, label=label, marker=marker, linestyle=linestyle)
            constant.plot(rows.alpha, rows.value / rows.value.iloc[-1], **look)
    constant.set(xlabel=ft.plots.SYMBOLS["alpha"], ylabel=r"error ÷ its value at $\alpha = 2$")
    constant.legend()
    styling.title_panels(
        axes.flat,
        r"The order in $\eta$ is 1 at every $\alpha$ ($t = 2$)",
        r"The constant grows as $\alpha$ falls ($k = 40$)",
        r"Step error grows far more slowly than $k$ ($\eta = 0.05$)",
        "Smaller steps barely move the total ($t = 2$)",
    )
    return figure
