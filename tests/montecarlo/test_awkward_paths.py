"""One path in an awkward place does not end a run, and still goes the right way."""

import numpy as np
import pytest

import flmc_theory as ft
from flmc_theory.montecarlo.axis_lines import Lines, Ruler, Windows
from flmc_theory.numerics.flow import flow
from flmc_theory.processes.fractional_drift import fractional_drift


def test_x3s_drift_points_inward_at_a_windows_end():
    potential = ft.Potential.from_formula("(1+x1^2+x2^2)^0.6 + log(1+(x2-3*tanh(x1))^2)")
    x, first = np.array([[8.2407, 0.0873]]), np.array([0])
    windows = Windows(potential, 2.0, Ruler(1.8, 37, 4.0), 1)
    windows.centres[0, 0], windows.reaches[0, 0] = -0.859, 9.1053  # where the spline's ringing reverses it
    lines = Lines(windows, x, first, first)
    exact = fractional_drift(potential, x, 1.8, 2.0)[0, 0]
    assert 0.3 < lines.stride[0] * np.exp(lines.log_rate[0]) / exact < 3


def test_x3_comes_back_from_a_jump_to_where_f_overflows():
    setting = ft.Setting(ft.Potential.from_formula("cosh(x1) + cosh(x2 - x1/2)"), steps=2)
    increments = np.zeros((4, 2, 2))
    increments[0, 0, 0] = 1e6
    points = ft.simulate(setting, "X3", increments=increments).points
    assert 0.5 < points[0, 0] < 4 and np.abs(points[1:]).max() < 0.01


def test_a_flow_follows_one_point_in_a_very_steep_valley():
    def velocity(x):
        return np.column_stack([-x[:, 0], -1e8 * x[:, 0] ** 2 * (x[:, 1] - x[:, 0])])

    ends = flow(velocity, np.array([[0.0, 1], [1, 2]]), 1.0, 0.01, 1e-3)
    assert ends == pytest.approx(np.array([[0, 1], [np.exp(-1), np.exp(-1)]]), abs=1e-4)
