"""f and its gradient against mpmath, from the wells out to where float64 ends."""

import math
import pickle

import cloudpickle
import mpmath
import numpy as np
import pytest
from scipy import stats

from flmc_theory import InputError, Potential

RADII = [0.37, 3.3, 17.0, 26.9, 36.3, 40.4, 150.1, 720.0, 1.3e4, 1.1e9, 1.7e20, 1.3e60, 1.1e140]
NAMES = "exp log cosh sinh tanh sin cos sqrt asinh erf".split()  # noqa: SIM905


def exactly(formula, x):
    """The value and the gradient at one point, with digits enough for any cancellation of powers."""
    names = {name: getattr(mpmath, name) for name in NAMES}

    def f(point):
        coordinates = {f"x{axis + 1}": value for axis, value in enumerate(point)}
        return eval(formula.replace("^", "**"), names | coordinates | {"x": point[0]})

    with mpmath.workdps(80 + 4 * max(0, int(math.log10(np.abs(x).max())))):
        point, step = np.array([mpmath.mpf(value) for value in x]), mpmath.mpf(10) ** -25
        slopes = [(f(point + step * axis) - f(point - step * axis)) / (2 * step) for axis in np.eye(len(x))]
        return float(f(point)), np.array(slopes, float)


def assert_matches(potential, formula, tolerance, radii=RADII):
    rays = np.array([[1.0], [-1.0]] if potential.dim == 1 else [[0.8, 0.6], [-0.28, 0.96], [-0.6, -0.8]])
    x = np.concatenate([radius * rays for radius in radii])
    for point, value, slope in zip(x, potential.f(x), potential.grad(x), strict=True):
        true_value, true_slope = exactly(formula, point)
        assert value == pytest.approx(true_value, rel=tolerance), point
        assert slope == pytest.approx(true_slope, abs=tolerance * np.abs(true_slope).max()), point


@pytest.mark.parametrize(
    "formula",
    [
        "(1+x^2)^0.6 + 2/(1+exp(-5*x))",
        "log(2*cosh(x))",
        "log(cosh(x)^2 + 1) + 1/cosh(x)",
        "log(exp(x)/2 + exp(-x)/2) + sinh(x)/cosh(x)",
        "x^2/2 + max(0, 1-x^2)^0.9",
        "x^2 + ((1 - x^2/3 + abs(1 - x^2/3))/2)^0.9",
        "-log((1+x^2)*exp(-(x-3)^2/2) + 0.3*x^4*exp(-(x+3)^2/0.5))",
        "-log(exp(-x^2)^0.6 + (exp(-(x-1)^2) + exp(-2*x^2))^0.3)",
        "x/tanh(x)",
        "(1+x^2)^0.6 + (max(x, 1) - 1)^1.1 + (x - min(x, 2))^1.1",
        "x*tanh(x) + asinh(exp(x))",
        "(1 + x^8)^0.15",
        "(1+x^2)^0.6 - log(1 - 1/(1+exp(-x))) - log(exp(2*x)/(1+exp(2*x)))",
        "-log(exp(-((x1-2)^2+x2^2)/2)+exp(-((x1+2)^2+(x2-1)^2)/2))",
        "-log(exp(-(x1-2)^2/2)*exp(-x2^2/2)*(1+x2^2) + exp(-(x1+2)^2/2)*exp(-(x2-1)^2/2)*(1+x2^2))",
        "log(cosh(x1)*cosh(x2) + cosh(x1 - 2*x2))",
    ],
)
def test_a_formula_is_right_at_any_x(formula):
    potential = Potential.from_formula(formula)
    far = [radius for radius in RADII if radius < 100 or "log(1 - " not in formula]  # beyond mpmath's digits
    assert_matches(potential, formula, 1e-11, far)
    assert potential.continued_from == math.inf


@pytest.mark.parametrize(
    ("formula", "value", "slope"),
    [
        ("x^2 - log(1 - 1/(1+exp(-x)))", 1e6 + 1e3, 2001),
        ("x^2 - log(1 - tanh(x))", 1e6 + 2e3 - math.log(2), 2002),
        ("x^2 - log(1 + erf(-x))", 1e6 - float(mpmath.log(mpmath.erfc(1e3))), 4000.001),
    ],
)
def test_one_minus_a_probability_keeps_its_digits(formula, value, slope):
    potential, x = Potential.from_formula(formula), np.array([[1e3]])
    assert (potential.f(x)[0], potential.grad(x)[0, 0]) == pytest.approx((value, slope), rel=1e-11)


@pytest.mark.parametrize(
    ("formula", "growth"),
    [
        ("log(cosh(x)) - abs(x) + 2*log(1+x^2)", 0),
        ("(x+1)^2 - x^2 + (1+x^2)^0.6", 1.2),
        ("(x/3+1)^2 - x^2/9 + (1+x^2)^0.6", 1.2),
        ("(1+x^2)^1.5 - abs(x)^3", 1),
    ],
)
def test_cancellation_is_neither_growth_nor_flatness(formula, growth):
    potential = Potential.from_formula(formula)
    assert (potential.growth, potential.unknown_beyond) == (growth, math.inf)
    assert_matches(potential, formula, 1e-4)


def test_cancellation_is_mended_in_the_plane():
    formula = "sqrt(1+x1^2+x2^2) - sqrt(x1^2+x2^2) + 2*log(1+x1^2+x2^2)"
    assert_matches(Potential.from_formula(formula), formula, 1e-4)


def test_a_gradient_that_is_0_over_0_at_the_origin_is_the_mean_of_its_sides():
    cone = Potential(lambda x: np.linalg.norm(x, axis=1), lambda x: x / np.linalg.norm(x, axis=1)[:, None], 2)
    assert cone.grad(np.array([[0.0, 0], [0, 2]])).tolist() == [[0, 0], [0, 1]]


def test_a_sum_stays_separable_under_a_constant_factor():
    assert Potential.from_formula("pi*(x1^2 + log(cosh(x2)))/(2*sqrt(3))").factors is not None


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def mixture(width, density=lambda x, mean, width: np.exp(-((x - mean) ** 2) / (2 * width**2)), means=(2, -2)):
    def v(x):
        return -np.log(sum(density(x, mean, width) for mean in means))

    def dv(x):
        return sum((x - mean) / width**2 * density(x, mean, width) for mean in means) / np.exp(-v(x))

    return v, dv


def by_math(function):
    return np.vectorize(function, otypes=[float])


MIXTURE = "-log(exp(-(x-2)^2/(2*{0}^2)) + exp(-(x+2)^2/(2*{0}^2)))"
NAIVE = {
    "log(cosh(x))": (lambda x: np.log(np.cosh(x)), np.tanh),
    "log(cosh(x - 3))": (lambda x: np.log(np.cosh(x - 3)), lambda x: np.sinh(x - 3) / np.cosh(x - 3)),
    "x^2/2 - log(cosh(3*x))": (lambda x: x**2 / 2 - np.log(np.cosh(3 * x)), lambda x: x - 3 * np.tanh(3 * x)),
    MIXTURE.format(1): mixture(1),
    MIXTURE.format(0.1): mixture(0.1),
    MIXTURE.format(0.5) + " + log(0.5*sqrt(2*3.141592653589793))": mixture(0.5, stats.norm.pdf),
    "(x - 100)^2/2": mixture(1, means=[100]),
    "(1+x^2)^0.6 + log(1 + exp(x))": (
        lambda x: (1 + x**2) ** 0.6 - np.log(1 - sigmoid(x)),
        lambda x: 1.2 * x * (1 + x**2) ** -0.4 + sigmoid(x),
    ),
    "x^2 + log(1 + exp(x))": (
        lambda x: x**2 - np.log(1 - sigmoid(x)),
        lambda x: 2 * x + np.exp(x) / (1 + np.exp(x)),
    ),
    "(1+x^2)^0.6 + 2/(1+exp(-5*x))": (
        lambda x: (1 + x**2) ** 0.6 + 2 * sigmoid(5 * x),
        lambda x: 1.2 * x * (1 + x**2) ** -0.4 + 10 * np.exp(-5 * x) / (1 + np.exp(-5 * x)) ** 2,
    ),
    "log(exp(x) + exp(-2*x))": (
        by_math(lambda x: math.log(math.exp(x) + math.exp(-2 * x))),
        by_math(lambda x: (math.exp(x) - 2 * math.exp(-2 * x)) / (math.exp(x) + math.exp(-2 * x))),
    ),
    "(1 + x^4)^0.25": (lambda x: (1 + x**4) ** 0.25, lambda x: x**3 / (1 + x**4) ** 0.75),
}


@pytest.mark.parametrize("formula", NAIVE)
def test_naive_numpy_gives_the_numbers_and_the_growth_of_its_formula(formula):
    naive = Potential.separable(*NAIVE[formula])
    assert_matches(naive, formula, 1e-7)
    assert naive.growth == Potential.from_formula(formula).growth
    assert naive.continued_from < naive.unknown_beyond == math.inf


def test_a_naive_mixture_is_continued_in_the_plane():
    means = np.array([[2.0, 0], [-2, 1]])

    def weights(x):
        return np.exp(-((x[:, None] - means) ** 2).sum(axis=2) / 2)

    naive = Potential(
        lambda x: -np.log(weights(x).sum(axis=1)),
        lambda x: x - weights(x) @ means / weights(x).sum(axis=1, keepdims=True),
        dim=2,
    )
    assert_matches(naive, "-log(exp(-((x1-2)^2+x2^2)/2)+exp(-((x1+2)^2+(x2-1)^2)/2))", 1e-7)
    assert (naive.growth, naive.unknown_beyond) == (2, math.inf)


def test_a_naive_logistic_likelihood_is_continued_and_so_are_its_batches():
    features = np.array([[1.0, 0.5], [-2, 1], [0.3, -1]])

    def batch_grad(x, rows):
        odds = np.exp(np.einsum("id,ikd->ik", x, features[rows]))
        return x + np.einsum("ik,ikd->id", odds / (1 + odds), features[rows]) / rows.shape[1]

    naive = Potential.finite_sum(
        lambda x: (x**2).sum(axis=1) / 2 - np.log(1 - sigmoid(x @ features.T)).mean(axis=1), batch_grad, 3, 2
    )
    terms = "log(1+exp(x1+0.5*x2)) + log(1+exp(x2-2*x1)) + log(1+exp(0.3*x1-x2))"
    assert_matches(naive, f"(x1^2+x2^2)/2 + ({terms})/3", 1e-7)
    assert naive.batch_grad(np.array([[1e9, 0]]), np.array([[0]]))[0] == pytest.approx([1e9, 0], abs=2)


@pytest.mark.parametrize(
    ("v", "dv", "far"),
    [
        (lambda x: np.exp(x) - x, lambda x: np.exp(x) - 1, 800),
        (by_math(math.cosh), by_math(math.sinh), 800),
        (lambda x: np.sqrt(np.cosh(x)), lambda x: np.sinh(x) / np.sqrt(4 * np.cosh(x)), 2000),
        (lambda x: x**4, lambda x: 4 * x**3, 1e80),
        (
            lambda x: np.where(abs(x) < 50, x**2 + np.exp(-(x**2)), np.inf),
            lambda x: 2 * x * (1 - np.exp(-(x**2))),
            51,
        ),
        (lambda x: x**2 - np.log(stats.uniform.pdf(x, -40, 80)), lambda x: 2 * x, 41),
        (lambda x: -np.log(np.maximum(0, 1600 - x**2)), lambda x: 2 * x / (1600 - x**2), 41),
    ],
)
def test_a_true_overflow_or_a_wall_stays_infinite(v, dv, far):
    potential = Potential.separable(v, dv)
    assert potential.f(np.array([[far]], float))[0] == potential.unknown_beyond == math.inf


def test_growth_that_has_not_settled_is_unknown():
    def v(x):
        return np.log(np.cosh(x)) * np.log(2 + x**2)

    def dv(x):
        return np.tanh(x) * np.log(2 + x**2) + np.log(np.cosh(x)) * 2 * x / (2 + x**2)

    assert 500 < Potential.separable(v, dv, dim=3).unknown_beyond < 711


@pytest.mark.parametrize("means", [(-50, 50), (0, 100)])
def test_an_f_that_underflows_between_its_wells_is_refused_with_the_remedy(means):
    with pytest.raises(InputError, match=r"underflows .* between .*logsumexp"):
        Potential.separable(*mixture(1, means=means))


@pytest.mark.parametrize(
    ("v", "dv"),
    [
        (lambda x: x**2 + np.cos(x**2) / 4, lambda x: 2 * x - x * np.sin(x**2) / 2),
        (lambda x: np.hypot(1, x) + np.cos(3 * x), lambda x: x / np.hypot(1, x) - 3 * np.sin(3 * x)),
        (lambda x: np.maximum(abs(x) - 2, 0) ** 2, lambda x: 2 * np.sign(x) * np.maximum(abs(x) - 2, 0)),
        (lambda x: 1e9 + np.log1p(x**2), lambda x: 2 * x / (1 + x**2)),
    ],
)
def test_swings_flats_and_offsets_are_not_taken_for_noise(v, dv):
    assert Potential.separable(v, dv).continued_from == math.inf


def test_a_continued_potential_pickles_and_keeps_its_fingerprint():
    naive = Potential.separable(lambda x: np.log(np.cosh(x)), np.tanh, dim=2)
    copy = pickle.loads(cloudpickle.dumps(naive))
    assert copy.f(np.array([[1e5, -1e3]]))[0] == pytest.approx(101_000 - 2 * math.log(2), rel=1e-12)
    assert copy.fingerprint == naive.fingerprint is not None


@pytest.mark.parametrize(
    ("formula", "centre", "series"),
    [
        ("x/tanh(x)", 0, (1, 0, 1 / 3)),
        ("(x - 2)/(exp(x - 2) - 1) + (x - 2)^2", 2, (1, -1 / 2, 13 / 12)),
        ("(1 - cos(x))/x^2 + x^2", 0, (1 / 2, 0, 23 / 24)),
        ("log(sinh(x)/x)", 0, (0, 0, 1 / 6)),
    ],
)
def test_a_removable_singularity_is_removed(formula, centre, series):
    potential, taylor = Potential.from_formula(formula), np.polynomial.Polynomial(series)
    offsets = np.array([0, 1e-200, -1e-20, 1e-12, -1e-8, 1e-5])
    assert potential.v(centre + offsets) == pytest.approx(taylor(offsets), abs=1e-8)
    assert potential.dv(centre + offsets) == pytest.approx(taylor.deriv()(offsets), abs=1e-8)


def test_a_pickled_formula_rounds_exactly_as_the_original():
    potential = Potential.from_formula("sin(3*x)/7 + x^4/3 - log(1 + erf(x)) + 0.1*x + cos(x)")
    copy, x = pickle.loads(cloudpickle.dumps(potential)), np.linspace(-50, 50, 999)
    assert (copy.dv(x) == potential.dv(x)).all()
