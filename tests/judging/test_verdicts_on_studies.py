"""Verdicts on computed laws, from the setting to the table."""

import pytest

import flmc_theory as ft
from tests.reference import CASES, setting_of


def verdicts_of(setting, sweep, **options):
    study = ft.check(setting, [sweep], workers=1, progress=False, **options)
    assert study.failures == []
    return study.verdicts.set_index(["quantity", "bound"])


@pytest.fixture(scope="module")
def shrinking_steps():
    claims = {"discretization": ["eta^2", "eta^1.2", "eta", "sqrt(eta)"], "X2-pi": ["vanishes", "eta^0.1"]}
    sweep = {"vary": "eta", "values": [0.1, 0.05, 0.025, 0.0125], "hold": "time", "claims": claims}
    return verdicts_of(setting_of(CASES[0]), sweep, q=CASES[0]["q"], method="grid")


def test_the_discretization_error_is_of_order_eta_and_no_other(shrinking_steps):
    assert shrinking_steps.loc["discretization", "verdict"].to_dict() == {
        "theorem": "loose",
        "eta^2": "violated",
        "eta^1.2": "violated",
        "eta": "sharp",
        "sqrt(eta)": "loose",
    }
    row = shrinking_steps.loc["discretization", "eta"]
    assert 0.98 < row["exponent_lower"] <= 1 <= row["exponent_upper"] < 1.02


def test_the_sampling_error_does_not_vanish_with_eta(shrinking_steps):
    rows = shrinking_steps.loc["X2-pi"]
    assert set(rows["verdict"]) == {"violated"}
    # By the triangle inequality, the limit is within X1-X2 of the value at any one step.
    distances = CASES[0]["distances"]
    assert rows.loc["vanishes", "plateau"] == pytest.approx(distances["X2-pi"], abs=distances["X1-X2"])


def test_b4_and_b5_fall_below_gibbs_on_the_power_potential_and_maximum_entropy_does_not():
    setting = ft.Setting(ft.potentials.power(dim=10), alpha=1.8, beta=0.1, eta=0.05, steps=1)
    rows = verdicts_of(setting, {"vary": "beta", "values": [0.1]}, paths=200).loc["gibbs"]
    assert rows.loc["theorem", "verdict"] == "violated"
    # f is Gamma(d/(1+γ)) under π, so 200 draws have a relative standard error of 2.4%.
    assert rows.loc["theorem", "constant"] == pytest.approx(83.33 / 39.43, rel=0.1)
    assert rows.loc["max-entropy", "constant"] < 1


@pytest.mark.parametrize(
    ("potential", "alpha", "cause", "unconfirmed"),
    [("double_well", 1.8, "not Hölder.* x = ", False), ("holder_well", 1.2, "No q meets", True)],
)
def test_the_theorem_is_not_applicable_outside_its_assumptions(potential, alpha, cause, unconfirmed):
    setting = ft.Setting(getattr(ft.potentials, potential)(), alpha=alpha, eta=0.01)
    verdicts = verdicts_of(setting, {"vary": "steps", "values": [2, 4]}, method="monte-carlo", paths=200)
    rows = verdicts.xs("theorem", level="bound")
    assert set(rows["verdict"]) == {"not-applicable"}
    assert rows["reason"].str.contains(cause).all()
    assert (rows["reason"].str.contains("unconfirmed") == unconfirmed).all()
