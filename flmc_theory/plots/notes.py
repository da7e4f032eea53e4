"""What a panel says in words: whatever cannot be drawn, and where the bound is missing."""

from collections.abc import Sequence

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.estimate import TERMS
from flmc_theory.theory import yardsticks
from flmc_theory.theory.series import Series, SweepTable, flags, numbers, texts


def _where(series: Series, points: Array) -> str:
    """Where along a sweep something holds, or "" for everywhere."""
    found = np.flatnonzero(points)
    if len(found) == len(series):
        return ""
    if len(found) == 1:
        return f" at {series.at(found[0])}"
    if found[-1] - found[0] + 1 == len(found):
        low, high = sorted(series.x[found[[0, -1]]])
        return f" for {low:.3g} ≤ {series.axis.symbol} ≤ {high:.3g}"
    return f" at {len(found)} points"


def size_notes(sweep: SweepTable, quantities: Sequence[str]) -> list[str]:
    grouped: dict[str, list[str]] = {}
    for quantity in quantities:
        series = sweep.series(quantity)
        states = {
            "infinite": np.isinf(series.value),
            "undefined": np.isnan(series.value),
            "0": series.most == 0,
        }
        for state, points in states.items():
            if points.any():
                grouped.setdefault(state + _where(series, points), []).append(quantity)
    notes = [f"{', '.join(names)}: {state}" for state, names in grouped.items()]
    if (lost := np.nan_to_num(numbers(sweep.rows, "lost_share")).max()) > 0:
        notes.append(f"up to {100 * lost:.3g}% of FLA's paths overflowed")
    if failed := len(set(sweep.failed["point"])):
        notes.append(f"{failed} point{'s' * (failed > 1)} failed")
    if np.isinf(numbers(sweep.rows, sweep.axis.vary)).any():
        notes.append("k = ∞ is in the table, not drawn")
    if linear_in_d(sweep) and set(quantities) & set(TERMS):
        notes.append("linear in d by construction")
    return notes


def linear_in_d(sweep: SweepTable) -> bool:
    """Whether only d moves, over identical coordinates."""
    if sweep.axis.vary != "dim" or "total" not in sweep.quantities:
        return False
    series = sweep.series("total")
    return bool(flags(series.rows, "identical_coordinates").all()) and series.changing == {"dim"}


def bound_notes(sweep: SweepTable, quantities: Sequence[str]) -> list[str]:
    notes = []
    for quantity in quantities:
        series = sweep.series(quantity)
        if (bound := yardsticks.theorem(series)) is None:
            continue
        outside = ~flags(series.rows, "applicable")
        if outside.any():
            cause = texts(series.rows, "failed_assumption")[np.flatnonzero(outside)[-1]].split(": ")[0]
            detail = f": {cause.rstrip('.')}" if outside.all() and 0 < len(cause) < 90 else ""
            notes.append(f"the theorem does not apply{_where(series, outside)}{detail}")
        for state, points in {
            "has no value without λ*": np.isnan(bound.log) & (bound.words == "B3"),
            "is 0 or less": (bound.log == -np.inf) & (quantity == "gibbs"),
            "is infinite": (bound.log == np.inf) & (quantity != "total"),
        }.items():
            if (points & bound.applies).any():
                notes.append(f"{bound.words} {state}{_where(series, points)}")
    return list(dict.fromkeys(notes))
