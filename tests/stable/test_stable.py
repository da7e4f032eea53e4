import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flmc_theory as ft
from flmc_theory.stable.sampler import quantile_table
from tests.laws import has_mean, is_stable

alphas = st.floats(1.0001, 2.0)


@pytest.mark.parametrize(
    ("function", "argument", "alpha", "expected"),
    [
        (ft.stable.sf, 1000, 1.5, 6.308149629e-6),
        (ft.stable.ppf, 1 - 1e-6, 1.5, 3413.938524),
        (ft.stable.sf, 0.006, 1.5, 0.4982758911),
        (ft.stable.sf, 20, 1.004, 0.01568151756),
        (ft.stable.sf, 10, 1.999, 5.345280712e-6),
    ],
)
def test_values_that_trip_other_libraries(function, argument, alpha, expected):
    assert function(argument, alpha) == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("alpha", "x"),
    [(1.02, 0.7), (1.3, 0.3), (1.3, 2.5), (1.7, 2.5), (1.7, 7.0), (1.99999, 9.0), (2 - 1e-10, 12.0)],
)
def test_density_and_tail_match_the_power_series_in_high_precision(alpha, x):
    with mpmath.workdps(90):
        a, z = mpmath.mpf(alpha), mpmath.mpf(x)
        terms = [(-z * z) ** k * mpmath.gamma((2 * k + 1) / a) / mpmath.fac(2 * k) for k in range(300)]
        density = sum(terms) / (mpmath.pi * a)
        tail = 0.5 - sum(term * z / (2 * k + 1) for k, term in enumerate(terms)) / (mpmath.pi * a)
    assert ft.stable.pdf(x, alpha) == pytest.approx(float(density), rel=1e-10, abs=0)
    assert ft.stable.sf(x, alpha) == pytest.approx(float(tail), rel=1e-10, abs=0)


@given(alphas)
def test_the_integral_and_the_tail_series_meet(alpha):
    for function in (ft.stable.pdf, ft.stable.sf):
        assert function(20 - 1e-12, alpha) == pytest.approx(function(20, alpha), rel=1e-10, abs=0)


@given(alphas, st.floats(-250, math.log10(0.5)))
def test_quantiles_invert_the_distribution_function(alpha, log_level):
    level = 10**log_level
    assert ft.stable.cdf(ft.stable.ppf(level, alpha), alpha) == pytest.approx(level, rel=1e-10, abs=0)


@given(alphas, st.floats(-12, -3))
def test_quantiles_near_the_median_keep_their_relative_accuracy(alpha, log_offset):
    level = 0.5 + 10**log_offset
    x = ft.stable.ppf(level, alpha)
    simpson = x / 6 * (ft.stable.pdf([0, x / 2, x], alpha) @ [1, 4, 1])
    assert simpson == pytest.approx(level - 0.5, rel=1e-9, abs=0)


def test_ends_of_the_range():
    assert ft.stable.ppf([0, 0.5, 1], 1.5).tolist() == [-math.inf, 0, math.inf]
    assert ft.stable.cdf([-math.inf, 0, math.inf], 1.5).tolist() == [0, 0.5, 1]


def test_tail_constant():
    constant = math.gamma(1.5) * math.sin(0.75 * math.pi) / math.pi
    assert ft.stable.sf(1e12, 1.5) * 1e18 == pytest.approx(constant, rel=1e-10)
    assert ft.stable.tail_constant(1.5) == pytest.approx(constant)


@given(alphas)
def test_the_samplers_table_is_exact_at_every_level(alpha):
    table = quantile_table(alpha)
    levels = np.r_[np.geomspace(2.0**-63, 1, 3000), -np.linspace(1e-3, 1, 3000)]
    assert table.missing == 0  # the sampler has no fallback
    np.testing.assert_allclose(table(levels), table.function(levels), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("alpha", [1.05, 1.5, 1.999, 2.0])
def test_draws_have_the_stated_characteristic_function(alpha):
    draws = ft.stable.rvs(alpha, 400_000, seed=1)
    assert has_mean(np.cos(draws), math.exp(-1))
    assert has_mean(np.cos(draws[1:] + draws[:-1])[::2], math.exp(-2))
    assert is_stable(draws, alpha)
    assert not is_stable(draws, alpha, scale=1.03)


def test_variance_is_two_at_alpha_two():
    squares = ft.stable.rvs(2, 200_000) ** 2
    assert has_mean(squares, 2)
    assert not has_mean(squares, 1)


def test_fractional_moment():
    def moment(p, alpha):
        gamma = math.gamma
        return 2**p * gamma((1 + p) / 2) * gamma(1 - p / alpha) / (math.sqrt(math.pi) * gamma(1 - p / 2))

    powers = np.abs(ft.stable.rvs(1.5, 400_000)) ** 0.35
    assert has_mean(powers, moment(0.35, 1.5))
    assert not has_mean(powers, moment(0.35, 1.6))


def test_far_tail_is_not_cut():
    beyond = np.abs(ft.stable.rvs(1.2, 4_000_000)) > 3000
    assert has_mean(beyond, 2 * ft.stable.sf(3000, 1.2))
    assert not has_mean(beyond, 0)


def test_seed_and_shape():
    assert np.array_equal(ft.stable.rvs(1.5, (3, 4), seed=7).ravel(), ft.stable.rvs(1.5, 12, seed=7))
    assert not np.array_equal(ft.stable.rvs(1.5, 12, seed=8), ft.stable.rvs(1.5, 12, seed=7))


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: ft.stable.pdf(0, 1.0), "alpha"),
        (lambda: ft.stable.rvs(2.1, 3), "alpha"),
        (lambda: ft.stable.cdf(math.nan, 1.5), "NaN"),
        (lambda: ft.stable.ppf(1.2, 1.5), "probability"),
        (lambda: ft.stable.rvs(1.5, -1), "size"),
        (lambda: ft.stable.rvs(1.5, 10**12), "number of draws"),
    ],
)
def test_bad_input_is_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()
