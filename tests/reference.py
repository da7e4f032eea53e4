"""Two cases on which two independent solvers agree: terms to 3e-5, distances to 0.2%, drift to 1e-7."""

from types import SimpleNamespace

import flmc_theory as ft
from flmc_theory.measuring.by_grid import measure_line
from flmc_theory.quantities.catalog import QUANTITIES

CASES = [
    {
        "potential": "holder-well",
        "params": {"gamma": 0.2, "scale": 1.0, "height": 2.0, "shift": 0.3},
        "alpha": 1.8,
        "beta": 2.0,
        "eta": 0.05,
        "steps": 40,
        "x0": 0.0,
        "q": 1.4,
        "f_star": 2.064918937,
        "terms": {
            "discretization": 0.004311,
            "drift": 0.130691,
            "mixing": -0.020164,
            "gibbs": 0.395948,
            "total": 0.510786,
        },
        "distances": {"X1-X2": 0.0141, "X1-X3": 0.43319, "X3-pi": 0.22172, "X2-pi": 0.4904},
        "fractional_drift": {
            "-3.0": 1.47618304,
            "0.5": -0.169714763,
            "2.0": -0.258326538,
            "8.0": -30288.6436,
        },
    },
    {
        "potential": "holder-well",
        "params": {"gamma": 0.1, "scale": 1.0, "height": 2.0, "shift": 0.3},
        "alpha": 1.5,
        "beta": 1.5,
        "eta": 0.04,
        "steps": 100,
        "x0": 2.0,
        "q": 1.25,
        "f_star": 2.121309572,
        "terms": {
            "discretization": 0.007094,
            "drift": 1.437433,
            "mixing": 0.133517,
            "gibbs": 0.499605,
            "total": 2.077649,
        },
        "distances": {"X1-X2": 0.0104, "X1-X3": 2.72358, "X3-pi": 1.04167, "X2-pi": 3.45267},
        "fractional_drift": {
            "-3.0": 1.42129532,
            "0.5": -0.268330843,
            "2.0": -0.257013026,
            "8.0": -618.012044,
        },
    },
]


def setting_of(case, dim=1):
    numbers = {name: case[name] for name in ("alpha", "beta", "eta", "steps", "x0")}
    return ft.Setting(ft.potentials.holder_well(dim=dim, **case["params"]), **numbers)


def on_grid(setting, q, names):
    """These quantities alone, of a setting on the line."""
    measured = measure_line(setting, q, [QUANTITIES[name] for name in names])
    estimates = {name: found.estimate for name, found in measured.found.items()}
    gaps = {name: found.atoms for name, found in measured.found.items()}
    return SimpleNamespace(
        estimates=estimates, gaps=gaps, excess=measured.excess, lost_share=measured.lost_share
    )
