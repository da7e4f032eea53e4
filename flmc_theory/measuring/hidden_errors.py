"""Widen a simulated estimate by what neither its spread nor a coarser twin shows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from flmc_theory.checks import InputError
from flmc_theory.estimate import MONTE_CARLO, Estimate
from flmc_theory.montecarlo.law import Law
from flmc_theory.montecarlo.resolution import BlindSpot, blind_spot, rounding_errors
from flmc_theory.potentials.growth import show_point
from flmc_theory.processes.no_number import NoNumber
from flmc_theory.processes.process import TARGET
from flmc_theory.quantities.metric import Metric

_MOST_BLIND_SHARE = 0.25


def with_hidden_errors(
    found: Estimate,
    metric: Metric,
    laws: Sequence[Law],
    q: float,
    inspect: Callable[[Law, int], BlindSpot] = blind_spot,
) -> Estimate:
    """With rounding and what the steps cannot see, or undecided if that is much."""
    moving = [law for law in laws if law.process is not TARGET]
    if not (moving and math.isfinite(found.value)) or len(set(laws)) < len(laws):
        return found
    error = 0.0
    for law in (law for law in moving if law.process.is_continuous):
        spot = inspect(law, law.substeps)
        if spot.share > _MOST_BLIND_SHARE:
            place = show_point(spot.place)
            reason = f"near x = {place}, f has a feature too narrow or steep for {law.process}'s steps"
            return NoNumber.undecided(reason).estimate(MONTE_CARLO)
        error += metric.blind_error(spot, q)
    setting = moving[0].setting
    in_place, in_f = np.sum([rounding_errors(law) for law in moving], axis=0).tolist()
    rounding = metric.rounding_error(in_place, in_f)
    if rounding > abs(found.value) and in_place > setting.noise_scale(setting.time):
        raise InputError(
            f"x0 = {show_point(setting.start)} is too far out: rounding there is larger than the noise, and "
            "hides what is to be measured; start nearer to 0"
        )
    error += rounding if rounding > 1e-3 * (found.upper - found.lower) else 0.0
    lower, upper = max(found.lower - error, metric.least), found.upper + error
    return replace(found, value=upper if found.kind == "bracket" else found.value, lower=lower, upper=upper)
