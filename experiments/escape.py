"""What heavy tails buy: the time that FLA takes to leave the shallow well, against β."""

import itertools
import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.optimize import brentq
from scipy.stats import binom

import flmc_theory as ft
from experiments import styling

POTENTIAL = ft.potentials.holder_well()
ETA, STEPS_PER_LOOK, LOOKS_PER_RUN = 0.05, 10, 500


def landmarks() -> tuple[float, float, float]:
    """The deep well, the barrier's top and the shallow well, from left to right."""
    deep, shallow = POTENTIAL.minima[:, 0]
    return deep, brentq(lambda x: POTENTIAL.grad(np.array([[x]]))[0, 0], deep + 0.1, shallow - 0.1), shallow


def median_escape(alpha: float, beta: float, paths: int) -> dict[str, float]:
    """The median time until FLA is seen half-way down the barrier's far side, with its 95% interval.

    Paths linger in the deep well, so a look every few steps is enough. Those still inside are restarted.
    """
    deep, top, shallow = landmarks()
    setting = ft.Setting(POTENTIAL, alpha, beta, ETA, STEPS_PER_LOOK * LOOKS_PER_RUN)
    times = ETA * STEPS_PER_LOOK * np.arange(1, LOOKS_PER_RUN + 1)
    low = int(binom.ppf(0.025, paths, 0.5))
    ranks = {"value": paths // 2, "lower": low - 1, "upper": paths - low}
    inside, escapes = np.full((paths, 1), shallow), np.empty(0)
    for run in itertools.count():
        law = ft.simulate(setting, "X2", seed=run, start=inside, times=times, substeps=1)
        assert law.trajectory is not None
        across = law.trajectory[:, :, 0] < (deep + top) / 2
        left = across.any(axis=0)
        escapes = np.r_[escapes, run * setting.time + times[across.argmax(axis=0)[left]]]
        inside = law.points[~left]
        if len(escapes) > ranks["upper"]:
            break
    return {name: np.sort(escapes)[rank] for name, rank in ranks.items()}


def predicted_median(alpha: float, beta: float) -> float:
    """log 2 over the rate as β → ∞: Kramers' at α = 2, and that of one jump past the top below it."""
    _, top, shallow = landmarks()
    if alpha < 2:
        return math.log(2) * beta * (shallow - top) ** alpha / ft.stable.tail_constant(alpha)
    x = np.array([[top], [shallow]])
    curvatures = (POTENTIAL.grad(x + 1e-5) - POTENTIAL.grad(x - 1e-5)) / 2e-5
    barrier = np.subtract(*POTENTIAL.f(x))
    return math.log(2) * 2 * math.pi / math.sqrt(-curvatures.prod()) * math.exp(beta * barrier)


def compute(quick: bool) -> pd.DataFrame:
    heavy = (2, 8) if quick else (2, 4, 8, 16, 32, 64, 128, 256)
    light = (2, 8) if quick else (2, 4, 8, 12, 16, 20, 24, 28)
    return pd.DataFrame(
        {"alpha": alpha, "beta": beta, "predicted": predicted_median(alpha, beta)}
        | median_escape(alpha, beta, 100 if quick else 1000)
        for alpha in (1.2, 1.5, 1.8, 2.0)
        for beta in (light if alpha == 2 else heavy)
    )


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = ft.plots.subplots(1, 2, height=2.5, sharey=True)
    for ax, shown in zip(axes, (table, table[table.beta <= 32]), strict=True):
        for alpha, rows in shown.groupby("alpha"):
            beta = np.geomspace(rows.beta.min(), rows.beta.max())
            # Each prediction is a straight line on one of the two panels' axes.
            scale = (lambda x: x) if alpha == 2 else np.log
            ax.plot(
                beta,
                np.exp(np.interp(scale(beta), scale(rows.beta), np.log(rows.predicted))),
                **styling.PREDICTED,
            )
            styling.bars(ax, rows, "beta", **styling.of_alpha(alpha, linestyle="none", markersize=3.5))
        ax.set(yscale="log", xlabel=ft.plots.SYMBOLS["beta"])
    axes[0].set(xscale="log", ylabel="median time to leave the shallow well")
    styling.plain_ticks(axes[0].xaxis, table.beta[table.alpha < 2].unique())
    axes[1].plot([], [], **styling.PREDICTED, label=r"limit as $\beta \to \infty$")
    axes[1].legend(loc="upper left")
    styling.title_panels(
        axes, r"Linear in $\beta$ for $\alpha < 2$", r"Exponential in $\beta$ at $\alpha = 2$"
    )
    return figure
