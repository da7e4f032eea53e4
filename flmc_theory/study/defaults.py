"""The sweeps of a study that names none."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flmc_theory.potentials.potential import Potential
from flmc_theory.setting import MOST_STEPS, Setting
from flmc_theory.study.sweeps import Sweep
from flmc_theory.theory.assumptions import audit
from flmc_theory.theory.decomposition import grid_applies


@dataclass(frozen=True)
class Reach:
    """The factors by which each sweep multiplies the setting's value."""

    eta_at_fixed_steps: tuple[float, ...]
    eta_at_fixed_time: tuple[float, ...]
    steps: tuple[float, ...]
    beta: tuple[float, ...]
    dim: tuple[int, ...]
    most_steps: int  # up to which the steps grow to make up for a lowered η


def _powers(ratio: float, first: int, last: int) -> tuple[float, ...]:
    return tuple(ratio**n for n in range(first, last + 1))


# The grid's cost grows like log k. Simulation's grows like k, and faster than d if coordinates are coupled.
ON_GRID = Reach(
    eta_at_fixed_steps=_powers(1 / 4, 0, 5),
    eta_at_fixed_time=_powers(1 / 2, 0, 5),
    steps=_powers(4, 0, 6),
    beta=_powers(4, -1, 4),
    dim=(1, 2, 4, 8, 16, 32),
    most_steps=10**7,
)
SIMULATED = Reach(
    eta_at_fixed_steps=_powers(1 / 4, 0, 3),
    eta_at_fixed_time=_powers(1 / 2, 0, 3),
    steps=_powers(2, -2, 1),
    beta=_powers(2, -1, 2),
    dim=(1, 2, 3, 4),
    most_steps=80,
)


def default_sweeps(base: Setting, resize: Callable[[int], Potential], method: str) -> list[Sweep]:
    """Sweeps in η, k, β, d and the batch size around `base`, wherever each applies, all with η < m/M²."""
    reach = _reach(base, method)
    start = _below_largest_step(base, [base.potential], reach)
    eta, steps = start.get("eta", base.eta), start.get("steps", base.steps)
    sweeps = [Sweep("eta", [eta * factor for factor in reach.eta_at_fixed_steps], setting=start)]
    if steps <= MOST_STEPS * min(reach.eta_at_fixed_time):
        etas = [eta * factor for factor in reach.eta_at_fixed_time]
        sweeps.append(Sweep("eta", etas, hold="time", setting=start))
    if math.isfinite(steps):
        sweeps.append(Sweep("steps", _whole_values(steps, reach.steps, reach.most_steps), setting=start))
    sweeps.append(Sweep("beta", [base.beta * factor for factor in reach.beta], setting=start))
    if base.potential.resizable and isinstance(base.x0, float):
        # In one dimension every potential is separable, so the second dimension decides.
        coupled = resize(max(base.dim, 2)).factors is None
        reach = SIMULATED if coupled else reach
        dims = list(reach.dim) if coupled else _whole_values(base.dim, reach.dim, max(reach.dim) ** 2)
        lowered = _below_largest_step(base, [resize(dim) for dim in dims], reach)
        sweeps.append(Sweep("dim", dims, setting=lowered))
    if (summands := base.potential.summands) and summands > 1:
        ratio = 2 if summands < 512 else 4
        sizes = [ratio**n for n in range(6) if ratio**n <= summands // 2]
        sweeps.append(Sweep("batch_size", sizes, setting=start))
    return sweeps


def _reach(base: Setting, method: str) -> Reach:
    return ON_GRID if method != "monte-carlo" and grid_applies(base) else SIMULATED


def _whole_values(start: int, factors: tuple[float, ...], most: int) -> list[int]:
    """`start` times each factor, shifted down to end at `start` if they would pass `most` from there."""
    shift = 1 if start * max(factors) <= most else 1 / max(factors)
    return sorted({max(1, round(start * factor * shift)) for factor in factors})


def _below_largest_step(base: Setting, potentials: list[Potential], reach: Reach) -> dict[str, Any]:
    """The change to `base` that brings η below m/M²: η is halved, and the time kept if affordable."""
    limits = [audit(potential, base.alpha, beta=base.beta).eta_max for potential in potentials]
    limit = min((limit for limit in limits if limit > 0), default=math.inf)
    eta, steps = base.eta, base.steps
    while eta >= limit:
        eta, steps = eta / 2, 2 * steps if 2 * steps <= reach.most_steps else steps
    return {} if eta == base.eta else {"eta": eta, "steps": steps}
