import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flmc_theory.judging.slopes import Curve, decay_rate, limiting_slope


def curve(position, logs, error=1e-6):
    return Curve(np.asarray(position, dtype=float), logs, logs - error, logs + error)


def halvings(count):
    return math.log(2) * np.arange(count)


@given(st.floats(-3, 3), st.integers(3, 12))
def test_a_pure_power_is_recovered_to_its_noise(power, count):
    position = halvings(count)
    slope = limiting_slope(curve(position, power * position + 7))
    assert slope.lower <= power <= slope.upper
    assert slope.width < 1e-5


@given(st.floats(-2, 2), st.floats(-0.5, 2), st.floats(0.3, 2), st.integers(4, 8), st.sampled_from([1, 2, 3]))
def test_the_interval_holds_the_limit_of_a_power_with_a_correction(power, size, order, count, stride):
    position = stride * halvings(count)
    slope = limiting_slope(curve(position, power * position + np.log1p(size * np.exp(-order * position))))
    assert slope.lower <= power <= slope.upper


def test_the_last_slope_alone_would_miss_that_limit():
    position = halvings(5)
    bent = curve(position, np.log1p(np.exp(-position)))
    assert bent.chord(3, 4).upper < -0.05
    assert limiting_slope(bent).upper >= 0


def test_two_points_give_a_value_and_no_interval():
    slope = limiting_slope(curve([0, 1], np.array([0.0, 2.0])))
    assert (slope.value, slope.lower, slope.upper) == (2, -math.inf, math.inf)


def test_noisy_intervals_cover_and_exclude_a_wrong_power():
    rng, position, deviation = np.random.default_rng(0), halvings(6), 0.05
    noisy = (-position + deviation * rng.standard_normal(6) for _ in range(400))
    slopes = [limiting_slope(curve(position, logs, 1.96 * deviation)) for logs in noisy]
    assert np.mean([slope.lower <= -1 <= slope.upper for slope in slopes]) >= 0.95
    assert np.mean([slope.lower > -1.5 for slope in slopes]) >= 0.95


def test_a_late_turn_is_not_averaged_away_by_a_long_noisy_stretch():
    position = halvings(12)
    slope = limiting_slope(curve(position, -np.minimum(position, position[-3]), 0.05))
    assert slope.lower <= 0 <= slope.upper


def test_a_dense_sweep_is_read_over_a_stretch_long_enough_to_beat_its_noise():
    position = np.linspace(0, 7, 2000)
    noisy = -position + 0.01 * np.random.default_rng(0).standard_normal(2000)
    slope = limiting_slope(curve(position, noisy, 0.0196))
    assert -1.1 < slope.lower <= -1 <= slope.upper < -0.9


def test_a_power_has_no_exponential_rate():
    time = np.array([2.0, 4, 8, 16])
    assert decay_rate(curve(time, -3 * np.log(time))) is None


def test_the_rate_of_two_exponentials_is_the_slower():
    time = np.array([2.0, 4, 8, 16])
    rate = decay_rate(curve(time, np.log(np.exp(-0.3 * time) + np.exp(-time))))
    assert rate.lower <= 0.3 <= rate.upper
    assert rate.value == pytest.approx(0.3, abs=1e-3)
