"""π with power tails, curved valleys and funnels, against closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import digamma

import flmc_theory as ft
from flmc_theory.montecarlo.averages import mean_and_margin
from flmc_theory.processes.gibbs_line import GibbsLine
from tests.laws import SIGMAS


def student_mean(power, dim):
    """E f for f = power · log(1 + ‖x‖²) at β = 1."""
    return power * (digamma(power) - digamma(power - dim / 2))


def logarithm(power):
    return ft.Potential.separable(lambda x: power * np.log1p(x**2), lambda x: 2 * power * x / (1 + x**2))


@pytest.mark.parametrize(
    ("formula", "truth", "wrong"),
    [
        ("1.25*log(1+x1^2+x2^2)", 5, 4.36),
        ("0.75*log(1+x1^2) + (x2-2*x1)^2/2", student_mean(0.75, 1) + 0.5, 2.4),
        ("1.5*log(1+x1^2) + (x2-x1^2)^2/2", student_mean(1.5, 1) + 0.5, 1.25),
        ("x1^2/18 + (x2^2+x3^2)*exp(-x1)/2 + x1", 1.5, 2),
    ],
)
def test_coupled_draws_cover_the_mean_of_f(formula, truth, wrong):
    potential = ft.Potential.from_formula(formula)
    law = ft.simulate(ft.Setting(potential, beta=1), "pi", 6000)
    mean, margin = mean_and_margin(law, potential.f(law.points), 0)
    assert abs(mean - truth) < SIGMAS / 1.96 * margin < abs(mean - wrong)


@pytest.mark.parametrize(
    "formula", ["0.5*log(1+x^2)", "0.2*log(1+x^4)", "log(1+x1^2+x2^2)", "0.4*log(1+x1^2) + (x2-2*x1)^2"]
)
def test_infinite_mass_is_refused(formula):
    with pytest.raises(ft.InputError, match="be normalised"):
        ft.simulate(ft.Setting(ft.Potential.from_formula(formula), beta=1), "pi", 200)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.floats(0.52, 3))
def test_quadrature_holds_a_power_tail_within_its_error(power):
    line = GibbsLine(logarithm(power), 1.0)
    assert abs(line.excess - student_mean(power, 1)) < line.excess_error < 1e-3


@pytest.mark.parametrize("power", [1, 0.75])
def test_quadrature_is_exact_on_cauchy_and_heavier_tails(power):
    assert GibbsLine(logarithm(power), 1.0).excess == pytest.approx(student_mean(power, 1), abs=1e-10)


def test_quadrature_finds_a_bump_between_its_nodes():
    potential = ft.Potential.from_formula("x^2/2 + 3*exp(-((x-1.37)/0.001)^2)")
    values = potential.v(np.linspace(-9, 9, 200_001))
    plain = np.average(values, weights=np.exp(-2 * values))
    assert GibbsLine(potential, 2.0).excess == pytest.approx(plain, abs=1e-10)
    assert abs(plain - 0.25) > 1e-5
