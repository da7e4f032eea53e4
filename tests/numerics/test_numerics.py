import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flmc_theory.numerics.flow import flow
from flmc_theory.numerics.panels import Panels
from flmc_theory.numerics.table import Table


@given(st.floats(0.1, 20), st.floats(-3, 3))
def test_a_table_matches_its_function_even_across_a_jump(frequency, jump_at):
    asked = []

    def function(x):
        asked.extend(x)
        return np.sin(frequency * x) + (x > jump_at)

    table = Table(function, lambda x, _: np.full_like(x, 5e-10), 1e-6, 4, lambda width: 16 * width)
    x = np.r_[np.linspace(-9, 9, 2001), jump_at + np.linspace(-1e-3, 1e-3, 101), 0, 1e-12]
    np.testing.assert_allclose(table(x), function(x), rtol=0, atol=1e-9)
    asked.clear()
    table(np.linspace(-4, 4, 1000))
    assert len(asked) < 10  # the cells give the values, but for the one across the jump


@given(st.floats(0.01, 3))
def test_flow_returns_from_far_away_exactly(duration):
    x = np.array([[-1e6], [-2.0], [0.0], [0.3], [50.0]])
    np.testing.assert_allclose(
        flow(lambda y: -(y**3), x, duration, 1), x / np.sqrt(1 + 2 * duration * x**2), atol=1e-9
    )


def test_flow_comes_to_rest_at_a_cusp():
    x = np.array([[0.01], [-0.5], [3.0]])
    exact = np.sign(x) * np.maximum(np.abs(x) ** 0.8 - 0.8 * 0.5, 0) ** 1.25
    np.testing.assert_allclose(flow(lambda y: -np.sign(y) * np.abs(y) ** 0.2, x, 0.5, 1), exact, atol=1e-7)


@given(st.floats(0.001, 0.999), st.floats(-0.999, 0.999) | st.sampled_from([-0.3, -0.29, 0.5]))
def test_singular_kernel_is_integrated_exactly(order, x):
    panels = Panels(np.array([-1, -0.3, -0.29, 0.5, 1]))
    exact = ((1 + x) ** order + (1 - x) ** order) / order
    assert panels.power_kernel(np.array([x]), order).sum() == pytest.approx(exact, rel=1e-9)
