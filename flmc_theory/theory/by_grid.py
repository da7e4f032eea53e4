"""The terms and distances of a one-dimensional setting, from its exact laws."""

import math
from collections.abc import Sequence

import numpy as np

from flmc_theory import checks
from flmc_theory.arrays import Array
from flmc_theory.estimate import COMPARED, DIVERGED, SURVIVING, Estimate, is_distance, unconditioned
from flmc_theory.grid import solve
from flmc_theory.grid.compare import compare
from flmc_theory.grid.dynamics import Dynamics
from flmc_theory.grid.laws import ExactLaw, atoms, diverged_shares, dynamics_of, fla_diverges, lines_of
from flmc_theory.grid.limits import GridUnavailable
from flmc_theory.grid.line import Line, PanelLine
from flmc_theory.grid.refinement import refined_estimate
from flmc_theory.processes.divergence import can_diverge, safe_interval
from flmc_theory.processes.gibbs_line import gibbs_line
from flmc_theory.setting import Setting
from flmc_theory.theory.measurement import Measurement

Gaps = tuple[Array, Array]
Refinements = Sequence[Line]
_ZERO = Estimate.around(0.0, 0.0, "grid", "numerical")
_NO_GAPS = (np.zeros(1), np.ones(1))
_MOST_SMEARING = 6.0  # of FLA's law, whose quantiles are shown without an interval
_RELATIVE_FLOOR = 3e-8  # what all refinements share: X3's speed limit, and the stable density's table


def measure_line(setting: Setting, q: float, wanted: set[str]) -> Measurement:
    """The `wanted` terms and distances, which must be finite, and the law of f(W[k]) − f*."""
    pairs = {name: _compared(setting, name) for name in wanted - {DIVERGED}}
    needed = {law for pair in pairs.values() if pair[0] != pair[1] for law in pair if law}
    # With no end to the steps, a path that can diverge does.
    all_lost = setting.time == math.inf and fla_diverges(setting) and "X2" not in needed
    x1 = dynamics_of(setting, "X1", setting.time)
    x2 = None if all_lost else dynamics_of(setting, "X2", setting.time)
    if x2 and x2.path.smearing > _MOST_SMEARING:
        raise GridUnavailable("FLA's law is too narrow for the distance that it travels")
    laws: dict[str, Refinements] = {}
    if x1 and x2 and not x2.explosive and any(set(pair) == {"X1", "X2"} for pair in pairs.values()):
        laws["X1"], laws["X2"] = solve.twins(x1, x2)
    for process in sorted({*map(unconditioned, needed), *["X2"] * bool(x2)} - laws.keys()):
        laws[process] = lines_of(setting, process, setting.time)
    for law in needed - laws.keys():
        low, high = safe_interval(setting)
        laws[law] = [
            line.within(low, high) for line in laws[unconditioned(law)] if isinstance(line, PanelLine)
        ]

    shares = diverged_shares(setting, laws["X2"]) if x2 else [1.0]
    excess = _excess(setting, laws["X2"][0]) if x2 else (np.full(1, math.inf), np.ones(1))
    measurement = Measurement({}, excess=excess, lost_share=shares[0])
    if DIVERGED in wanted:
        measurement.estimates[DIVERGED] = refined_estimate(DIVERGED, shares, 1e-9 * bool(x2), at_least=0.0)
    for name, (first, second) in pairs.items():
        if first == second:
            measurement.estimates[name] = _ZERO
            if is_distance(name):
                measurement.gaps[name] = _NO_GAPS
        elif second and is_distance(name):
            growth = _gap_growth(x2, laws["X2"][0]) if x2 and {first, second} == {"X1", "X2"} else None
            found = _distance(name, laws[first], laws[second], q, growth)
            measurement.estimates[name], measurement.gaps[name] = found
        else:
            measurement.estimates[name] = _term(setting, name, laws[first], laws[second] if second else None)
    return measurement


def law_distance(first: ExactLaw, second: ExactLaw, q: float) -> tuple[Estimate, Gaps]:
    """A finite W_q between two exact laws in d = 1, and their quantile differences with probabilities."""
    q = checks.order(q)
    lines: Sequence[Refinements] = [first.lines, second.lines]
    one, other = (dynamics_of(law.setting, law.process, law.time) for law in (first, second))
    same_pi = (
        first.setting.potential is second.setting.potential and first.setting.beta == second.setting.beta
    )
    if one == other and (one or same_pi):
        return _ZERO, _NO_GAPS
    growth = None
    if one and other and _share_their_jumps(one, other):
        growth = _gap_growth(one, first.lines[0])
        if (one.process, other.process) == ("X1", "X2") and one.x0 == other.x0:
            lines = solve.twins(one, other)
        elif (one.process, other.process) == ("X2", "X1") and one.x0 == other.x0:
            lines = solve.twins(other, one)[::-1]
    return _distance("the distance", lines[0], lines[1], q, growth)


def _share_their_jumps(one: Dynamics, other: Dynamics) -> bool:
    same = (one.potential, one.alpha, one.beta) == (other.potential, other.alpha, other.beta)
    return same and one.heavy_tailed and other.heavy_tailed and math.isclose(one.time, other.time)


def _compared(setting: Setting, name: str) -> tuple[str, str | None]:
    """The laws behind a quantity, with one name for laws that are equal."""
    same = {"X2-full": "X2"}
    if setting.alpha == 2:
        same["X3"] = "X1"
    if setting.time == math.inf:
        same |= dict.fromkeys(["X1", "X3"] if setting.alpha == 2 else ["X3"], "pi")

    def plain(law: str) -> str:
        process = unconditioned(law)
        return same.get(process, process) + SURVIVING * (law != process and can_diverge(setting))

    first, second = COMPARED[name]
    return plain(first), second and plain(second)


def _gap_growth(dynamics: Dynamics, line: Line) -> tuple[float, float] | None:
    """After the same large jump, X1 and X2 differ by a part of one step's drift."""
    assert isinstance(line, PanelLine)
    if not dynamics.heavy_tailed:
        return None
    origin = line.mesh.origin
    left, right = (dynamics.slope_growth(origin + end, origin) for end in line.mesh.edges[[0, -1]])
    return max(left, 0), max(right, 0)


def _distance(
    name: str, first: Refinements, second: Refinements, q: float, growth: tuple[float, float] | None
) -> tuple[Estimate, Gaps]:
    found = [
        compare(*pair, q, coarseness, growth)
        for coarseness, pair in enumerate(zip(first, second, strict=True))
    ]
    quartiles = [float(first[0].quantiles(np.array([0.25]), side)[0]) for side in (-1, 1)]
    floor = _RELATIVE_FLOOR * np.ptp(quartiles) + 1e-14 * abs(quartiles[0]) + 2e-5 * found[0].distance
    floor += sum(3 * law[0].blur for law in (first, second) if isinstance(law[0], PanelLine))
    estimate = refined_estimate(name, [one.distance for one in found], floor, at_least=0.0)
    return estimate, (found[0].gaps, found[0].weights)


def _term(setting: Setting, name: str, first: Refinements, second: Refinements | None) -> Estimate:
    means, floor = _mean_excesses(setting, first)
    if second is None:
        return refined_estimate(name, means.tolist(), floor, at_least=0.0)
    others, other_floor = _mean_excesses(setting, second)
    with np.errstate(invalid="ignore"):
        return refined_estimate(name, (means - others).tolist(), (floor + other_floor) / 2)


def _mean_excesses(setting: Setting, lines: Refinements) -> tuple[Array, float]:
    """E f − f* at each refinement, and the error that they may all share."""
    potential = setting.potential
    if not isinstance(lines[0], PanelLine):
        gibbs = gibbs_line(potential, setting.beta)
        return np.full(len(lines), gibbs.excess), 2 * gibbs.excess_error
    means = [
        line.mean(lambda x: potential.v(x) - potential.f_star)
        for line in lines
        if isinstance(line, PanelLine)
    ]
    return np.array(means), _RELATIVE_FLOOR * abs(means[0]) + 1e-14 * abs(potential.f_star)


def _excess(setting: Setting, line: Line) -> Gaps:
    points, weights = atoms(line, 2000)
    with np.errstate(all="ignore"):
        return np.fmin(setting.potential.v(points) - setting.potential.f_star, np.inf), weights
