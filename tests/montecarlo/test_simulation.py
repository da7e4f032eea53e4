import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import flmc_theory as ft
from flmc_theory.montecarlo import drift_maps
from flmc_theory.montecarlo.schedule import stretches
from flmc_theory.processes.process import Process
from tests.laws import follows, has_mean, is_stable, opaque

WELL = ft.Setting(ft.potentials.holder_well(), alpha=1.8, beta=2.0, eta=0.05, steps=40)
LINEAR = ft.Setting(ft.potentials.quadratic(), alpha=1.5, beta=2.0, eta=0.3, steps=5, x0=3.0)


def continuous_law(s, time):
    return s.x0 * math.exp(-s.c * time), (-math.expm1(-s.alpha * s.c * time) / (s.alpha * s.c * s.beta)) ** (
        1 / s.alpha
    )


def discrete_law(s, steps):
    rho = 1 - s.c * s.eta
    shrink = abs(rho) ** s.alpha
    return s.x0 * rho**steps, (s.eta / s.beta * (1 - shrink**steps) / (1 - shrink)) ** (1 / s.alpha)


def test_x1_and_x2_have_their_own_closed_forms_on_the_quadratic():
    laws = {"X1": continuous_law(LINEAR, LINEAR.time), "X2": discrete_law(LINEAR, LINEAR.steps)}
    for process in laws:
        points = ft.simulate(LINEAR, process, 50_000).points
        for name, law in laws.items():
            assert is_stable(points, LINEAR.alpha, *law) == (name == process)


def test_paths_are_saved_between_steps():
    time, rest = 0.737, 0.137
    centre, scale = discrete_law(LINEAR, 2)
    frozen = 1 - LINEAR.c * rest
    between = centre * frozen, ((scale * frozen) ** LINEAR.alpha + rest / LINEAR.beta) ** (1 / LINEAR.alpha)
    fla = ft.simulate(LINEAR, "X2", 50_000, times=[time, 0, LINEAR.time])
    assert is_stable(fla.trajectory[0], LINEAR.alpha, *between)
    assert not is_stable(fla.trajectory[0], LINEAR.alpha, centre, scale)
    assert is_stable(fla.points, LINEAR.alpha, *discrete_law(LINEAR, 5))
    assert (fla.trajectory[1] == 3).all()
    assert np.array_equal(fla.trajectory[2], fla.points)
    limit = ft.simulate(LINEAR, "X1", 50_000, times=[time])
    assert is_stable(limit.trajectory[0], LINEAR.alpha, *continuous_law(LINEAR, time))


@pytest.mark.parametrize("process", ["X1", "X2"])
def test_saving_at_steps_leaves_the_path_as_it_was(process):
    saved = ft.simulate(WELL, process, 200, times=np.arange(41) * 0.05)
    np.testing.assert_allclose(saved.points, ft.simulate(WELL, process, 200).points, atol=1e-7)


@given(st.integers(1, 30), st.integers(1, 4), st.lists(st.floats(0, 1), max_size=5))
def test_a_schedule_uses_each_increment_once_and_fills_the_time(cells, stride, shares):
    schedule = stretches(cells, 0.1, stride, np.array(shares) * cells)
    counters = [counter for part in schedule for counter in range(part.first, part.first + part.cells)]
    assert sorted(counters) == list(range(len(counters)))
    assert sum(part.cells * part.duration for part in schedule) == pytest.approx(0.1 * cells)


def test_fla_runs_exactly_as_defined_on_given_increments():
    setting = replace(WELL, potential=ft.potentials.holder_well(dim=3), x0=[0, 1, -2])
    xi = ft.stable.rvs(1.8, (50, 40, 3))
    x = np.tile(setting.start, (50, 1))
    for step in range(40):
        x = x - 0.05 * setting.c * setting.potential.grad(x) + (0.05 / 2) ** (1 / 1.8) * xi[:, step]
    np.testing.assert_allclose(
        ft.simulate(setting, "X2", increments=0.05 ** (1 / 1.8) * xi).points, x, atol=1e-7
    )


@pytest.mark.parametrize("importance", [False, True])
def test_the_compiled_loop_matches_the_plain_one(importance):
    wells = replace(WELL, potential=ft.potentials.holder_well(dim=2))
    tabled, direct = (
        ft.simulate(setting, "X2", 3000, importance=importance, substeps=2)
        for setting in (wells, replace(wells, potential=opaque(wells.potential, growth=1.2)))
    )
    np.testing.assert_allclose(tabled.points, direct.points, rtol=1e-7, atol=1e-7)
    assert np.array_equal(tabled.weights, direct.weights)


@pytest.mark.parametrize("process", ["X1", "X3"])
def test_tabulated_flows_match_an_ode_solver(process):
    def drift(_, x):
        if process == "X1":
            return -WELL.c * WELL.potential.dv(x)
        return ft.fractional_drift(WELL.potential, x, 1.8, 2.0)

    x = np.array([-6.0, -2.2, -0.4, 0.41, 1.7, 5.5])
    exact = solve_ivp(drift, (0, 0.05), x, method="DOP853", rtol=1e-13, atol=1e-13).y[:, -1]
    table = drift_maps.line_flow_tables(WELL.potential, Process(process), 1.8, 2.0, 0.05)[0.05]
    np.testing.assert_allclose(table(x), exact, rtol=0, atol=1e-9)


def test_processes_share_their_noise():
    x1, x2 = (ft.simulate(WELL, process, 2000, seed=3).points for process in ("X1", "X2"))
    assert np.median(np.abs(x1 - x2)) < WELL.eta
    assert np.median(np.abs(x1 - ft.simulate(WELL, "X2", 2000, seed=4).points)) > 10 * WELL.eta


@pytest.mark.parametrize("process", ["X1", "X2", "X3"])
def test_any_number_of_workers_gives_the_same_paths(process):
    one, three = (ft.simulate(WELL, process, 120_000, workers=n, importance=True) for n in (1, 3))
    assert np.array_equal(one.points, three.points)
    assert np.array_equal(one.weights, three.weights)


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        ft.simulate(replace(WELL, steps=steps), "X2", 200, workers=1, importance=True)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(100_000) < 2 * peak(100)


def test_x3_is_x1_at_alpha_two():
    gaussian = replace(WELL, alpha=2)
    assert np.array_equal(ft.simulate(gaussian, "X3", 100).points, ft.simulate(gaussian, "X1", 100).points)


@pytest.mark.parametrize("name", ["holder_well", "power", "double_well", "quadratic"])
def test_x3_keeps_pi_and_x1_does_not(name):
    setting = ft.Setting(getattr(ft.potentials, name)(), alpha=1.5, beta=2.0, eta=0.02, steps=50)
    start, cdf = ft.simulate(setting, "pi", 30_000), ft.exact_law(setting, "pi").cdf
    assert follows(start.points, cdf)
    assert follows(ft.simulate(setting, "X3", start=start).points, cdf)
    assert not follows(ft.simulate(setting, "X1", start=start).points, cdf)


def test_fla_overflows_on_the_double_well_and_the_others_do_not():
    setting = ft.Setting(ft.potentials.double_well(), alpha=1.5, beta=1, eta=0.01, steps=1000)
    fla = ft.simulate(setting, "X2", 10_000)
    assert len(fla.points) == 10_000
    assert 0.065 < fla.lost / 10_000 < 0.095  # about 8%, with a standard error of 0.3%
    assert "overflowed" in repr(fla)
    assert ft.simulate(setting, "X1", 10_000).lost == ft.simulate(setting, "X3", 10_000).lost == 0
    assert ft.simulate(setting, "X2", 10_000, tamed=True).lost == 0


def test_importance_weights_keep_the_law_and_reach_its_far_tail():
    # A few paths just past each level carry most of its weight, so a standard error needs this many.
    law = ft.simulate(LINEAR, "X2", 1_000_000, importance=True)
    centre, scale = discrete_law(LINEAR, 5)
    assert law.weights.sum() == pytest.approx(1)
    for level in (0.3, 1e-3, 1e-9):
        beyond = (
            len(law.weights) * law.weights * (law.points[:, 0] > centre + scale * ft.stable.isf(level, 1.5))
        )
        assert has_mean(beyond, level)
        assert not has_mean(beyond, 2 * level)


@pytest.mark.parametrize("alpha", [1.2, 1.8])
def test_isotropic_noise_is_stable_along_every_direction(alpha):
    setting = ft.Setting(ft.potentials.quadratic(dim=3), alpha, beta=2.0, eta=0.1, steps=3, x0=0.0)
    diagonal, law = np.full(3, 3**-0.5), discrete_law(setting, 3)
    isotropic = ft.simulate(setting, "X2", 100_000, noise="isotropic").points
    assert is_stable(isotropic @ diagonal, alpha, *law)
    assert is_stable(isotropic[:, 0], alpha, *law)
    assert not is_stable(ft.simulate(setting, "X2", 100_000).points @ diagonal, alpha, *law)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: ft.simulate(WELL, "X4"), "process"),
        (lambda: ft.simulate(WELL, paths=0), "paths"),
        (lambda: ft.simulate(WELL, paths=10**11), "GiB"),
        (lambda: ft.simulate(replace(WELL, steps=10**12), paths=10**6), "days"),
        (lambda: ft.simulate(replace(WELL, steps="inf")), "steps"),
        (lambda: ft.simulate(WELL, times=[3]), "times"),
        (lambda: ft.simulate(WELL, increments=np.zeros((5, 41, 1))), "increments"),
        (lambda: ft.simulate(WELL, "X3", noise="isotropic"), "isotropic"),
        (lambda: replace(WELL, alpha=1), "alpha"),
        (lambda: replace(WELL, eta=0), "eta"),
        (lambda: replace(WELL, beta=math.nan), "beta"),
        (lambda: replace(WELL, steps=0), "steps"),
        (lambda: replace(WELL, x0=[1, 2]), "x0"),
    ],
)
def test_bad_input_is_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()


def test_a_function_that_changed_is_refused_rather_than_served_from_a_cache():
    stiffness = [1.0]
    potential = ft.Potential.separable(lambda x: stiffness[0] * x * x / 2, lambda x: stiffness[0] * x, dim=2)
    ft.simulate(ft.Setting(potential), paths=10)
    stiffness[0] = 2.0
    for call in (ft.simulate, ft.decompose, lambda setting: ft.exact_law(setting, "X2")):
        with pytest.raises(ValueError, match="has changed"):
            call(ft.Setting(potential))
