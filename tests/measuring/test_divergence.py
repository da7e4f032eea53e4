import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import levy_stable

import flmc_theory as ft
from flmc_theory.processes.divergence import can_diverge, safe_interval


@given(st.floats(1.1, 2), st.floats(1e-4, 0.3))
def test_fla_diverges_on_the_double_well_outside_its_two_cycle(alpha, eta):
    setting = ft.Setting(ft.potentials.double_well(), alpha=alpha, eta=eta)
    edge = math.sqrt(1 + 2 / (eta * setting.c))
    assert safe_interval(setting) == pytest.approx((-edge, edge), rel=1e-8)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("exp(x) - x", False), ("x^2", False), ("cosh(x)", True), ("x1^2/2 + (x2 - x1^2)^2/2", True)],
)
def test_one_throw_onto_a_gentle_slope_is_no_divergence(formula, expected):
    assert can_diverge(ft.Setting(ft.Potential.from_formula(formula))) is expected


def test_the_survivors_match_a_plain_simulation():
    setting = ft.Setting(ft.potentials.double_well(), alpha=1.5, beta=1, eta=0.1, steps=5)
    found, paths = ft.decompose(setting), 400_000
    noise = levy_stable.rvs(1.5, 0, size=(5, paths), random_state=0) * setting.noise_scale(0.1)
    x = np.zeros(paths)
    for jump in noise:
        x = x - 0.1 * setting.c * (x**3 - x) + jump
        x = np.clip(x, -1e30, 1e30)
    kept = np.abs(x) < math.sqrt(1 + 2 / (0.1 * setting.c))
    excess = (x[kept] ** 2 - 1) ** 2 / 4
    margin = 4 * excess.std() / math.sqrt(len(excess))
    assert found.divergence["diverged"].value == pytest.approx(
        1 - kept.mean(), abs=4 * kept.std() / paths**0.5
    )
    assert found.divergence["total-surviving"].value == pytest.approx(excess.mean(), abs=margin)
    assert (
        excess[np.abs(x[kept]) < 3.5].mean() < excess.mean() - 2 * margin
    )  # another region would be told apart
    parts = [
        found.estimates[name] for name in ("discretization-surviving", "drift-surviving", "mixing", "gibbs")
    ]
    assert sum(part.value for part in parts) == pytest.approx(found.divergence["total-surviving"].value)
    assert found.terms["total"].value == math.inf


def test_monte_carlo_covers_the_survivors_on_the_grid():
    setting = ft.Setting(ft.potentials.double_well(), steps=10)
    exact = ft.decompose(setting).divergence
    runs = [
        ft.decompose(setting, None, "monte-carlo", 1000, seed, workers=1).divergence for seed in range(20)
    ]
    for name, truth in exact.items():
        assert (
            sum(run[name].lower <= truth.value <= run[name].upper for run in runs) >= 14
        )  # fewer: 3e-5 at 95%
    assert sum(run["total-surviving"].upper > 2 * exact["total-surviving"].value for run in runs) == 0


def test_coordinates_diverge_independently():
    one, three = (
        ft.decompose(ft.Setting(ft.potentials.double_well(dim), steps=10)).divergence for dim in (1, 3)
    )
    assert 1 - three["diverged"].value == pytest.approx((1 - one["diverged"].value) ** 3)
    assert three["total-surviving"].value == pytest.approx(3 * one["total-surviving"].value)


def test_an_exact_law_says_that_it_has_diverged():
    quartic = ft.Potential.from_formula("(x+5)*(x+1)*(x-1.02)*(x-5)/10")
    law = ft.exact_law(ft.Setting(quartic, alpha=1.5, beta=1, eta=0.01, steps=5000, x0=-3.6), "X2")
    assert law.diverged == pytest.approx(0.2, abs=0.01)
    assert "% of its paths have diverged" in repr(law)
    assert law.ppf([0.05, 0.95]).tolist() == [-math.inf, math.inf]
    assert abs(law.ppf(0.5)) < 5


def test_the_survivors_are_open_to_claims():
    sweep = ft.Sweep(
        "eta", [0.02, 0.01, 0.005, 0.0025], hold="time", claims={"X1-X2-surviving": ["eta", "eta^2"]}
    )
    setting = ft.Setting(ft.potentials.double_well(), alpha=2, eta=0.02, steps=50)
    found = ft.check(setting, [sweep], method="grid", workers=1).verdicts
    assert found.query("quantity == 'X1-X2-surviving'").verdict.tolist() == ["sharp", "violated"]
