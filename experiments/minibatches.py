"""Stochastic gradients: the gradient noise and the extra error, against the batch size."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import posterior, styling


def mean_of(values: np.ndarray) -> dict[str, float]:
    """A plain interval serves here: the large jumps are shared, and cancel in each difference."""
    margin = 1.96 * values.std(ddof=1) / np.sqrt(len(values))
    return {"value": values.mean(), "lower": values.mean() - margin, "upper": values.mean() + margin}


def compute(quick: bool) -> pd.DataFrame:
    # `ft.decompose` reports both quantities too, but would spend its time on X3, which neither needs.
    full, paths = posterior.setting(), 1000 if quick else 40_000
    f, one_step = full.potential.f, replace(full, steps=1)
    end = ft.simulate(full, "X2", paths)
    stepped = ft.simulate(one_step, "X2", seed=1, start=end)
    rows = []
    for size in (1, 10) if quick else (1, 2, 5, 10, 20, 50, 80):
        extra = f(ft.simulate(replace(full, batch_size=size), "X2", paths).points) - f(end.points)
        gap = ft.simulate(replace(one_step, batch_size=size), "X2", seed=1, start=end).points - stepped.points
        noise = (gap**2).sum(axis=1) / (full.c * full.eta) ** 2
        place = {"batch_size": size, "1/B-1/n": 1 / size - 1 / posterior.ROWS}
        rows += [
            place | {"quantity": "minibatch"} | mean_of(extra),
            place | {"quantity": "gradient-noise"} | mean_of(noise),
        ]
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Figure:
    figure, (sizes, ratios) = ft.plots.subplots(1, 2, height=2.4)
    batch = np.geomspace(1, 0.88 * posterior.ROWS, 200)
    for shift, name in ((0.97, "gradient-noise"), (1.03, "minibatch")):
        rows = table[table.quantity == name]
        constant = (rows.value / rows["1/B-1/n"]).median()
        look = styling.of(name, linestyle="none", markersize=4.5, markeredgewidth=0)
        sizes.loglog(batch, constant * (1 / batch - 1 / posterior.ROWS), **styling.PREDICTED)
        styling.bars(sizes, rows, "batch_size", **look)
        scaled = rows[["value", "lower", "upper"]].div(constant * rows["1/B-1/n"], axis=0)
        styling.bars(ratios, scaled.assign(x=shift * rows.batch_size), "x", **look)
    sizes.plot([], [], **styling.PREDICTED, label=r"$\propto 1/B - 1/n$")
    sizes.set(xlabel=ft.plots.SYMBOLS["batch_size"], ylabel="mean")
    sizes.legend(loc="lower left", reverse=True)
    ratios.axhline(1, **styling.PREDICTED)
    ratios.set(xscale="log", xlabel=ft.plots.SYMBOLS["batch_size"], ylabel="measured ÷ dashed curve")
    for ax in (sizes, ratios):
        styling.plain_ticks(ax.xaxis, table.batch_size.unique())
    styling.title_panels(
        (sizes, ratios), f"Batches from $n = {posterior.ROWS}$ rows", "Both follow $1/B - 1/n$"
    )
    return figure
