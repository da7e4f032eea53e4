"""Finding 5: where B4 + B5 falls below the Gibbs term, on a potential whose Gibbs term is known exactly."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling

# α, γ and the scale of `power`, with a point (β, d) to mark.
CASES = {(1.8, 0.2, 1.0): (0.1, 10), (1.2, 0.1, 30.0): (1.0, 100)}


def measure(alpha: float, gamma: float, scale: float, beta: float, dim: int) -> dict[str, float]:
    setting = ft.Setting(ft.potentials.power(dim, gamma, scale), alpha, beta)
    bound = ft.bound(setting, lambda_star=1.0)  # B4 and B5 do not involve λ*, so it need not be measured
    place = {"alpha": alpha, "beta": beta, "dim": dim}
    return place | {
        "gibbs": dim / ((1 + gamma) * beta),
        "B4+B5": bound.B4 + bound.B5,
        "max_entropy": bound.gibbs_bound,
    }


def compute(quick: bool) -> pd.DataFrame:
    dims = (1, 10, 100) if quick else np.unique(np.logspace(0, 3, 31).round().astype(int))
    betas = np.logspace(-3, 1, 5 if quick else 25)
    return pd.DataFrame(measure(*case, beta, dim) for case in CASES for dim in dims for beta in betas)


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = ft.plots.subplots(1, 3, height=2.8)
    table = table.assign(ratio=table["B4+B5"] / table.gibbs)
    levels = [0, 0.5, 1, 2, 4]
    colors = ["#B8480A", "#E8894A", "#F6C9A5", "#EAF2F8", "#CFE2F0", "#B0D0E8"]
    for ax, ((alpha, _, _), point) in zip(axes, CASES.items(), strict=False):
        ratios = table[table.alpha == alpha].pivot(index="dim", columns="beta", values="ratio")
        mesh = ratios.columns, ratios.index, ratios
        filled = ax.contourf(*mesh, levels, colors=colors, extend="both")
        ax.contour(*mesh, [1], colors="black", linewidths=0.9)
        ax.plot(*point, "*", color="white", markeredgecolor="black", markeredgewidth=0.5, markersize=7)
        ax.set(xscale="log", yscale="log", xlabel=ft.plots.SYMBOLS["beta"], ylabel=ft.plots.SYMBOLS["dim"])
    figure.colorbar(filled, ax=axes[:2], location="bottom", format="%g", aspect=45, pad=0.03).set_label(
        "$(B_4 + B_5)$ ÷ gibbs, which a bound keeps above 1"
    )
    rows = table[(table.alpha == 1.8) & (table.dim == 10)]
    bound = {"linewidth": 1.7, "alpha": 0.8}
    axes[2].semilogx(
        rows.beta, rows.ratio, color=ft.plots.COLORS["gibbs"], dashes=(2, 1), label="$B_4 + B_5$", **bound
    )
    entropy = {"color": ft.plots.PALETTE[4], "dashes": (3, 1, 1, 1, 1, 1), "label": "maximum entropy"}
    axes[2].plot(rows.beta, rows.max_entropy / rows.gibbs, **entropy, **bound)
    axes[2].axhline(1, color="black", linewidth=0.9)
    axes[2].set(xlabel=ft.plots.SYMBOLS["beta"], ylabel="bound ÷ gibbs", ylim=(None, 4.5))
    axes[2].legend(loc="upper left", borderaxespad=0.1)
    titles = [rf"$\alpha = {alpha}$, $\gamma = {gamma}$, $s = {scale:g}$" for alpha, gamma, scale in CASES]
    styling.title_panels(axes, *titles, "Across (a) at $d = 10$")
    return figure
