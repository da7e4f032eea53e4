"""The quantiles of f(W[k]) − f*, which exist where its mean does not."""

from functools import reduce

import numpy as np

from flmc_theory.montecarlo.averages import weighted_quantiles
from flmc_theory.quantities.metric import Atoms

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
_TAIL_LEVELS = np.geomspace(1e-10, 0.02, 80)
_BIN_EDGES = np.concatenate([_TAIL_LEVELS[::3], np.linspace(0.02, 0.98, 300), 1 - _TAIL_LEVELS[::-1]])


def excess_quantiles(parts: list[Atoms], counts: list[int]) -> dict[float, float]:
    """For a sum of independent coordinates, `counts[i]` of which have the law `parts[i]`."""
    whole = parts[0] if counts == [1] else reduce(_added, map(_repeated, parts, counts))
    return dict(zip(LEVELS, weighted_quantiles(*whole, np.array(LEVELS)).tolist(), strict=True))


def _binned(atoms: Atoms) -> Atoms:
    order = np.argsort(atoms[0])
    values, masses = atoms[0][order], atoms[1][order] / atoms[1].sum()
    values, masses = values[masses > 0], masses[masses > 0]
    bins = np.searchsorted(_BIN_EDGES, np.cumsum(masses) - masses / 2)
    total, moment = np.bincount(bins, masses), np.bincount(bins, masses * values)
    return moment[total > 0] / total[total > 0], total[total > 0]


def _added(first: Atoms, second: Atoms) -> Atoms:
    with np.errstate(over="ignore"):
        return _binned((np.add.outer(first[0], second[0]).ravel(), np.outer(first[1], second[1]).ravel()))


def _repeated(atoms: Atoms, count: int) -> Atoms:
    """The law of a sum of `count` copies, by doubling."""
    if count == 1:
        return _binned(atoms)
    half = _repeated(atoms, count // 2)
    doubled = _added(half, half)
    return _added(doubled, _binned(atoms)) if count % 2 else doubled
