"""Spellings whose rounding sets in long before anything overflows."""

import numpy as np
import pytest
from scipy.special import expit

import flmc_theory as ft
from experiments.validation.zoo import naive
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


@pytest.mark.parametrize("inner", ["log(1 + 4/(x^2+0.01))", "log(4.01+x^2) - log(0.01+x^2)"])
def test_the_logarithm_of_a_sum_that_rounds_to_1_is_no_wall(inner):
    formula, x = f"-log({inner}) + x^2/2", np.geomspace(1e6, 1e12, 500)
    for potential in (ft.Potential.from_formula(formula), ft.Potential(*naive(formula, 1))):
        assert potential.v(x) == pytest.approx(x**2 / 2, rel=1e-6)


def test_what_rests_on_a_guessed_tail_is_undecided():
    formula = "-log(1 + erf(x/sqrt(2))) + x^2/8"
    guessed, exact = ft.Potential(*naive(formula, 1)), ft.Potential.from_formula(formula)
    found, truth = (ft.decompose(ft.Setting(f, steps=5), q=1.2, workers=1) for f in (guessed, exact))
    assert str(found.estimates["X1-X3"]) == "undecided"
    assert found.estimates["mixing"].value == pytest.approx(truth.estimates["mixing"].value, abs=1e-6)
    assert ft.audit(guessed).origins["growth"] == "guessed"


def test_the_gradient_is_checked_only_where_it_is_computed():
    formula = "-log(1 + erf((x1-2*x2)/sqrt(2))) + (x1^2+x2^2)/2"
    coded = ft.Potential(*naive(formula, 2), dim=2)
    assert coded.f_star == pytest.approx(ft.Potential.from_formula(formula).f_star)
    f, grad = naive(formula, 2)
    with pytest.raises(ft.InputError, match="does not match"):
        ft.Potential(f, lambda x: 1.01 * grad(x), dim=2)
