"""X1, X2 and X3 on one noise path, over the potential."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling

PROCESSES = ("X1", "X2", "X3")


def compute(quick: bool) -> pd.DataFrame:
    # A long step, or FLA could not be told from X1.
    setting = ft.Setting(ft.potentials.holder_well(), alpha=1.5, beta=4.0, eta=0.25, steps=120, x0=2.0)
    times = np.linspace(0, setting.time, 5 * setting.steps + 1)
    parts = []
    for process in PROCESSES:
        law = ft.simulate(setting, process, paths=1, seed=0, times=times, substeps=10)
        assert law.trajectory is not None
        parts.append(pd.DataFrame({"curve": process, "t": times, "x": law.trajectory[:, 0, 0]}))
    visited = pd.concat(parts).x
    x = np.linspace(visited.min() - 0.7, visited.max() + 0.7, 150)
    excess = setting.potential.f(x[:, None]) - setting.potential.f_star
    return pd.concat([*parts, pd.DataFrame({"curve": "potential", "x": x, "excess": excess})])


def draw(table: pd.DataFrame) -> Figure:
    curves = dict(list(table.groupby("curve")))
    potential, times = curves["potential"], curves["X1"].t
    figure, ((side, main), (unused, gaps)) = ft.plots.subplots(
        2, 2, height=3.5, width_ratios=(1, 6), height_ratios=(2.4, 1), sharex="col", sharey="row"
    )
    side.plot(potential.excess, potential.x, color="black")
    side.set(xlabel="$f(x) - f^*$", ylabel="$x$", ylim=(potential.x.min(), potential.x.max()), xlim=(0, None))
    side.tick_params(labelbottom=True)
    side.xaxis.label.set_in_layout(False)
    unused.set_axis_off()
    shade = -np.exp(-potential.excess.to_numpy())[:, None]
    extent = (0, times.max(), potential.x.min(), potential.x.max())
    main.imshow(shade, "gray", extent=extent, origin="lower", aspect="auto", vmin=-6, vmax=0)
    for process, width in (("X2", 1.6), ("X1", 0.7), ("X3", 0.8)):
        look = styling.of_process(process, linestyle="--" if process == "X3" else "-", linewidth=width)
        main.plot(times, curves[process].x, **look)
        if process != "X1":
            gap = np.abs(curves[process].x.to_numpy() - curves["X1"].x.to_numpy())
            gaps.plot(times[1:], gap[1:], **look | {"linewidth": 0.8})
    main.legend(ncols=3, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    gaps.set(yscale="log", ylim=(1e-3, 30), xlabel="time $t$", ylabel="distance from $X_1$")
    gaps.tick_params(labelleft=True)
    gaps.yaxis.label.set_in_layout(False)
    main.set_title(r"$\alpha = 1.5$, $\beta = 4$, $\eta = 0.25$; the wells are shaded", loc="left")
    return figure
