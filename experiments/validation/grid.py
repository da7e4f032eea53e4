"""Do the grid's intervals hold the truth on seeded random settings?

Each setting is checked against closed forms (on `quadratic`), against a finer and wider grid, and, where it
is cheap, against Monte Carlo. Run `python -m experiments.validation.grid`.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.integrate import quad

import flmc_theory as ft
from flmc_theory.grid import solve
from flmc_theory.grid.laws import GridUnavailable, dynamics_of, lines_of
from flmc_theory.grid.line import Line, PanelLine
from flmc_theory.grid.mesh import Mesh
from flmc_theory.measuring.decomposition import decompose, estimated_seconds
from flmc_theory.processes.process import CHAIN, EXACT, LIMIT, TARGET
from flmc_theory.quantities.catalog import QUANTITIES
from flmc_theory.quantities.quantile_gaps import compare
from flmc_theory.samplers.sampler import drift_constant
from flmc_theory.setting import Setting

PATHS = 10_000
MOST_SIMULATED_SECONDS = 3.0


@dataclass(frozen=True)
class Trial:
    setting: Setting
    gamma: float
    q: float


def random_trial(seed: int, most_steps: float = 1e6) -> Trial:
    """`holder-well`, half the time with γ < α − 1, so that E f is finite at small α too."""
    rng = np.random.default_rng(seed)

    def log_uniform(low: float, high: float) -> float:
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    alpha = float(rng.choice([1.1, 2.0, rng.uniform(1.1, 2)], p=[0.1, 0.15, 0.75]))
    gamma = 0.2 if rng.random() < 0.5 else rng.uniform(0.1, 0.9) * min(alpha - 1, 0.5)
    eta_max = 1 / (drift_constant(alpha) * 4 ** (1 - gamma))  # m/M², with m = c and M = c·2^(1−γ)
    beta, eta, steps = log_uniform(0.2, 50), log_uniform(1e-4, eta_max), round(log_uniform(1, most_steps))
    setting = Setting(ft.potentials.holder_well(gamma=gamma), alpha, beta, eta, steps, rng.uniform(-3, 3))
    return Trial(setting, gamma, rng.uniform(1, (1 + 2 * alpha) / 3))


def quadratic_laws(setting: Setting) -> dict[str, tuple[float, float]]:
    """The centre and scale of X1's and X2's stable laws on `quadratic`."""
    alpha, beta, rate = setting.alpha, setting.beta, setting.c
    factor = 1 - rate * setting.eta
    flow = -math.expm1(-alpha * rate * setting.time) / (alpha * rate)
    steps = setting.eta * (1 - abs(factor) ** (alpha * setting.steps)) / (1 - abs(factor) ** alpha)
    kept = 0.0 if setting.steps == math.inf else factor**setting.steps
    return {
        "X1": (setting.x0 * math.exp(-rate * setting.time), (flow / beta) ** (1 / alpha)),
        "X2": (setting.x0 * kept, (steps / beta) ** (1 / alpha)),
    }


def stable_distance(first: tuple[float, float], second: tuple[float, float], alpha: float, q: float) -> float:
    """(E|Δcentre + Δscale·ξ|^q)^(1/q)."""
    shift, stretch = abs(first[0] - second[0]), abs(first[1] - second[1])
    if stretch <= 1e-12 * shift:
        return shift
    offset = shift / stretch
    far = math.log(1e9 * (1 + offset))

    def integrand(log_x: float) -> float:
        x = math.exp(log_x)
        return x * ((offset + x) ** q + abs(offset - x) ** q) * float(ft.stable.pdf(x, alpha))

    cuts = [0.0, 2.0, math.log(max(offset, 1e-6))]
    moment = quad(integrand, -30, far, points=cuts, epsabs=0, epsrel=1e-8, limit=200)[0]
    if alpha < 2:
        moment += 2 * alpha * ft.stable.tail_constant(alpha) * math.exp((q - alpha) * far) / (alpha - q)
    return float(stretch * moment ** (1 / q))


def closed_forms(setting: Setting, q: float) -> dict[str, float]:
    """What is known exactly on `quadratic`."""
    laws = quadratic_laws(setting)
    known = {"gibbs": 0.5 / setting.beta, "X1-X2": stable_distance(laws["X1"], laws["X2"], setting.alpha, q)}
    if setting.alpha == 2:
        laws["pi"] = (0.0, (2 * setting.beta) ** -0.5)
        means = {process: centre**2 / 2 + scale**2 for process, (centre, scale) in laws.items()}
        known |= {
            "discretization": means["X2"] - means["X1"],
            "mixing": means["X1"] - means["pi"],
            "total": means["X2"],
            "X3-pi": stable_distance(laws["X1"], laws["pi"], 2, q),
            "X2-pi": stable_distance(laws["X2"], laws["pi"], 2, q),
        }
    return known


def on_a_finer_grid(trial: Trial) -> dict[str, float]:
    """Every quantity with 13 modes a panel where the product has 10, other edges, and longer tails."""
    setting, potential = trial.setting, trial.setting.potential
    lines: dict[str, Line] = {TARGET: lines_of(setting, TARGET, setting.time)[0]}
    means = {"pi": decompose(setting, trial.q, "grid").terms["gibbs"].value, None: 0.0}
    for process in (LIMIT, CHAIN, EXACT):
        dynamics = dynamics_of(setting, process, setting.time)
        assert dynamics is not None
        mesh = solve.adapted_mesh(dynamics)
        if dynamics.heavy_tailed:
            longer = np.outer(mesh.edges[[0, -1]], [3, 9, 27]).ravel()
            mesh = Mesh.balanced(mesh.origin, np.r_[mesh.edges, longer])
        if len(mesh) < 150:
            mesh = mesh.split(np.arange(len(mesh)) % 3 == 0)
        line = solve.line_on(dynamics, mesh, 13)
        assert isinstance(line, PanelLine)
        lines[process], means[process] = line, line.mean(lambda x: potential.v(x) - potential.f_star)
    found = {}
    for name, quantity in QUANTITIES.items():
        if quantity.conditions:
            continue
        first, second, *_ = *(law.process for law in quantity.laws(setting)), None
        if first and second and quantity.figure == "distances":
            growth = (trial.gamma, trial.gamma) if name == "X1-X2" else None
            found[name] = compare(lines[first], lines[second], trial.q, 0, growth).distance
        else:
            found[name] = means[first] - means[second]
    return found


def checks_of(trial: Trial, seed: int, simulate: bool) -> Iterator[dict[str, object]]:
    """One row per comparison, with the grid's interval, or Monte Carlo's where that is compared."""

    def rows(
        against: str, setting: Setting, truths: dict[str, float], method: str
    ) -> Iterator[dict[str, object]]:
        result = decompose(setting, trial.q, method, PATHS, seed, workers=1)
        for name, found in (result.terms | result.distances).items():
            if name in truths and math.isfinite(found.value) and found.lower < found.upper:
                ends = {"value": found.value, "lower": found.lower, "upper": found.upper}
                yield {"against": against, "quantity": name, "truth": truths[name]} | ends

    setting = trial.setting
    on_quadratic = replace(setting, potential=ft.potentials.quadratic())
    for against, problem in (("closed form", on_quadratic), ("finer grid", setting)):
        try:
            exact = decompose(problem, trial.q, "grid")
            truths = on_a_finer_grid(trial) if problem is setting else closed_forms(problem, trial.q)
        except GridUnavailable as refusal:
            yield {"against": against, "refused": str(refusal)}
            continue
        yield from rows(against, problem, truths, "grid")
        cheap = estimated_seconds(setting, "monte-carlo", PATHS) < MOST_SIMULATED_SECONDS
        if simulate and problem is setting and cheap:
            values = {name: found.value for name, found in (exact.terms | exact.distances).items()}
            yield from rows("monte-carlo", setting, values, "monte-carlo")


def validate(seeds: range, most_steps: float = 1e6, simulate: bool = True) -> pd.DataFrame:
    rows = []
    for seed in seeds:
        trial = random_trial(seed, most_steps)
        about = {"seed": seed, "gamma": trial.gamma, "q": trial.q} | trial.setting.to_dict()
        rows += [about | row for row in checks_of(trial, seed, simulate)]
    blank = dict.fromkeys(["quantity", "truth", "value", "lower", "upper", "refused"], math.nan)
    table = pd.DataFrame([blank | row for row in rows])
    table["missed"] = (table["truth"] < table["lower"]) | (table["truth"] > table["upper"])
    table["half_width"] = (table["upper"] - table["lower"]) / 2
    return table


def main(quick: bool = False) -> None:
    started = time.process_time()
    table = validate(range(2), most_steps=100) if quick else validate(range(40))
    summary = table.groupby("against").agg(
        settings=("seed", "nunique"),
        refused=("refused", "count"),
        intervals=("truth", "count"),
        missed=("missed", "sum"),
        median_half_width=("half_width", "median"),
    )
    print(summary.to_string(), f"\n{time.process_time() - started:.0f} s of CPU")
    wrong = table[table["missed"] & (table["against"] != "monte-carlo")]
    if len(wrong):
        raise AssertionError(f"grid intervals missed:\n{wrong.to_string()}")


if __name__ == "__main__":
    main()
