import math
from dataclasses import replace

import numpy as np
import pytest

import flmc_theory as ft
from experiments.validation.grid import closed_forms, quadratic_laws, stable_distance, validate
from flmc_theory.grid import solve
from flmc_theory.montecarlo.averages import weighted_quantiles
from flmc_theory.quantities.catalog import QUANTITIES
from tests.reference import CASES, on_grid, setting_of

CASE = setting_of(CASES[0])
EVERYTHING = {name for name, quantity in QUANTITIES.items() if not quantity.conditions}


@pytest.mark.parametrize(("case", "setting"), [(CASES[0], CASE), (CASES[1], setting_of(CASES[1]))])
def test_the_reference_cases(case, setting):
    found = on_grid(setting, case["q"], EVERYTHING)
    for name, value in case["terms"].items():
        assert found.estimates[name].value == pytest.approx(value, abs=3e-5)
        assert found.estimates[name].upper - found.estimates[name].lower < 1e-5
    for name, value in case["distances"].items():
        assert found.estimates[name].value == pytest.approx(value, rel=2e-3)
        gaps, weights = found.gaps[name]
        assert weights.sum() == pytest.approx(1)
        assert (weights @ np.abs(gaps) ** case["q"]) ** (1 / case["q"]) == pytest.approx(value, rel=2e-3)


@pytest.mark.parametrize(
    "numbers", [(2.0, 50.0, 1e-4, 3000, 2.0), (2.0, 0.2, 1.5, "inf", 0.0), (1.3, 1.0, 1e-3, 500, -2.0)]
)
def test_intervals_hold_the_closed_forms_and_not_those_of_another_step(numbers):
    setting = ft.Setting(ft.potentials.quadratic(), *numbers)
    known = closed_forms(setting, 1.2)
    found = on_grid(setting, 1.2, set(known)).estimates
    for name, value in known.items():
        assert found[name].lower - 1e-14 <= value <= found[name].upper + 1e-14, name  # the formula's rounding
    wrong = closed_forms(replace(setting, eta=1.05 * setting.eta), 1.2)["X1-X2"]
    assert not found["X1-X2"].lower <= wrong <= found["X1-X2"].upper


def test_intervals_hold_on_random_settings():
    table = validate(range(2, 4), most_steps=1000, simulate=False)
    assert table["truth"].count() >= 20
    assert table["refused"].count() == 0
    assert not table["missed"].any()


def test_the_discretization_error_is_of_first_order_in_eta():
    wanted = {"discretization", "X1-X2"}
    large, small = (on_grid(replace(CASE, eta=2 / k, steps=k), 1.4, wanted) for k in (2000, 20_000))
    for name in wanted:
        ratio = large.estimates[name].value / small.estimates[name].value
        assert math.log10(ratio) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize(("steps", "mean"), [(10**3, 3.612), (10**4, 4.871), (10**5, 7.110)])
def test_the_error_grows_with_the_number_of_steps(steps, mean):
    total = on_grid(replace(CASE, eta=0.1, steps=steps), 1.4, {"total"}).estimates["total"]
    assert total.value + CASES[0]["f_star"] == pytest.approx(mean, abs=5e-4)


def test_at_alpha_two_x3_is_x1():
    found = on_grid(replace(CASE, alpha=2), 1.4, EVERYTHING).estimates
    assert [(found[name].lower, found[name].upper) for name in ("drift", "X1-X3")] == [(0, 0), (0, 0)]
    assert found["discretization"].lower > 0


def test_x1_and_x2_stay_a_finite_distance_apart_beyond_order_alpha():
    low, high = (on_grid(CASE, q, {"X1-X2"}).estimates["X1-X2"] for q in (1.4, 3.0))
    assert low.upper < high.lower < high.upper < 1.001 * high.lower


def test_fla_overflows_on_the_double_well_as_often_as_a_plain_simulation():
    setting, paths = ft.Setting(ft.potentials.double_well(), 1.5, 1.0, 0.01, 300), 20_000
    found, x = on_grid(setting, 1.2, {"X1-X3"}), np.zeros(paths)
    with np.errstate(all="ignore"):
        for step in range(setting.steps):
            noise = ft.stable.rvs(1.5, paths, seed=step)
            x = x - 0.01 * setting.c * (x * x - 1) * x + setting.noise_scale(0.01) * noise
        excess = np.nan_to_num((x * x - 1) ** 2 / 4, nan=np.inf)
    lost = np.mean(~np.isfinite(x))
    assert lost > 0.01
    assert found.lost_share == pytest.approx(lost, abs=4 * math.sqrt(lost / paths))
    for level, quantile in zip(
        (0.5, 0.95), weighted_quantiles(*found.excess, np.array([0.5, 0.95])), strict=True
    ):
        assert np.mean(excess <= quantile) == pytest.approx(
            level, abs=4 * math.sqrt(level * (1 - level) / paths)
        )


def test_without_an_end_every_path_of_the_double_well_is_lost():
    found = on_grid(ft.Setting(ft.potentials.double_well(), steps="inf"), 1.4, {"mixing", "X1-X3"})
    assert found.lost_share == 1
    assert 0 < found.estimates["X1-X3"].lower < found.estimates["X1-X3"].upper < 0.1


def test_a_cusp_far_from_zero_gives_what_it_gives_at_zero():
    shifted = ft.Potential.from_formula("abs(x - 700.3)^1.2 / 1.2", dim=1)
    here, there = (
        on_grid(ft.Setting(potential, alpha=2, x0=x0), 1.4, EVERYTHING).estimates
        for potential, x0 in ((ft.potentials.power(), 1.0), (shifted, 701.3))
    )
    assert here["gibbs"].value == pytest.approx(1 / 2.4)
    for name in EVERYTHING:
        assert max(here[name].lower, there[name].lower) <= min(here[name].upper, there[name].upper), name
        assert there[name].upper - there[name].lower < 1e-4


def test_a_journey_too_long_to_resolve_widens_the_distances_but_not_the_terms():
    setting = ft.Setting(ft.potentials.quadratic(), 2.0, 1e5, 0.05, 10, 5.0)
    known = closed_forms(setting, 1.5)
    found = on_grid(setting, 1.5, {"mixing", "X3-pi"}).estimates
    for name, estimate in found.items():
        assert estimate.lower <= known[name] <= estimate.upper
    assert found["mixing"].upper - found["mixing"].lower < 1e-4 < found["X3-pi"].upper - found["X3-pi"].lower


def test_a_sweep_of_eta_at_fixed_time_reuses_x1_and_x3():
    on_grid(CASE, 1.4, EVERYTHING)
    before = solve.moments.cache_info().misses
    on_grid(replace(CASE, eta=2 / 64, steps=64), 1.4, EVERYTHING)
    assert solve.moments.cache_info().misses - before == len(solve.ORDERS)


def test_the_distance_between_any_two_exact_laws():
    first = ft.Setting(ft.potentials.quadratic(), 1.5, 2.0, 0.1, 7, 3.0)
    second = replace(first, beta=0.5, x0=-1.0)
    x1, x2 = ft.exact_law(first, "X1"), ft.exact_law(second, "X2")
    known = stable_distance(quadratic_laws(first)["X1"], quadratic_laws(second)["X2"], 1.5, 1.3)
    found = ft.wasserstein(x1, x2, 1.3)
    assert 0.999 * known < found.lower <= known <= found.upper < 1.001 * known
    assert ft.wasserstein(x1, ft.exact_law(first, "X1"), 1.3).upper == 0
    assert ft.wasserstein(x1, ft.exact_law(first, "pi"), 1.5).value == math.inf
    assert str(ft.wasserstein(x1, x2, 1.6)) == "undecided"
