"""The exact laws of X1, X2 and X3 beside π as time passes, with their tails on log-log axes."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import flmc_theory as ft
from experiments import styling

PROCESSES = ("X2", "X1", "X3", "pi")


def compute(quick: bool) -> pd.DataFrame:
    setting = ft.Setting(ft.potentials.holder_well(), alpha=1.5, beta=2.0, eta=0.25, x0=2.0)
    bulk, far = np.linspace(-5, 5, 101), np.geomspace(1, 1e4, 65)
    parts = []
    for time in (0.5,) if quick else (0.5, 3.0, 100.0):
        for process in PROCESSES:
            law = ft.exact_law(setting, process, time)
            tail = (law.cdf(-far) + law.sf(far)).round(10)
            place = {"t": time, "process": process}
            parts.append(pd.DataFrame(place | {"x": bulk, "density": law.pdf(bulk).round(5)}))
            parts.append(pd.DataFrame(place | {"x": far, "tail": tail})[tail > 0])
    return pd.concat(parts)


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = ft.plots.subplots(2, table.t.nunique(), height=3.7, sharey="row", squeeze=False)
    for (top, bottom), (time, now) in zip(axes.T, table.groupby("t"), strict=True):
        for process in PROCESSES:
            rows = now[now.process == process]
            bulk, far = rows.dropna(subset="density"), rows.dropna(subset="tail")
            top.plot(bulk.x, bulk.density, **styling.of_process(process))
            bottom.loglog(far.x, far["tail"], **styling.of_process(process))
        top.set(title=f"$t = {time:g}$", xlabel="$x$", xlim=(-5, 5))
        bottom.set(xlabel="$x$", xlim=(1, 1e4), ylim=(1e-7, 1.5))
    axes[0, 0].set(ylabel="density", ylim=(0, None))
    axes[1, 0].set_ylabel(r"$\mathrm{P}(|X| > x)$")
    x = np.array([60, 3000])
    axes[1, 0].plot(x, 1.5 * x**-1.5, **styling.PREDICTED)
    axes[1, 0].text(500, 3e-4, r"$x^{-\alpha}$", color="0.35")
    axes[0, 0].legend(loc="upper left", borderaxespad=0.1)
    axes[0, -1].text(4.9, 0.9, r"$\alpha = 1.5$, $\beta = 2$, $\eta = 0.25$, $x_0 = 2$", ha="right")
    return figure
