import math
import pickle

import cloudpickle
import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flmc_theory import InputError, Potential, potentials
from flmc_theory.potentials.builtin import BUILT_IN
from flmc_theory.potentials.vetting import check_gradient
from tests.reference import CASES


def squares(x):
    return (x**2).sum(axis=1)


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("dim", [1, 3])
def test_a_built_in_has_its_gradient_and_the_facts_that_a_search_finds(name, dim):
    built_in = BUILT_IN[name](dim)
    opaque = Potential(built_in.f, built_in.grad, dim)
    assert opaque.growth == built_in.growth
    assert opaque.f_star == pytest.approx(built_in.f_star, abs=1e-9)


@pytest.mark.parametrize("case", CASES)
def test_the_minimum_of_holder_well_matches_the_reference_in_any_dimension(case):
    for dim in (1, 10_000):
        found = potentials.holder_well(dim, **case["params"]).f_star
        assert found == pytest.approx(dim * case["f_star"], rel=1e-9)


@pytest.mark.parametrize("build", [potentials.holder_well, potentials.power])
def test_built_ins_are_right_at_1e150(build):
    x = np.array([[-1e150]])
    assert build().f(x)[0] == pytest.approx(float(mpmath.mpf(1e150) ** 1.2 / 1.2))
    assert build().grad(x)[0, 0] == pytest.approx(-1e30)


@pytest.mark.parametrize(
    "options",
    [{"dim": 0}, {"dim": 10**9}, {"gamma": 1.5}, {"scale": 0}, {"height": math.nan}, {"shift": "a"}],
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        potentials.holder_well(**options)


def test_resizing_keeps_the_factor():
    line = Potential.from_formula("x^2 + cos(x)")
    assert set(line.with_dim(5).with_dim(3).factors) == {line}
    assert line.with_dim(5).with_dim(1) is line
    with pytest.raises(InputError, match="dim must be 2"):
        Potential(squares, lambda x: 2 * x, 2).with_dim(3)


def test_a_pickled_potential_keeps_its_shared_factors_and_values():
    potential = Potential.from_formula("x1^2 + abs(x2)^1.5 + x3^2 + 1")
    potential.check()
    copy = pickle.loads(cloudpickle.dumps(potential))
    assert copy.factors[0] is copy.factors[2] is not copy.factors[1]
    assert copy.f(np.ones((1, 3))) == 4
    assert copy.fingerprint == potential.fingerprint is not None


def test_the_factors_of_a_formula_add_up_to_it():
    potential = Potential.from_formula("((x1 - 1)^2 + cosh(x2))/2 + 3 + x1^4")
    x = np.random.default_rng(0).standard_normal((5, 2))
    parts = [factor.v(column) for factor, column in zip(potential.factors, x.T, strict=True)]
    np.testing.assert_allclose(sum(parts), potential.f(x))
    assert potential.f(potential.minima)[0] == pytest.approx(potential.f_star)
    assert Potential.from_formula("x1^2 + x2^2 + x1*x2").factors is None


@pytest.mark.parametrize(
    "formula",
    [
        "log(cosh(x1 - x2)) + log(1 + exp(x1)) * erf(x2) + atan(x1*x2)",
        "max(x1, x2^2) + min(x1, 0.3) + abs(x1 - x2)^1.5 + sqrt(1 + x2^2)",
        "(1 + x1^2)^tanh(x2) + 2^sin(x1) / (2 + cos(x2)) + asinh(x1)",
    ],
)
def test_a_formula_has_the_gradient_of_its_values(formula):
    potential = Potential.from_formula(formula)
    check_gradient(potential.f, potential.grad, 2, potential.shows_detail)
    with pytest.raises(InputError, match="does not match"):
        check_gradient(potential.f, lambda x: potential.grad(x) * [1, 1.002], 2, potential.shows_detail)


@pytest.mark.parametrize(
    ("formula", "slope"),
    [("abs(x)^1.2", [0]), ("sqrt(x^2)", [0]), ("sqrt(abs(x))", [0]), ("(x1^2 + x2^2)^0.6 + x1/2", [0.5, 0])],
)
def test_the_gradient_at_a_cusp_is_finite(formula, slope):
    assert Potential.from_formula(formula).grad(np.zeros((1, len(slope))))[0] == pytest.approx(slope)


@pytest.mark.parametrize(
    ("formula", "growth"),
    [
        ("abs(x)^1.2 + 1e9", 1.2),
        ("abs(x)^1.2 * log(2 + x^2)", 1.2),
        ("abs(x)^1.2 + abs(x)^1.19", 1.2),
        ("x^2 * (2 + sin(x))", 2),
        ("log(1 + x^2)", 0),
        ("exp(x) - x", math.inf),
        ("(1 + x1^2 + x2^2)^0.6 + max(x1 + x2, 0)^3", 3),
    ],
)
def test_growth_is_the_exact_exponent_in_the_fastest_direction(formula, growth):
    assert Potential.from_formula(formula).growth == growth


def test_an_overflow_inside_f_is_not_exponential_growth():
    assert Potential.separable(lambda x: np.log(np.cosh(x)), np.tanh).growth == 1


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(101, 400), st.floats(-1e3, 1e3), st.floats(1e-2, 1e2))
def test_the_search_finds_any_shifted_power(hundredths, centre, scale):
    p = hundredths / 100
    potential = Potential.separable(
        lambda x: scale * (1 + (x - centre) ** 2) ** (p / 2),
        lambda x: scale * p * (x - centre) * (1 + (x - centre) ** 2) ** (p / 2 - 1),
    )
    assert potential.growth == p
    assert potential.minima.ravel() == pytest.approx([centre], abs=1e-9)


@pytest.mark.parametrize(
    ("formula", "wells"),
    [
        ("(1 + x^2)^0.6 - 5000*exp(-100*(x - 700)^2)", [700, 0]),
        ("x^2 - 3*exp(-((x - 1.2345)/0.001)^2)", [1.2345, 0]),
    ],
)
def test_far_and_narrow_wells_are_listed(formula, wells):
    assert Potential.from_formula(formula).minima.ravel() == pytest.approx(wells, abs=1e-4)


def test_the_search_finds_the_deepest_of_a_thousand_rotated_wells():
    wells = potentials.holder_well(10)
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((10, 10)))[0]
    rotated = Potential(lambda x: wells.f(x @ turn), lambda x: wells.grad(x @ turn) @ turn.T, 10)
    assert rotated.f_star == pytest.approx(wells.f_star, rel=1e-10)


@pytest.mark.parametrize(
    "formula",
    [
        "x^3",
        "exp(x)",
        "-exp(-x^2)",
        "3",
        "x^2 + log(x^2)",
        "(x1 - 0.3*x2)^2",
        "x1^2 + x2^2 + 3*x1*x2",
        "x2^2",
    ],
)
def test_an_f_with_no_confining_minimum_is_refused(formula):
    with pytest.raises(InputError, match="no minimum"):
        Potential.from_formula(formula).check()


@pytest.mark.parametrize(
    ("f", "grad", "cause"),
    [
        (squares, lambda x: x, "does not match"),
        (squares, lambda x: 2 * x[:, 0], r"gradient must map .* got shape \(24,\)"),
        (lambda x: (x**2).sum(), lambda x: 2 * x, r"f must map .* got shape \(\)"),
        (lambda x: math.exp(x), lambda x: x, "raised TypeError"),
        (lambda x: np.log(x[:, 0]), lambda x: 1 / x, "NaN"),
        (squares, lambda x: np.multiply(x, 2, out=x), "must not change"),
        (squares, lambda x: x / np.linalg.norm(x), "each row"),
        (squares, None, "must be a function"),
    ],
)
def test_bad_functions_are_refused_at_construction(f, grad, cause):
    with pytest.raises(InputError, match=cause):
        Potential(f, grad, dim=2)


def test_a_given_minimum_is_labelled_and_must_not_be_beaten():
    potential = Potential(squares, lambda x: 2 * x, 2, f_star=0)
    assert (potential.origins["f_star"], potential.origins["growth"]) == ("given", "searched")
    with pytest.raises(InputError, match="f_star must be the minimum"):
        Potential(squares, lambda x: 2 * x, 2, f_star=0.1).check()


def test_a_finite_sum_takes_its_gradient_from_the_batches():
    centres = np.random.default_rng(0).standard_normal((30, 2))

    def f(x):
        return ((x[:, None] - centres) ** 2).sum(axis=2).mean(axis=1)

    potential = Potential.finite_sum(f, lambda x, rows: 2 * (x - centres[rows].mean(axis=1)), 30, dim=2)
    assert potential.minima[0] == pytest.approx(centres.mean(axis=0))
    with pytest.raises(InputError, match="batch_grad"):
        Potential.finite_sum(f, lambda x, rows: 2 * (x[:, None] - centres[rows]).sum(axis=1) / 30, 30, dim=2)
