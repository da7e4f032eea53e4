import contextlib
import math
import random
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flmc_theory import InputError, formulas
from flmc_theory.formulas import wide
from flmc_theory.formulas.program import compile_gradient
from flmc_theory.potentials import Potential
from tests import formula_fuzz


def value(text, **names):
    return formulas.evaluator(formulas.parse(text, names), names)(**names)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2 + 1", -8),
        ("2^x^2 / 2^8", 2),
        ("x**-1 − 1/3", 0),
        ("Exp(ln(x)) · pi", 3 * math.pi),
        ("max(1, x, 2) + min(x, 2) + abs(1 - x)", 7),
        ("x²\n + 1e-1", 9.1),
        ("log(cosh(1000*x))", 3000 - math.log(2)),
        ("log(1 + exp(1000*x))", 3000),
        ("-log(2*exp(-1000*x) + exp(-2000*x))", 3000 - math.log(2)),
    ],
)
def test_a_formula_has_its_usual_meaning(text, expected):
    assert value(text, x=3.0) == pytest.approx(expected, abs=1e-12)


def test_lambda_and_gamma_are_ordinary_names():
    assert value("λ * gamma + lambda", **{"lambda": 2.0, "gamma": 3.0}) == 8


def test_a_constant_takes_the_shape_of_the_arguments():
    assert value("2", x=np.zeros(3)).tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "9^9^9^9",
        "(((x+x)^999)^999)^999",
        "exp(exp(exp(exp(9))))",
        "x.real",
        "[x]",
        "x if x else 1",
        "x # + 1",
        "2x",
        "y",
        "1/0",
        "sqrt(-1)",
        "(-2)^x",
        "exp(x, x)",
        "",
        pytest.param("(" * 500 + "x" + ")" * 500, id="brackets"),
        pytest.param("exp(" * 40 + "x" + ")" * 40, id="depth"),
        pytest.param("x+" * 20_000 + "x", id="length"),
    ],
)
def test_what_is_not_a_small_real_formula_is_refused_in_one_line(text):
    with pytest.raises(InputError, match="formula") as refusal:
        formulas.parse(text, ["x"])
    assert "\n" not in str(refusal.value)


def test_a_formula_is_not_run(tmp_path):
    with pytest.raises(InputError):
        formulas.parse(f"open({str(tmp_path / 'made')!r}, 'w')", ["x"])
    assert not list(tmp_path.iterdir())


TEXTS = st.recursive(
    st.sampled_from(["x", "0", "2", "0.5", "999", "1e300", "(-1)"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/^"), inner)
        | st.builds("{}({})".format, st.sampled_from(["exp", "log", "sqrt", "abs", "cosh", "tan"]), inner)
    ),
    max_leaves=8,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS)
def test_any_formula_is_either_refused_or_evaluated_quietly(text):
    try:
        result = value(text, x=np.array([-1.0, 0.0, 2.0]))
    except InputError:
        return
    assert result.shape == (3,)
    assert result.dtype == float


def test_fuzzed_texts_give_a_potential_or_an_input_error():
    read = []
    for seed in range(200):
        with contextlib.suppress(InputError):
            read.append(Potential.from_formula(formula_fuzz.text_from(seed)))
    assert 20 < len(read) < 180


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_wide_numbers_agree_with_floats_where_those_suffice(seed):
    rng = random.Random(seed)
    text = re.sub(r"1e-?300|999|1000", "1.5", formula_fuzz.grown(rng, ["x"], 6))
    x = [np.array([rng.uniform(-2, 2)])]
    try:
        expression = formulas.parse(text, ["x"])
    except InputError:
        return
    (plain,), doubtful = compile_gradient(expression, ["x"], scaled=False).in_floats(x)
    (scaled,) = compile_gradient(expression, ["x"], scaled=True).in_wide_numbers(x)
    if not np.any(doubtful):
        assert wide.narrow(scaled) == pytest.approx(plain, rel=1e-8, abs=1e-10)
