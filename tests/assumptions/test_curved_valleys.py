"""Dissipativity in the plane, where the points that break it lie along no ray."""

import numpy as np
import pytest

import flmc_theory as ft
from experiments.validation.zoo_potentials import KNOWN

ACKLEY = (
    "-20*exp(-0.2*sqrt(((x1-1.7)^2+(x2-1.7)^2)/2)) - exp((cos(2*pi*(x1-1.7))+cos(2*pi*(x2-1.7)))/2)"
    " + ((x1-1.7)^2+(x2-1.7)^2)/20"
)


@pytest.mark.parametrize(
    "formula",
    [
        "x1^2/2 + (x2+x1^2)^2/2",
        "x1^2/200 + (x2+0.03*x1^2-3)^2/2",
        "(x1+x2)^2 + (x1-x2-(x1+x2)^2)^2",
        "5*x2 + (4 + 5*(x1-1)^2)/(2*exp(2*x2)) + x1^2/50 + x2^2/2",
    ],
)
def test_the_wall_of_a_curved_valley_pushes_outward(formula):
    potential = ft.Potential.from_formula(formula)
    x = np.array(ft.audit(potential).witnesses["dissipative"].points)
    assert np.linalg.norm(x) > 1e5
    assert (x * potential.grad(x)).sum() < 0


@pytest.mark.parametrize(
    "formula", ["(x1^2+x2^2)^2 + (x2-x1^2)^2", "(sqrt((x1-1.7)^2+(x2-1.7)^2) - 2)^2", ACKLEY]
)
def test_a_confined_valley_and_the_tip_of_a_cone_are_dissipative(formula):
    assert ft.audit(ft.Potential.from_formula(formula)).dissipative


def test_a_shifted_muller_brown_surface_is_dissipative():
    entry = next(entry for entry in KNOWN if entry.name == "Müller–Brown")
    shifted = entry.formula.replace("x1", "(x1-1.7)").replace("x2", "(x2-1.7)")
    assert ft.audit(ft.Potential.from_formula(shifted)).dissipative
