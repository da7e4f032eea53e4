import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import flmc_theory as ft
from flmc_theory.quantities import transport
from tests.reference import CASES, setting_of

P = np.array([[0, 0], [1, 0]])
Q = P + np.array([3, 4])
seeds, orders = st.integers(0, 10**6), st.floats(1, 3)


def on_an_axis(values):
    return np.column_stack([values, np.zeros(len(values))])


@pytest.mark.parametrize("q", [1, 1.5, 2])
def test_it_is_euclidean_with_the_root_taken(q):
    assert ft.wasserstein(P, Q, q=q).value == pytest.approx(5)


def test_integers_and_weights():
    assert ft.wasserstein([0, 1], [3, 4]).value == pytest.approx(3)
    assert ft.wasserstein([2, 0], [1, 3], q=1, x_weights=[1, 3]).value == pytest.approx(1.5)


def test_far_from_the_origin():
    assert ft.wasserstein([[1e8, 0]], [[1e8 + 1, 0]], q=2).value == pytest.approx(1)


@pytest.mark.parametrize("outliers", [[1e9], [1e4, 1e9, 1e15], [1e100]])
def test_shared_outliers_do_not_hide_the_rest(outliers):
    x, y = on_an_axis([0, 1, 2, 3, 4, *outliers]), on_an_axis([7, 6, 5, 4, 3, *outliers])
    assert ft.wasserstein(x, y, q=2).value == pytest.approx(math.sqrt(45 / len(x)))


def test_tiny_weights_count_on_both_far_sides():
    for side in (-1, 1):
        found = ft.wasserstein([0, side * 1e30], [0], q=1, x_weights=[1, 1e-30])
        assert found.value == pytest.approx(1)


@given(seeds, orders, st.sampled_from([1e-9, 1.0, 1e120]), st.integers(1, 3))
def test_it_matches_an_assignment_solver_at_any_scale(seed, q, scale, dim):
    x, y = ft.stable.rvs(1.1, (2, 30, dim), seed)
    costs = cdist(x, y) ** q
    expected = costs[linear_sum_assignment(costs)].mean() ** (1 / q)
    assert ft.wasserstein(scale * x, scale * y, q).value == pytest.approx(scale * expected, rel=1e-7, abs=0)


@given(seeds, orders)
def test_the_line_and_the_plane_agree_on_weighted_points(seed, q):
    rng = np.random.default_rng(seed)
    x, y, weights = rng.normal(size=9), rng.normal(size=14), (rng.random(9), rng.random(14))
    in_plane = ft.wasserstein(on_an_axis(x), on_an_axis(y), q, *weights)
    assert ft.wasserstein(x, y, q, *weights).value == pytest.approx(in_plane.value, rel=1e-7)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (([0, math.nan], [1]), "NaN"),
        (([0], [math.inf]), "infinite"),
        (([0, 1], [1], 1, [2, -1]), "negative"),
        (([], [1]), "empty"),
        ((P, [[1, 2, 3]]), "dimension"),
        ((P, Q, 0.5), "q must"),
        ((np.zeros((100_000, 2)), np.ones((100_000, 2))), "at most"),
    ],
)
def test_bad_input_is_named(arguments, named):
    with pytest.raises(ValueError, match=named):
        ft.wasserstein(*arguments)


def test_a_solve_that_stops_early_gives_no_number(monkeypatch):
    monkeypatch.setattr(transport, "_MOST_ITERATIONS", 5)
    with pytest.raises(ValueError, match="stopped"):
        ft.wasserstein(*ft.stable.rvs(1.5, (2, 50, 2)))


def test_a_distance_between_samples_is_shown_with_its_floor():
    found = ft.wasserstein(*ft.stable.rvs(2, (2, 5000)))
    assert found.value < 3 * found.noise_floor < 0.5
    assert "noise floor" in repr(found)
    assert "noise floor" in str(found)
    assert found.to_dict()["noise_floor"] == found.noise_floor


@pytest.mark.parametrize("importance", [False, True])
def test_intervals_between_simulated_laws_hold_the_true_distance(importance):
    setting, truth = setting_of(CASES[1]), CASES[1]["distances"]["X2-pi"]
    found = [
        ft.wasserstein(
            *(ft.simulate(setting, p, 2000, seed, importance=importance) for p in ("X2", "pi")), q=1.25
        )
        for seed in range(40)
    ]
    assert sum(one.lower <= truth <= one.upper for one in found) >= 31  # fewer has chance 2e-5 at 95%


def test_exact_laws_give_the_reference_and_a_bracket_in_more_dimensions():
    truth = CASES[0]["distances"]["X2-pi"]
    line, space = (
        ft.wasserstein(*(ft.exact_law(setting_of(CASES[0], dim), process) for process in ("X2", "pi")), q=1.4)
        for dim in (1, 8)
    )
    assert line.value == pytest.approx(truth, rel=0.005)
    assert space.kind == "bracket"
    assert space.lower == pytest.approx(math.sqrt(8) * truth, rel=0.005)
    assert space.lower < space.upper < 0.95 * 8 ** (1 / 1.4) * truth


def test_a_distance_that_does_not_exist_is_infinite():
    setting = replace(setting_of(CASES[0]), alpha=1.3)
    assert (
        ft.wasserstein(ft.simulate(setting, "X2", 200), ft.simulate(setting, "pi", 200), q=1.4).value
        == math.inf
    )
