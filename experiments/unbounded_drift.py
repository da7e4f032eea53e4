"""Finding 4: X3's drift b is not uniformly close to −c∇f. It grows like 1/π."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling

POTENTIAL, BETA = ft.potentials.holder_well(), 2.0


def compute(quick: bool) -> pd.DataFrame:
    x = np.r_[np.arange(-50, 50, 10 if quick else 1) / 10, np.geomspace(5, 100, 40)]
    parts = []
    for alpha in (1.5, 1.8, 1.95):
        setting = ft.Setting(POTENTIAL, alpha, BETA)
        far = np.where(np.abs(x) >= 3, x, np.nan)
        outflow = ft.stable.tail_constant(alpha) * np.abs(far) ** -alpha / BETA
        # π(x) by way of π(0): so far out it is below what any quadrature resolves.
        rise = POTENTIAL.f(x[:, None]) - POTENTIAL.f(np.zeros((1, 1)))
        density = ft.exact_law(setting, "pi").pdf(0.0) * np.exp(-BETA * rise)
        columns = {
            "b": ft.fractional_drift(POTENTIAL, x[:, None], alpha, BETA)[:, 0],
            "gradient": POTENTIAL.grad(x[:, None])[:, 0],
            "predicted": -np.sign(x) * outflow / density,
        }
        parts.append(pd.DataFrame({"alpha": alpha, "c": setting.c, "x": x} | columns))
    return pd.concat(parts)


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = ft.plots.subplots(1, 3, height=2.3)
    near, size, ratio = axes
    for alpha, rows in table.groupby("alpha"):
        look = styling.of_alpha(alpha, marker=None, linestyle=styling.LINESTYLES[alpha])
        near.plot(rows.x, rows.b, **look)
        far = rows[rows.x >= 5]
        ratio.semilogx(far.x, far.b / far.predicted, **look)
        far = far[far.x <= 13]
        size.semilogy(far.x, np.abs(far.b + far.c * far.gradient), **look)
    near.plot(rows.x, -rows.gradient, ":", color="black", label=r"$-\nabla f$")
    near.set(xlim=(-5, 5), ylim=(-5, 5), xlabel="$x$", ylabel="$b(x)$")
    size.set(xlabel="$x$", ylabel=r"$|b(x) + c\nabla f(x)|$")
    size.legend()
    near.legend(handles=near.lines[-1:])
    ratio.axhline(1, **styling.PREDICTED)
    ratio.set(xlabel="$x$", ylabel=r"$-b(x)\,\beta\,\pi(x)\,x^\alpha / A$", ylim=(0.9, 1.3))
    styling.plain_ticks(ratio.xaxis, (5, 10, 20, 50, 100))
    styling.title_panels(axes, "Near the wells", "Far out", "Against the asymptote")
    return figure
