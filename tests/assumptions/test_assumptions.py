import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flmc_theory as ft

HOLDER_WELL = "(1 + x^2)^0.6/1.2 + 2*exp(-(x - 0.3)^2/2)"
formula = ft.Potential.from_formula


@pytest.mark.parametrize("potential", [ft.potentials.holder_well(), formula(HOLDER_WELL)])
def test_the_constants_of_holder_well(potential):
    found = ft.audit(potential, alpha=1.8)
    assert (found.gamma, found.holder, found.dissipative, found.mean_is_finite) == (0.2, True, True, True)
    expected = (1.775044, found.c, 2.045149, 0.323569, 1.25, 1.8)
    assert (found.M, found.m, found.b, found.eta_max, *found.q_window) == pytest.approx(expected, abs=1e-6)
    wide = ft.audit(potential.with_dim(8), alpha=1.8)
    assert (wide.M, wide.m, wide.b) == pytest.approx((found.M * 8**0.4, found.m, 8 * found.b))


@pytest.mark.parametrize("dim", [1, 5])
def test_the_search_finds_the_proved_constants_of_power(dim):
    power = ft.potentials.power(dim, gamma=0.3, scale=2)
    proved, searched = ft.audit(power, 1.5), ft.audit(ft.Potential(power.f, power.grad, dim), 1.5)
    assert (proved.M, proved.m, proved.b) == pytest.approx((proved.c * 2 * 2**0.7, proved.c * 2, 0))
    assert (searched.M, searched.m, searched.b) == pytest.approx((proved.M, proved.m, 0), abs=1e-8)
    assert (proved.origins["M"], searched.origins["M"]) == ("proved", "searched")


def test_a_quadratic_form_has_its_extreme_eigenvalues():
    root = np.random.default_rng(0).standard_normal((10, 10))
    matrix = root @ root.T + np.eye(10)
    form = ft.Potential(lambda x: ((x @ matrix) * x).sum(axis=1) / 2, lambda x: x @ matrix, 10)
    found = ft.audit(form, alpha=2)
    assert (found.m, found.M) == pytest.approx(np.linalg.eigvalsh(matrix)[[0, -1]], rel=1e-6)


def test_m_gives_way_where_its_limit_has_no_finite_b():
    found = ft.audit(formula("(x - 1)^2/2"), alpha=2)
    assert found.m == 0.9
    assert [b for _, b in found.trade_off] == pytest.approx([1 / (4 * (1 - m)) for m, _ in found.trade_off])


def test_a_slowly_fading_power_does_not_hide_m():
    assert ft.audit(formula("(1 + x^2)^0.6 + (1 + x^2)^0.595"), alpha=2).m == pytest.approx(1.2)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.floats(0, 1), st.floats(0.2, 5), st.floats(-5, 20), st.floats(-4, 4), st.integers(1, 3))
def test_random_points_meet_both_inequalities(gamma, scale, height, shift, dim):
    potential = ft.potentials.holder_well(dim, gamma, scale, height, shift)
    found = ft.audit(potential, alpha=1.7)
    x, y = 2 * np.random.default_rng(0).standard_cauchy((2, 20_000, dim))
    change = found.c * np.linalg.norm(potential.grad(x) - potential.grad(y), axis=1)
    assert (change <= found.M * np.linalg.norm(x - y, axis=1) ** gamma * (1 + 1e-8)).all()
    pull = found.c * (x * potential.grad(x)).sum(axis=1)
    for m, b in found.trade_off:
        assert (pull + b >= m * np.linalg.norm(x, axis=1) ** (1 + gamma) * (1 - 1e-8)).all()


@pytest.mark.parametrize(
    ("text", "holder", "dissipative"),
    [
        ("x^4/4 - x^2/2", False, True),
        ("x^2 + abs(x - 0.37)", False, True),
        ("abs(x)^1.2 + abs(x - 2.3)^1.1", False, True),
        ("abs(x)^1.2 * log(2 + x^2)", False, True),
        ("x^2 + sin(x^2)/2", False, True),
        ("x^2 + 1/x^2", False, False),
        ("abs(x)^1.2 / log(3 + x^2)", True, False),
        ("log(1 + x^2)", True, False),
        ("x1^2 + sqrt(1 + x2^2)", True, False),
        ("(x1 - 0.3*x2)^2 + (1 + x1^2 + x2^2)^0.6", True, False),
        ("(1 - x1)^2 + 100*(x2 - x1^2)^2", False, False),
        ("x^2 + 10*sin(3*x)", True, True),
        ("abs(x)", True, True),
    ],
)
def test_each_failure_is_found_and_has_a_witness(text, holder, dissipative):
    found = ft.audit(formula(text), alpha=2)
    assert (found.holder, found.dissipative) == (holder, dissipative)
    assert (math.isnan(found.M), math.isnan(found.m)) == (not holder, not dissipative)
    assert len(found.witnesses) == 2 - holder - dissipative


def test_the_witness_of_double_well_can_be_checked():
    potential = ft.potentials.double_well(3)
    report = json.loads(json.dumps(ft.audit(potential, 1.8).to_dict(), allow_nan=False))
    pair = np.array(report["witnesses"]["holder"]["points"])
    assert np.linalg.norm(np.subtract(*potential.grad(pair))) > 1e4 * np.linalg.norm(np.subtract(*pair))
    assert (report["M"], report["holder"], report["dissipative"]) == (None, False, True)


def test_the_drifts_part_without_limit_below_alpha_two():
    sizes = np.abs(list(ft.audit(ft.potentials.holder_well(), 1.8).drift_difference.values()))
    assert sizes[-1] > 1e10 > 1 > sizes[0]
    assert not any(ft.audit(ft.potentials.holder_well(), 2).drift_difference.values())


def test_given_constants_are_used_if_they_hold():
    found = ft.audit(formula("x^2/2", constants={"M": 3, "m": 0.5, "b": 1}), alpha=2)
    assert (found.M, found.m, found.b, found.origins["M"]) == (3, 0.5, 1, "given")
    for constants in ({"M": 0.9}, {"m": 1.1}, {"m": 0.5, "b": 0.1}):
        with pytest.raises(ft.InputError, match="does not hold"):
            ft.audit(formula("(x - 1)^2/2", constants=constants), alpha=2)
