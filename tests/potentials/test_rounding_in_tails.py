"""Spellings whose rounding sets in long before anything overflows."""

import numpy as np
import pytest
from scipy.special import expit

import flmc_theory as ft
from flmc_theory.processes.gibbs_line import gibbs_line

X = np.r_[-np.geomspace(1, 1e6, 400), np.geomspace(1, 1e6, 400)]


def bernoulli_as_typed():
    def slope(x):
        p, rise = expit(x), np.exp(-x) * expit(x) ** 2
        return -3 * rise / p + 2 * rise / (1 - p)

    return ft.Potential.separable(lambda x: -3 * np.log(expit(x)) - 2 * np.log(1 - expit(x)), slope)


def test_a_gradient_that_fails_soon_after_f_is_not_followed_into_its_noise():
    assert bernoulli_as_typed().dv(X) == pytest.approx(5 * expit(X) - 3, abs=1e-6)


def test_quadrature_does_not_chase_noise():
    assert len(gibbs_line(bernoulli_as_typed(), 2.0).panels.edges) < 300


def test_the_quotient_rule_survives_a_square_that_underflows():
    potential = ft.Potential.from_formula("-3*log(1/(1+exp(-x))) - 2*log(1 - 1/(1+exp(-x)))")
    assert potential.dv(X) == pytest.approx(5 * expit(X) - 3, abs=1e-12)


def test_terms_that_cancel_from_near_by_are_continued_from_there():
    x = X[X > -100]
    potential = ft.Potential.from_formula("x + cosh(x) - sinh(x)")
    assert potential.v(x) == pytest.approx(x + np.exp(-x), rel=1e-6)


def test_a_gradient_is_accepted_though_f_overflows_at_some_points_of_the_check():
    def f(x):
        return np.exp(2 * (x**2).sum(axis=1))

    assert ft.Potential(f, lambda x: 4 * x * f(x)[:, None], dim=2).f_star == pytest.approx(1)
