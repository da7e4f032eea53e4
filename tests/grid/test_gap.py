import math

import pytest

import flmc_theory as ft
from tests.reference import on_grid

WELL = ft.potentials.holder_well()


@pytest.mark.parametrize("beta", [0.2, 50.0])
def test_the_ornstein_uhlenbeck_process_has_gap_one(beta):
    gap = ft.spectral_gap(ft.potentials.quadratic(dim=1000), 2, beta)
    assert 1 - 1e-4 < gap.lower <= 1 <= gap.upper < 1 + 1e-4


def test_the_two_methods_meet_at_alpha_two():
    assert ft.spectral_gap(WELL, 2 - 1e-7, 2).value == pytest.approx(
        ft.spectral_gap(WELL, 2, 2).value, rel=1e-5
    )


@pytest.mark.parametrize(("beta", "lambda_star"), [(1, 0.27), (2, 0.32), (4, 0.40), (8, 2.0)])
def test_lambda_star_changes_with_beta(beta, lambda_star):
    assert beta * ft.spectral_gap(WELL, 1.8, beta).value == pytest.approx(lambda_star, abs=0.005)


def test_the_gap_is_the_rate_at_which_mixing_decays():
    early, late = (
        on_grid(ft.Setting(WELL, eta=time, steps=1), 1.4, {"mixing"}).estimates["mixing"].value
        for time in (20.0, 30.0)
    )
    assert math.log(early / late) / 10 == pytest.approx(ft.spectral_gap(WELL, 1.8, 2).value, rel=1e-4)


def test_a_tiny_gap_follows_kramers_law():
    beta = 400
    kramers = math.sqrt(2) / math.pi * math.exp(-beta / 4)
    assert ft.spectral_gap(ft.potentials.double_well(), 2, beta).value / kramers == pytest.approx(
        1, abs=3 / beta
    )


def test_slow_growth_has_a_gap_only_with_jumps():
    potential = ft.Potential.from_formula("(1 + x^2)^0.25", dim=1)
    assert ft.spectral_gap(potential, 1.5, 2).lower > 0
    none = ft.spectral_gap(potential, 2, 2)
    assert (none.value, none.upper) == (0, 0)
    assert "no gap" in none.reason


def test_linear_growth_has_the_edge_of_a_continuous_spectrum():
    gap = ft.spectral_gap(ft.Potential.from_formula("abs(x)", dim=1), 2, 3)
    assert 0.7 < gap.lower <= 3 / 4 <= gap.upper < 0.8


@pytest.mark.parametrize("stiffness", [0.01, 5.0, 400.0])
def test_the_gap_scales_with_the_potential_however_large_it_gets(stiffness):
    # Rescaling x by √stiffness turns one X3 into the other, with time running stiffness^(α/2) times faster.
    stiff = ft.Potential.separable(lambda x: stiffness * x * x / 2, lambda x: stiffness * x)
    unit = ft.spectral_gap(ft.potentials.quadratic(), 1.6, 2.0).value
    assert ft.spectral_gap(stiff, 1.6, 2.0).value == pytest.approx(stiffness**0.8 * unit, rel=1e-5)
