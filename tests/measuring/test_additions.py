"""A new sampler or metric is one object and one line, and then reaches every route."""

import math
from dataclasses import replace

import numpy as np
import pytest

import flmc_theory as ft
from flmc_theory.grid.refinement import refined_estimate
from flmc_theory.montecarlo.averages import mean_and_margin
from flmc_theory.processes.process import CHAIN, TARGET
from flmc_theory.quantities.catalog import QUANTITIES, Quantity
from flmc_theory.quantities.metric import Found, Metric
from flmc_theory.samplers import SAMPLERS
from flmc_theory.samplers.sampler import Sampler


def midpoint(x, gradient, step):
    return x - step.eta * step.c * gradient(x - step.eta * step.c * gradient(x) / 2)


def shrinking(x, gradient, step):
    return (1 - step.eta) * x - step.eta * step.c * gradient(x)


@pytest.mark.parametrize(("move", "factor"), [(midpoint, 1 - 0.3 + 0.3**2 / 2), (shrinking, 1 - 0.6)])
def test_a_new_sampler_gets_both_routes_and_no_theorem(move, factor, monkeypatch):
    monkeypatch.setitem(SAMPLERS, "new", Sampler(move))
    setting = ft.Setting(ft.potentials.quadratic(), alpha=2, beta=1, eta=0.3, steps=4, x0=2, sampler="new")

    def total(factor):
        return (4 * factor**8 + 0.6 * (1 - factor**8) / (1 - factor**2)) / 2

    for method in ("grid", "monte-carlo"):
        found = ft.decompose(setting, 2, method, paths=40_000)
        estimate = found.terms["total"]
        width = estimate.upper - estimate.lower  # 3.9 standard errors
        assert abs(estimate.value - total(factor)) < width < abs(estimate.value - total(1 - 0.3))
    assert found.bound.failed_assumption == "the theorem is for FLA, and not new"


def test_the_tails_follow_from_the_move():
    setting = ft.Setting(ft.potentials.double_well(), alpha=1.5, steps=60, x0=1, sampler="tamed")
    exact, simulated = (ft.decompose(setting, 1.2, method).estimates for method in ("grid", "monte-carlo"))
    assert "diverged" not in exact
    assert exact["total"].value == math.inf
    for name in ("X1-X2", "X2-pi"):
        assert abs(simulated[name].value - exact[name].value) < simulated[name].upper - simulated[name].lower
    law, pi = (ft.exact_law(setting, process) for process in ("X2", "pi"))
    x = np.linspace(-5, 5, 4001)
    assert np.abs(law.cdf(x) - pi.cdf(x)).max() == pytest.approx(0.186717, abs=1e-4)  # by an independent grid
    assert ft.decompose(replace(setting, sampler="fla"), 1.2).distances["X2-pi"].value == math.inf


class RightHalf(Metric):
    """The difference between two laws' chances of being positive."""

    least = -1.0

    def on_grid(self, laws, q):
        first, second = ([line.tail(np.zeros(1), 1)[0] for line in law.lines] for law in laws)
        return Found(refined_estimate("it", np.subtract(first, second), 1e-9))

    def from_samples(self, laws, q, seed):
        means, margins = zip(*(mean_and_margin(law, law.points[:, 0] > 0, 2) for law in laws), strict=True)
        return Found(
            ft.Estimate.around(means[0] - means[1], math.hypot(*margins), "monte-carlo", "confidence")
        )


def test_a_new_metric_is_measured_judged_and_drawn(monkeypatch, tmp_path):
    monkeypatch.setitem(QUANTITIES, "right", Quantity(RightHalf(), "right", (CHAIN, TARGET), signed=True))
    setting = ft.Setting(ft.potentials.quadratic(), alpha=2, beta=1, eta=0.5, steps=1, x0=2)
    sweep = ft.Sweep("steps", [1, 2], claims={"right": {"bound": "0.1", "up_to_constant": False}})
    study = ft.check(setting, [sweep], workers=1, out=tmp_path)
    rows = study.results.query("quantity == 'right' and steps == 1")
    assert rows.method.tolist() == ["grid", "monte-carlo"]
    assert (abs(rows.value - math.erf(0.5**0.5) / 2) < rows.upper - rows.lower).all()
    assert study.verdicts.query("quantity == 'right'").verdict.tolist() == ["violated"]
    assert (tmp_path / "other.png").exists()
    in_the_plane = ft.decompose(replace(setting, potential=ft.potentials.quadratic(2)))
    assert str(in_the_plane.estimates["right"]) == "undecided"
