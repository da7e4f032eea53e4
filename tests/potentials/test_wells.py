"""f* and π hold every well that a formula shows, or that a run starts in or comes upon."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flmc_theory as ft

formula = ft.Potential.from_formula
BOWL = "(1+x1^2+x2^2)^0.6"
MULLER_BROWN = (
    "-200*exp(-(x1-1)^2-10*x2^2) - 100*exp(-x1^2-10*(x2-0.5)^2)"
    " - 170*exp(-6.5*(x1+0.5)^2+11*(x1+0.5)*(x2-1.5)-6.5*(x2-1.5)^2)"
    " + 15*exp(0.7*(x1+1)^2+0.6*(x1+1)*(x2-1)+0.7*(x2-1)^2)"
)


def hidden(centre, depth, width=1.0, **options):
    """A bowl with one well, as functions that show nothing of where it is."""

    def dip(x):
        return depth * np.exp(-((x - centre) ** 2).sum(axis=1) / width**2)

    def grad(x):
        bowl = 1.2 * x * (1 + (x * x).sum(axis=1, keepdims=True)) ** -0.4
        return bowl + 2 * (x - centre) / width**2 * dip(x)[:, None]

    return ft.Potential(lambda x: (1 + (x * x).sum(axis=1)) ** 0.6 - dip(x), grad, len(centre), **options)


def test_a_far_well_in_the_plane_holds_pi():
    potential = formula(f"{BOWL} - 120*exp(-((x1-40)^2+(x2-3)^2))")
    assert potential.f_star == pytest.approx(-36.048, abs=1e-3)
    excess = potential.f(ft.simulate(ft.Setting(potential), "pi", paths=2000).points) - potential.f_star
    assert excess.mean() == pytest.approx(0.5017, abs=4 * excess.std() / len(excess) ** 0.5)
    assert hidden(np.array([40, 3]), 120).f_star == pytest.approx(potential.f_star)


@pytest.mark.parametrize(("dim", "place"), [(3, 10), (10, 2)])
def test_a_formula_shows_its_well_in_any_dimension(dim, place):
    squares, offsets = ("+".join(f"(x{i + 1}-{at})^2" for i in range(dim)) for at in (0, place))
    potential = formula(f"(1+{squares})^0.6 - 60*exp(-({offsets}))")
    assert potential.minima[0] == pytest.approx(place, abs=0.02)


@pytest.mark.parametrize(
    "text",
    [
        f"{BOWL} - 120/(1+1e6*((x1-40)^2+(x2-3)^2))",
        f"{BOWL} - 120/(1+1e4*(x1^2-80*x1+x2^2-6*x2+1609))",
        f"{BOWL} - 120*exp(-100*(x1^2-80*x1+x2^2-6*x2+1609))",
        f"{BOWL} - 120*exp(-1e6*(0.6*x1+0.8*x2-26.4)^2-100*(0.8*x1-0.6*x2-30.2)^2)",
        f"{BOWL} - 120*max(0,1-30*abs(x1-40))*max(0,1-30*abs(x2-3))",
        f"{BOWL} - 120*exp(-1e4*((x1-40)^2+(x2-3*x1^2/1600)^2))",
        f"min({BOWL}, 1e4*((x1-40)^2+(x2-3)^2)-7)",
        f"-log(exp(-{BOWL}) + 50*exp(-1e4*((x1-40)^2+(x2-3)^2)))",
    ],
)
def test_a_narrow_well_is_found_however_it_is_written(text):
    assert formula(text).minima[0] == pytest.approx([40, 3], abs=1e-3)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.floats(-3000, 3000), st.floats(1e-6, 1e-2))
def test_a_narrow_well_on_the_line_is_found_at_any_place(place, width):
    potential = formula("(1+x^2)^0.6 - 1e5*exp(-((x-a)/w)^2)", params={"a": place, "w": width})
    assert potential.minima[0, 0] == pytest.approx(place, abs=width)


@pytest.mark.parametrize(
    ("text", "f_star"),
    [
        ("x1^2/18 + x1/2 + x2^2*exp(-x1)/2", -1.125),
        ("(1-x1)^2 + 100*(x2-x1^2)^2", 0),
        ("x1^2/200 + (x2+0.1*x1^2-10)^2/2", 0),
        (MULLER_BROWN, -146.699517),
        ("x1^2 - 2*x1*x2 + x2^2 + log(1+x1^2+x2^2)", 0),  # cancels on the diagonal
    ],
)
def test_overflow_and_cancellation_far_out_are_no_ground_for_refusal(text, f_star):
    assert formula(text).f_star == pytest.approx(f_star, abs=1e-6)


@pytest.mark.parametrize("text", ["x*sin(x)", "x^2 - 1e-30*x^4", "tanh(x)^2"])
def test_what_truly_has_no_minimum_is_refused(text):
    with pytest.raises(ft.InputError, match="no minimum"):
        formula(text).check()


@pytest.mark.parametrize("run", [ft.bound, ft.simulate, lambda setting: ft.exact_law(setting, "pi")])
def test_a_start_in_a_hidden_well_replaces_what_was_cached(run):
    potential = hidden(np.array([123.4567]), 500, width=1e-4)
    assert ft.exact_law(ft.Setting(potential), "pi").ppf(0.5) == pytest.approx(0, abs=1e-6)
    run(ft.Setting(potential, eta=1e-12, steps=1, x0=123.4567))
    assert ft.exact_law(ft.Setting(potential), "pi").ppf(0.5) == pytest.approx(123.4567)


def test_a_run_that_falls_into_a_well_lowers_f_star_or_refutes_a_given_one():
    centre = np.full(6, 9.0)

    def run(potential):
        setting = ft.Setting(potential, alpha=2, beta=0.01, eta=0.002, steps=10, x0=centre + 1.5)
        return ft.simulate(setting, paths=20_000)

    potential = hidden(centre, 200, width=0.8)
    potential.search_from(centre[None] + 1.5)
    assert potential.f_star == pytest.approx(1)
    law = run(potential)
    assert potential.f_star <= potential.f(law.points).min() < 1
    with pytest.raises(ft.InputError, match="f_star must be the minimum"):
        run(hidden(centre, 200, width=0.8, f_star=1))
