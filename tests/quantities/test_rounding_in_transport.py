"""At a high order, the q-th root of a rounding error is far from small."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flmc_theory as ft


def test_a_sample_is_at_distance_0_from_its_own_repetition():
    assert ft.wasserstein(np.arange(10.0), np.repeat(np.arange(10.0), 3), q=20).value == 0


@given(st.integers(0, 10**6), st.integers(1, 3000), st.integers(2, 11))
def test_splitting_weighted_points_moves_nothing(seed, count, copies):
    rng = np.random.default_rng(seed)
    x, weights = rng.standard_cauchy(count), rng.random(count) ** 8
    assert ft.wasserstein(x, np.repeat(x, copies), 20, weights, np.repeat(weights / 7, copies)).value == 0


@pytest.mark.parametrize(("gap", "shared"), [(1, 1e30), (1e-200, 1), (1e20, -1e308)])
def test_a_shared_far_point_does_not_hide_a_gap(gap, shared):
    found = ft.wasserstein([0, shared], [gap, shared], q=20).value
    assert found == pytest.approx(gap * 0.5 ** (1 / 20), rel=1e-14, abs=0)


def test_a_small_but_real_difference_of_weights_counts():
    found = ft.wasserstein([0, 1], [0, 1], 20, [0.25, 0.75], [0.25 + 2.0**-40, 0.75 - 2.0**-40])
    assert found.value == pytest.approx(0.25, rel=1e-4)  # the mass is known to 2^-53 in 2^-40


@pytest.mark.parametrize("q", [1, 2, 20])
def test_weights_against_their_float32_copy_get_a_tiny_bracket_in_the_plane(q):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=50), rng.random(50)
    on_line = ft.wasserstein(x, x, q, weights, weights.astype("f4")).value
    slanted = np.outer(x, [0.6, 0.8])
    found = ft.wasserstein(slanted, slanted, q, weights, weights.astype("f4"))
    # Masses near 1e-9 move, and each is known to about 1e-16.
    assert found.lower * (1 - 1e-6) <= on_line <= found.upper * (1 + 1e-6)
    assert found.upper < 1.01 * found.lower


def test_ends_that_rounding_keeps_apart_are_shown_as_a_bracket():
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(50, 2)), rng.random(50)
    found = ft.wasserstein(x, x, 2, weights, weights * (1 + 1e-12 * rng.random(50)))
    assert (found.kind, str(found)[0]) == ("bracket", "[")
    assert found.lower < found.upper < 1e-5


def test_pandas_weights_follow_their_labels():
    x, weights = pd.Series([2, 0]), pd.Series([1, 3])
    assert ft.wasserstein(x, [1, 3], q=1, x_weights=weights[::-1]).value == pytest.approx(1.5)
