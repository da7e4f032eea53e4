"""Finding 1: at a fixed time the bound grows as η shrinks, while the step error falls like η."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling, tables

BASE = ft.Setting(ft.potentials.holder_well(), alpha=1.8, beta=2.0)
Q, TIME = 1.4, 2.0


def compute(quick: bool) -> pd.DataFrame:
    rows = []
    for steps in (20, 40, 80) if quick else (10, 20, 40, 80, 200, 600, 2000, 6000, 20000):
        result = ft.decompose(replace(BASE, eta=TIME / steps, steps=steps), Q, method="grid")
        place = {"series": "fixed time", "eta": TIME / steps, "t": TIME, "B1": result.bound.B1}
        found = result.terms | result.distances
        rows += [
            place | {"quantity": name} | tables.ends(found[name]) for name in ("discretization", "X1-X2")
        ]
    for eta in (0.3, 0.03, 0.003):
        for steps in np.unique(np.geomspace(1, 60 / eta, 4 if quick else 30).round().astype(int)):
            bound = ft.bound(replace(BASE, eta=eta, steps=steps), Q)
            rows.append({"series": "fixed eta", "eta": eta, "t": eta * steps, "B1": bound.B1, "B3": bound.B3})
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Figure:
    figure, (left, right) = ft.plots.subplots(1, 2, height=2.4)
    bound = {"color": ft.plots.COLORS["discretization"], "linewidth": 1.7, "alpha": 0.6}
    for name, look in (("discretization", {}), ("X1-X2", {"marker": "x", "linestyle": ":"})):
        rows = table[table.quantity == name]
        left.loglog(rows.eta, rows.value, **styling.of(name, **look))
    left.plot(rows.eta, rows.B1, dashes=(4, 1.2), label=r"$B_1 = t^{1 + 1/q} / \eta$", **bound)
    left.set(xlabel=ft.plots.SYMBOLS["eta"], ylabel="error, and bound at $C = 1$")
    left.legend(loc="center left", reverse=True)

    for eta, rows in table[table.series == "fixed eta"].groupby("eta"):
        right.loglog(rows.t, rows.B1, dashes=(4, 1.2), **bound)
        right.annotate(rf" $B_1$, $\eta = {eta:g}$", (rows.t.iloc[-1], rows.B1.iloc[-1]), va="center")
    rows = table[table.series == "fixed eta"].sort_values("t")
    right.plot(rows.t, rows.B3, dashes=(3, 1, 1, 1), **bound | {"color": ft.plots.COLORS["mixing"]})
    right.annotate(r" $B_3$, any $\eta$", (rows.t.iloc[-1], rows.B3.iloc[-1]), va="center")
    right.set(xlabel=r"time $t = k\eta$", ylabel="bound at $C = 1$", xlim=(None, 2000))
    styling.title_panels((left, right), "At $t = 2$", "$B_1$ and $B_3$ are never both small")
    return figure
