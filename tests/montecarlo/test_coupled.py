"""Potentials that are not separable."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import flmc_theory as ft
from flmc_theory.montecarlo.averages import mean_and_margin
from tests.laws import SIGMAS, follows, has_mean, rotated_wells

ROTATED = ft.Setting(rotated_wells(), alpha=1.8, beta=2.0, eta=0.05, steps=20)


def test_x3_reaches_the_known_mean_on_rotated_wells():
    values = ROTATED.potential.f(ft.simulate(ROTATED, "X3", 40_000).points)
    assert has_mean(values, 4.894)
    assert not has_mean(values, 4.92173)


def test_x3_keeps_pi_on_rotated_wells():
    start = ft.simulate(ROTATED, "pi", 20_000)
    assert has_mean(ROTATED.potential.f(start.points), 4.92173)
    assert has_mean(ROTATED.potential.f(ft.simulate(ROTATED, "X3", start=start).points), 4.92173)
    assert not has_mean(
        np.minimum(ROTATED.potential.f(ft.simulate(ROTATED, "X2", start=start).points), 20), 4.92173
    )


def test_x3_keeps_pi_on_power_in_five_dimensions():
    setting = ft.Setting(ft.potentials.power(dim=5), alpha=1.5, beta=2.0, eta=0.05, steps=20)
    start, law_of_f = ft.simulate(setting, "pi", 5000), stats.gamma(5 / 1.2, scale=1 / 2).cdf
    assert follows(setting.potential.f(start.points), law_of_f)
    assert follows(setting.potential.f(ft.simulate(setting, "X3", start=start).points), law_of_f)
    assert not follows(setting.potential.f(ft.simulate(setting, "X2", start=start).points), law_of_f)


def test_draws_give_distant_wells_of_unequal_width_their_shares():
    centres, widths = np.array([[-4.0, -4.0], [4.0, 3.0]]), np.array([0.3, 0.9])

    def logs(x):
        return -((x[:, None] - centres) ** 2).sum(axis=2) / (2 * widths**2)

    def grad(x):
        shares = np.exp(logs(x) - np.logaddexp.reduce(logs(x), axis=1, keepdims=True))
        return np.einsum("nk,nkd->nd", shares / widths**2, x[:, None] - centres)

    setting = ft.Setting(ft.Potential(lambda x: -np.logaddexp.reduce(logs(x), axis=1), grad, dim=2), beta=1.0)
    law = ft.simulate(setting, "pi", 8000)
    share, margin = mean_and_margin(law, law.points[:, 0] < -2, 0)
    assert abs(share - 0.1) < SIGMAS / 1.96 * margin < 0.03


def test_x3_moves_correlated_coordinates_together_from_a_far_start():
    # From an independent solver, with this f's drift in closed form and its joint flow: E f − ½ = −0.110(6).
    setting = ft.Setting(ft.Potential.from_formula("(x1^2 + x2^2)/2 + 0.8*x1*x2"), x0=5)
    points = ft.simulate(setting, "X3", 4000).points
    assert has_mean(setting.potential.f(points), 0.39)
    assert not has_mean(setting.potential.f(points), 0.5)
    assert has_mean(points[:, 0] - points[:, 1], 0)


def test_x3_returns_through_the_tails_when_alpha_is_nearly_two():
    valley = ft.Potential.from_formula("(x1^2 + x2^2)/2 + 0.98*x1*x2")
    setting = ft.Setting(valley, alpha=1.999, eta=0.02, steps=150, x0=30)
    across = ft.simulate(setting, "X3", 2000).points.sum(axis=1)
    assert has_mean(across**2, 1 / 1.98)  # π's variance in this direction, which mixes fast
    assert not has_mean(across**2, 0.7)


def test_draws_fill_the_arms_of_a_curved_valley():
    setting = ft.Setting(ft.Potential.from_formula("(1 - x1)^2 + 100*(x2 - x1^2)^2"), beta=0.2)
    law = ft.simulate(setting, "pi", 10_000)
    mean, margin = mean_and_margin(law, setting.potential.f(law.points), 0)
    assert abs(mean - 5) < SIGMAS / 1.96 * margin < 0.4


@pytest.mark.parametrize("process", ["X1", "X2", "X3", "pi"])
def test_any_number_of_workers_gives_the_same_paths(process):
    short, paths = replace(ROTATED, steps=3), 2000 if process in ("X3", "pi") else 20_000
    one, three = (ft.simulate(short, process, paths, workers=workers) for workers in (1, 3))
    assert np.array_equal(one.points, three.points)
