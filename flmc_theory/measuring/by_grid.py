"""The quantities of a one-dimensional setting, from its exact laws."""

import math
from collections.abc import Sequence

import numpy as np

from flmc_theory.estimate import GRID, Estimate
from flmc_theory.grid.laws import ExactLaw, atoms, chain_diverges, dynamics_of, lines_of, side_by_side
from flmc_theory.grid.limits import GridUnavailable
from flmc_theory.measuring.measurement import Measurement, exactly_zero, settled
from flmc_theory.processes.process import CHAIN, LIMIT
from flmc_theory.quantities.catalog import DIVERGED, Quantity
from flmc_theory.quantities.metric import Found
from flmc_theory.setting import Setting

_MOST_SMEARING = 6.0  # of the chain's law, whose quantiles are shown without an interval


def measure_line(setting: Setting, q: float, wanted: Sequence[Quantity]) -> Measurement:
    """The `wanted` quantities, which must be finite."""
    time, specs = setting.time, {each.name: each.laws(setting) for each in wanted if each is not DIVERGED}
    pairs = [{law.process for law in laws} for laws in specs.values() if len(set(laws)) == len(laws)]
    needed = set().union(*pairs)
    # With no end to the steps, a path that can diverge does.
    all_lost = time == math.inf and chain_diverges(setting) and CHAIN not in needed
    if not all_lost and (chain := dynamics_of(setting, CHAIN, time)) and chain.path.smearing > _MOST_SMEARING:
        raise GridUnavailable("FLA's law is too narrow for the distance that it travels")
    laws = side_by_side(setting, time) if {LIMIT, CHAIN} in pairs else {}
    for process in sorted(needed.union([] if all_lost else [CHAIN]) - laws.keys()):
        laws[process] = ExactLaw(setting, process, time, ((lines_of(setting, process, time), [0]),))

    def measure(quantity: Quantity) -> Found:
        own = quantity.laws(setting)
        if quantity is DIVERGED and all_lost:
            return Found(Estimate.around(1, 0, GRID))
        if len(set(own)) < len(own):
            return exactly_zero(GRID)
        chosen = [laws[law.process].survivors if law.surviving else laws[law.process] for law in own]
        return settled(quantity.metric.on_grid(chosen, q), GRID)

    found = {each.name: measure(each) for each in wanted}
    if all_lost:
        return Measurement(found, (np.full(1, math.inf), np.ones(1)), 1.0)
    points, weights = atoms(laws[CHAIN].lines[0], 2000)
    with np.errstate(all="ignore"):
        excess = np.fmin(setting.potential.v(points) - setting.potential.f_star, np.inf)
    return Measurement(found, (excess, weights), laws[CHAIN].diverged)
