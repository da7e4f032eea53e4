"""Each part of an interval, in a case where the truth would be missed without it."""

import math

import pytest

import flmc_theory as ft
from flmc_theory.grid.refinement import refined_estimate
from flmc_theory.quantities.mean_excess import MeanExcess
from flmc_theory.quantities.sample_bracket import shared_noise_cost
from flmc_theory.quantities.transport import line_distance

LONG_STEPS = ft.Setting(ft.potentials.quadratic(), alpha=2, beta=1, eta=0.8, steps=10)
PATHS = 40_000


@pytest.fixture(scope="module")
def coarse():
    return ft.simulate(LONG_STEPS, "X1", PATHS, substeps=1)


def test_a_mean_holds_its_step_error(coarse):
    found = MeanExcess().from_samples([coarse], q=1, seed=0)
    assert 0.5 - found.estimate.value > 8 * math.sqrt(0.5 / PATHS)
    assert found.estimate.lower < 0.5 < found.estimate.upper
    assert found.needs_finer_steps


def test_a_distance_holds_its_step_error(coarse):
    found = ft.wasserstein(coarse, ft.exact_law(LONG_STEPS, "X1"), q=1)
    assert found.value > 5 / math.sqrt(PATHS)
    assert found.lower == 0


def test_a_coupling_pays_for_the_paths_that_only_one_law_keeps():
    law = ft.simulate(
        ft.Setting(ft.potentials.double_well(), alpha=1.5, beta=1, eta=0.3, steps=1), paths=2000
    )
    kept = law.survivors
    distance = line_distance(law.points, kept.points, 1, law.weights, kept.weights)
    assert shared_noise_cost(law, kept, 1, 0) >= distance > 0


def test_the_grids_interval_holds_a_limit_that_is_approached_as_slowly_as_at_a_cusp():
    found = refined_estimate("it", [1 + modes**-1.5 for modes in (10, 9, 8)], floor=0)
    assert found.lower < 1 < found.value
