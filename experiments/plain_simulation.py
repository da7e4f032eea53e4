"""Why plain simulation misleads: intervals that miss, a noise floor above the distance, and lost paths."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

import flmc_theory as ft
from experiments import styling, tables

SETTING = ft.Setting(ft.potentials.holder_well(), alpha=1.8, beta=2.0, eta=0.05, steps=40)
Q = 1.4


def share(count: int, trials: int) -> dict[str, float]:
    interval = stats.binomtest(int(count), trials).proportion_ci()
    return {"value": count / trials, "lower": interval.low, "upper": interval.high}


def plain_interval(paths: int, seed: int) -> tuple[float, float]:
    """The sample mean of f(W[k]) − f* with its t interval, which presumes a finite variance."""
    excess = SETTING.potential.f(ft.simulate(SETTING, "X2", paths, seed).points) - SETTING.potential.f_star
    return stats.t.interval(0.95, paths - 1, excess.mean(), stats.sem(excess))


def plain_distance(paths: int, seed: int, process: str) -> float:
    """W_q from a sample of FLA to an independent sample of `process`."""
    first, second = (
        ft.simulate(SETTING, "X2", paths, 2 * seed),
        ft.simulate(SETTING, process, paths, 2 * seed + 1),
    )
    return ft.wasserstein(first.points, second.points, Q).value


def euler_lost(step: float, paths: int) -> int:
    """How many of X3's paths Euler's scheme throws past |x| = 30. From there each step overshoots further."""
    nodes = np.linspace(-30, 30, 6001)
    drift = np.arcsinh(
        ft.fractional_drift(SETTING.potential, nodes[:, None], SETTING.alpha, SETTING.beta)[:, 0]
    )
    x = np.zeros(paths)
    for seed in range(round(SETTING.time / step)):
        noise = SETTING.noise_scale(step) * ft.stable.rvs(SETTING.alpha, len(x), seed=seed)
        x = x + step * np.sinh(np.interp(x, nodes, drift)) + noise
        x = x[np.abs(x) < 30]
    return paths - len(x)


def compute(quick: bool) -> pd.DataFrame:
    exact = ft.decompose(SETTING, Q, method="grid")
    total, rows = exact.terms["total"].value, []

    def add(panel: str, method: str, size: float, numbers: dict[str, float]) -> None:
        rows.append({"panel": panel, "method": method, "size": size} | numbers)

    seeds = range(5 if quick else 200)
    for paths in (500,) if quick else (500, 2000, 8000):
        ours = [ft.decompose(SETTING, Q, "monte-carlo", paths, seed).terms["total"] for seed in seeds]
        intervals = {
            "ours": [(one.lower, one.upper) for one in ours],
            "plain": [plain_interval(paths, seed) for seed in seeds],
        }
        for method, ends in intervals.items():
            add("coverage", method, paths, share(sum(low <= total <= high for low, high in ends), len(seeds)))
    for paths in (1000,) if quick else (1000, 3000, 10_000, 30_000, 100_000):
        for method, process in (("plain", "X1"), ("floor", "X2")):
            found = [plain_distance(paths, seed, process) for seed in seeds[:40]]
            add(
                "distance",
                method,
                paths,
                dict(zip(("lower", "value", "upper"), np.quantile(found, [0.25, 0.5, 0.75]), strict=True)),
            )
        add(
            "distance",
            "ours",
            paths,
            tables.ends(ft.decompose(SETTING, Q, "monte-carlo", paths).distances["X1-X2"]),
        )
        add("distance", "exact", paths, tables.ends(exact.distances["X1-X2"]))
    paths = 2000 if quick else 20_000
    for step in (0.05,) if quick else (0.05, 0.01, 0.005, 0.001):
        add("lost", "plain", step, share(euler_lost(step, paths), paths))
        law = ft.simulate(SETTING, "X3", paths, substeps=round(SETTING.eta / step))
        add("lost", "ours", step, share((~(np.abs(law.points) < 30)).sum(), paths))
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = ft.plots.subplots(1, 3, height=2.4)
    styles: dict[str, dict] = {
        "plain": {"color": ft.plots.PALETTE[4], "marker": "s", "label": "plain"},
        "floor": {"color": "0.85", "linewidth": 6, "zorder": 1, "label": "noise floor: FLA against FLA"},
        "ours": {"color": "black", "marker": "o", "label": "ours"},
        "exact": styling.PREDICTED | {"label": "exact"},
    }
    for ax, panel in zip(axes, ("coverage", "distance", "lost"), strict=True):
        for method, look in styles.items():
            rows = table[(table.panel == panel) & (table.method == method)]
            if method in ("plain", "ours"):
                styling.bars(ax, rows, "size", **look)
            elif len(rows):
                ax.plot(rows["size"], rows.value, **look)
        ax.set_xscale("log")
    axes[0].axhline(0.95, **styling.PREDICTED)
    axes[0].set(xlabel="paths", ylabel="95% intervals that hold the truth", ylim=(0.5, 1))
    styling.plain_ticks(axes[0].xaxis, table[table.panel == "coverage"]["size"].unique())
    axes[1].set(xlabel="paths", ylabel=ft.plots.SYMBOLS["X1-X2"], yscale="log")
    axes[2].set(xlabel="step", ylabel="paths lost by $t = 2$")
    axes[0].yaxis.set_major_formatter("{x:.0%}")
    axes[2].yaxis.set_major_formatter("{x:.1%}")
    figure.legend(*axes[1].get_legend_handles_labels(), loc="outside upper center", ncols=4, reverse=True)
    styling.title_panels(axes, "Intervals for the total", "A small distance", "Simulating $X_3$")
    return figure
