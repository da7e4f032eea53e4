"""How often Monte Carlo's 95% intervals hold the grid's value, with 2,000 paths over 400 seeds.

python -m experiments.validation.coverage
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

import flmc_theory as ft

# name: (potential, its parameters, alpha, beta, eta, steps, x0, q)
SETTINGS: dict[str, tuple] = {
    "default": ("holder_well", {}, 1.8, 2.0, 0.05, 40, 0.0, 1.4),
    "heavier": ("holder_well", {"gamma": 0.1}, 1.5, 1.5, 0.04, 100, 2.0, 1.25),
    "mean barely exists": ("holder_well", {}, 1.25, 2.0, 0.02, 50, 0.0, 1.1),
    "long steps": ("holder_well", {}, 1.7, 1.0, 0.3, 10, -1.0, 1.3),
    "cold": ("holder_well", {"height": 3.0}, 1.6, 8.0, 0.05, 60, 2.5, 1.3),
    "nearly mixed": ("holder_well", {"gamma": 0.3, "shift": 0.8}, 1.95, 1.0, 0.1, 300, 0.0, 1.6),
    "Gaussian": ("holder_well", {}, 2.0, 3.0, 0.05, 40, 1.0, 1.5),
    "cusp": ("power", {}, 1.7, 3.0, 0.05, 30, 1.0, 1.4),
    "quadratic": ("quadratic", {}, 1.5, 2.0, 0.1, 20, 1.0, 1.2),
}


def coverage(name: str, seeds: int) -> dict[str, float]:
    potential, parameters, *numbers, q = SETTINGS[name]
    setting = ft.Setting(getattr(ft.potentials, potential)(**parameters), *numbers)
    exact = ft.decompose(setting, q, "grid").to_frame().set_index("quantity")
    exact = exact[np.isfinite(exact.value)]
    runs = [
        ft.decompose(setting, q, "monte-carlo", 2000, seed, workers=1)
        .to_frame()
        .set_index("quantity")
        .loc[exact.index]
        for seed in range(seeds)
    ]
    covered = pd.DataFrame([exact.value.between(run.lower, run.upper) for run in runs]).mean()
    errors = [run.value.get("total", np.nan) - exact.value.get("total", np.nan) for run in runs]
    return covered.to_dict() | {"RMS error of total": float(np.sqrt(np.mean(np.square(errors))))}


def main(quick: bool = False) -> None:
    names = list(SETTINGS)[:2] if quick else list(SETTINGS)
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(partial(coverage, seeds=10 if quick else 400), names))
    print(pd.DataFrame(rows, index=names).round(3).to_string())


if __name__ == "__main__":
    main()
