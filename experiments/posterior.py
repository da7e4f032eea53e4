"""FLA as a sampler: its marginals against those of a robust regression posterior."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling, tables

ROWS, Q = 100, 1.4


def data() -> pd.DataFrame:
    """y = 1 + 2 u − v + noise, with one row in ten a gross outlier."""
    rng = np.random.default_rng(0)
    u, v, noise = rng.standard_normal((3, ROWS))
    outliers = np.where(np.arange(ROWS) % 10 == 0, rng.normal(15, 5, ROWS), 0)
    return pd.DataFrame({"u": u, "v": v, "y": 1 + 2 * u - v + 0.5 * noise + outliers})


def setting() -> ft.Setting:
    """f is a mean over the rows, so β = n makes π the posterior under a Cauchy likelihood."""
    rows = data()
    potential = ft.potentials.robust_regression(rows[["u", "v"]], rows["y"], prior=0.05)
    return ft.Setting(potential, alpha=1.8, beta=ROWS, eta=0.05, steps=200)


def compute(quick: bool) -> pd.DataFrame:
    base, paths = setting(), 500 if quick else 40_000
    pi = ft.simulate(base, "pi", paths)
    laws, distances = {"pi": pi}, []
    for alpha in (1.8,) if quick else (1.5, 1.8, 1.95, 2.0):
        fla = laws[str(alpha)] = ft.simulate(replace(base, alpha=alpha), "X2", paths, importance=True)
        distances.append({"law": str(alpha)} | tables.ends(ft.wasserstein(fla, pi, Q)))
    parts = [pd.DataFrame(distances)]
    for axis, name in enumerate(base.potential.labels):
        edges = pi.points[:, axis].mean() + pi.points[:, axis].std() * np.linspace(-4, 4, 42)
        for label, law in laws.items():
            shares = np.histogram(law.points[:, axis], edges, weights=law.weights)[0]
            curve = {"x": (edges[1:] + edges[:-1]) / 2, "density": (shares / np.diff(edges)).round(3)}
            parts.append(
                pd.DataFrame(
                    {"law": label, "coordinate": name, "outside": round(1 - shares.sum(), 4)} | curve
                )
            )
    return pd.concat(parts)


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = ft.plots.subplots(1, 4, height=2.2)
    for ax, (name, rows) in zip(axes, table.groupby("coordinate", sort=False), strict=False):
        for label, curve in rows.groupby("law"):
            if label == "pi":
                ax.fill_between(curve.x, curve.density, color="0.85", linewidth=0, label=r"$\pi$")
            elif label != "1.95":
                look = styling.of_alpha(float(label), marker=None, linestyle=styling.LINESTYLES[float(label)])
                ax.plot(curve.x, curve.density, **look | {"label": f"FLA, {look['label']}"})
        ax.set(xlabel=name if name == "intercept" else f"slope on ${name}$", ylim=(0, None))
    axes[0].set_ylabel("density")
    for row in table.dropna(subset="value").itertuples():
        look = styling.of_alpha(float(row.law), marker="_", markersize=5, label=None)
        axes[3].semilogy([float(row.law)] * 2, [row.lower, row.upper], **look)
    axes[3].set(xlabel=ft.plots.SYMBOLS["alpha"], ylabel=f"bracket on {ft.plots.SYMBOLS['X2-pi']}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
