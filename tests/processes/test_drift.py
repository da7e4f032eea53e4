import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import flmc_theory as ft
from flmc_theory.processes.gibbs_line import gibbs_line
from tests.laws import opaque
from tests.reference import CASES, setting_of

QUADRATIC = ft.potentials.quadratic()


def quadratic_drift(x, alpha, beta):
    factor = 2 ** (alpha / 2) * beta ** (alpha / 2 - 1) * math.gamma((1 + alpha) / 2) / math.sqrt(math.pi)
    return -factor * x * special.hyp1f1(1 - alpha / 2, 1.5, beta * x * x / 2)


@pytest.mark.parametrize("case", CASES)
def test_reference_drift(case):
    x = np.array([[float(point)] for point in case["fractional_drift"]])
    found = ft.fractional_drift(setting_of(case).potential, x, alpha=case["alpha"], beta=case["beta"])
    np.testing.assert_allclose(found[:, 0], list(case["fractional_drift"].values()), rtol=1e-7)


@given(st.floats(1.001, 2), st.floats(0.1, 50))
def test_quadratic_drift_has_its_closed_form(alpha, beta):
    x = np.array([[-20], [-3], [0.01], [1], [9]]) / math.sqrt(beta)
    found = ft.fractional_drift(QUADRATIC, x, alpha, beta)
    np.testing.assert_allclose(found, quadratic_drift(x, alpha, beta), rtol=1e-8)
    assert not np.allclose(found, quadratic_drift(x, alpha, 1.1 * beta), rtol=1e-3) or alpha == 2


def test_drift_of_coupled_coordinates_is_that_of_each_conditional_law():
    matrix = np.array([[1.0, 0.6], [0.6, 1.0]])
    coupled = ft.Potential(lambda x: ((x @ matrix) * x).sum(axis=1) / 2, lambda x: x @ matrix, dim=2)
    x = np.array([[0.3, -1.0], [4.0, 2.0]])
    np.testing.assert_allclose(
        ft.fractional_drift(coupled, x, 1.5, 2), quadratic_drift(x @ matrix, 1.5, 2), rtol=1e-7
    )


def test_drift_does_not_depend_on_knowing_separability():
    wells, x = ft.potentials.holder_well(dim=2), np.array([[0.5, -3.0], [8.0, 2.0]])
    np.testing.assert_allclose(
        ft.fractional_drift(opaque(wells), x, 1.8, 2), ft.fractional_drift(wells, x, 1.8, 2), rtol=1e-7
    )


def test_drift_overflows_toward_the_centre():
    assert ft.fractional_drift(QUADRATIC, [[-1e30], [100.0]], 1.5, 1).ravel().tolist() == [
        math.inf,
        -math.inf,
    ]


def test_gibbs_law_on_a_line_is_exact_in_its_tails_and_at_a_cusp():
    gaussian, levels = gibbs_line(QUADRATIC, 4.0), np.array([1e-20, 1e-3, 0.4])
    np.testing.assert_allclose(gaussian.quantiles(levels, 1), stats.norm.isf(levels) / 2, rtol=1e-9)
    assert gibbs_line(ft.potentials.power(), 3.0).excess == pytest.approx(1 / 3.6, rel=1e-9)
