"""The pieces of a step, each against what it must do to a known law."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from flmc_theory import stable
from flmc_theory.grid import evolve, motion, noise
from flmc_theory.grid.line import PanelLine
from flmc_theory.grid.mesh import Mesh, as_matrix
from flmc_theory.grid.motion import flow_change, map_change
from flmc_theory.grid.noise import Jumps, noise_change
from flmc_theory.numerics.panels import basis, gauss

ORDER = 8
MESH = Mesh.balanced(0.0, np.sinh(np.linspace(-10, 10, 41)))
COARSE = Mesh.balanced(0.0, np.sinh(np.linspace(-4, 4, 11)))
X = np.array([-40.0, -3.0, -0.4, 0.2, 1.7, 300.0])


def stable_law(mesh, alpha):
    shares, weights = gauss(20)
    law = np.zeros((len(mesh) + 2, ORDER))
    law[1:-1] = (stable.pdf(mesh.at(shares), alpha) * mesh.widths[:, None] * weights) @ basis(shares, ORDER)
    law[[0, -1], 0] = stable.sf(mesh.edges[-1], alpha)
    return law


def cdf_after(change, alpha):
    return PanelLine(MESH, evolve.after_steps(change, stable_law(MESH, alpha), 1), (alpha, alpha)).tail(X, -1)


@given(st.floats(1.1, 2), st.floats(-8, 0.5))
def test_noise_adds_to_the_scale_as_a_stable_law_does(alpha, log_duration):
    duration = 10**log_duration
    found = cdf_after(noise_change(MESH, ORDER, Jumps.of_step(alpha, 1.0, duration)), alpha)
    before = PanelLine(MESH, stable_law(MESH, alpha), (alpha, alpha)).tail(X, -1)
    change = stable.cdf(X / (1 + duration) ** (1 / alpha), alpha) - stable.cdf(X, alpha)
    assert np.abs(found - before - change).max() < 1e-3 * np.abs(change).max()


@pytest.mark.parametrize("factor", [0.9, 1 - 1e-10, -0.5, 1.3])
def test_a_linear_map_rescales_the_law(factor):
    found = cdf_after(map_change(MESH, ORDER, lambda x: (factor - 1) * x, (1.5, 1.5)), 1.5)
    assert found == pytest.approx(stable.cdf(X / abs(factor), 1.5), abs=1e-6)


def test_a_map_that_folds_adds_both_branches():
    found = cdf_after(map_change(MESH, ORDER, lambda x: np.abs(x) - x, (1.5, 1.5)), 1.5)
    assert found == pytest.approx(np.maximum(2 * stable.cdf(X, 1.5) - 1, 0), abs=1e-6)


@given(st.floats(1.1, 2), st.floats(-6, 1), st.floats(-3, 3))
def test_a_step_conserves_mass_before_it_is_made_to(alpha, log_duration, wave):
    size = 10**log_duration
    with patch.object(noise, "conserving", np.copy), patch.object(motion, "conserving", np.copy):
        shaken = noise_change(COARSE, ORDER, Jumps.of_step(alpha, 1.0, size))
        moved = map_change(COARSE, ORDER, lambda x: size * np.sin(wave * x + 1), (alpha, alpha))
    for change in (shaken, moved):  # the end panels hand what leaves them to `conserving`
        assert np.abs(change[:, 0, 2:-2].sum(axis=0)).max() < 1e-6 * np.abs(change).max()


def test_squaring_and_rational_steps_match_the_direct_routes():
    generator = noise_change(COARSE, ORDER, Jumps.per_unit_time(1.5, 1.0, 1e-2))
    generator += flow_change(COARSE, ORDER, lambda x: -np.tanh(x), (1.5, 1.5))
    matrix, law = as_matrix(generator), stable_law(COARSE, 1.5)
    direct = expm(2 * matrix) @ law.ravel()
    assert evolve.after_time(generator, law, 2.0, 10, 5).ravel() == pytest.approx(direct, abs=1e-9)
    direct = np.linalg.matrix_power(np.eye(len(matrix)) + 1e-4 * matrix, 12_345) @ law.ravel()
    assert evolve.after_steps(1e-4 * generator, law, 12_345).ravel() == pytest.approx(direct, abs=1e-10)
