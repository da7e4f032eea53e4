import math

import pytest

import flmc_theory as ft
from flmc_theory.theory.finiteness import not_finite


def verdicts(formula, q, **numbers):
    setting = ft.Setting(ft.Potential.from_formula(formula), **{"alpha": 1.5, "steps": 10} | numbers)
    return {name: str(value) for name, (value, _) in not_finite(setting, q).items()}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("x^4/4", None),
        ("x1^4/4 + x2^2/2", "inf"),
        ("exp(x) - x", "inf"),
        ("x1^4/4 + x2^2/2 + 0.1*x1*x2", "nan"),
    ],
)
def test_the_gentlest_direction_sets_the_tail_of_x1(formula, expected):
    assert verdicts(formula, q=2).get("X1-X3") == expected
    assert "X1-X3" not in verdicts(formula, q=1.4)


def test_a_step_error_can_be_finite_where_neither_law_has_the_moment():
    assert verdicts("(1 + x^2)^0.6", q=2) == {"X1-X3": "inf", "X2-pi": "inf"}


def test_growth_beyond_every_power():
    found = verdicts("cosh(x)", q=1.2)
    assert (found["total"], found["drift"]) == ("inf", "nan")
    assert verdicts("cosh(x)", q=1.2, alpha=2, steps=2)["total"] == "inf"
    assert verdicts("exp(x^4)", q=1.2, alpha=2, steps=1)["total"] == "nan"


def test_taming_restores_the_tail_index():
    setting = ft.Setting(ft.potentials.double_well(), alpha=1.5, eta=0.01)
    tamed, pi = ft.simulate(setting, "X2", 500, tamed=True), ft.simulate(setting, "pi", 500)
    assert math.isfinite(ft.wasserstein(tamed, pi, q=1.2).upper)
    assert ft.wasserstein(tamed, pi, q=1.6).value == math.inf


def test_monte_carlo_covers_the_distance_on_a_slightly_steep_potential():
    setting = ft.Setting(ft.Potential.from_formula("(1 + x^2)^1.05/2"), alpha=1.5, steps=10)
    truth = ft.decompose(setting, 1.25, "grid").distances["X1-X3"].value
    found = [ft.decompose(setting, 1.25, "monte-carlo", 2000, seed).distances["X1-X3"] for seed in range(30)]
    assert sum(one.lower <= truth <= one.upper for one in found) >= 22  # fewer has chance 1e-5 at 95%
    assert math.isnan(ft.decompose(setting, 1.55, "monte-carlo", 200).distances["X1-X3"].value)
