"""Which sweeps, quantities and bounds a figure shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from toolz import groupby

from flmc_theory import checks
from flmc_theory.checks import InputError
from flmc_theory.judging.comparison import Comparison, bounds_on
from flmc_theory.judging.series import Series, SweepTable, sweep_tables
from flmc_theory.quantities.catalog import FIGURES, shown_in
from flmc_theory.theorems import THEOREMS

Panels = str | Sequence[str] | None
MOST_PANELS = 24


def chosen_sweeps(results: Any, names: Panels) -> list[SweepTable]:
    """The sweeps with these names or swept parameters; by default all. A Study serves as `results`."""
    table = getattr(results, "results", results)
    if not isinstance(table, pd.DataFrame) or not {"sweep", "vary", "point", "quantity"} <= set(table):
        raise InputError(f"results must be a study or its results table; got {type(results).__name__}")
    sweeps = list(sweep_tables(table))
    if not sweeps:
        raise InputError("results must hold at least one sweep; got an empty table")
    if not names:
        return sweeps
    known = groupby(lambda sweep: sweep.axis.vary, sweeps) | {sweep.name: [sweep] for sweep in sweeps}
    aliases = {"k": "steps", "d": "dim"}
    typed = [name if name in known else aliases.get(name, name) for name in np.atleast_1d(names).tolist()]
    found = [known.get(name) or known[checks.choice("panel", name, known)] for name in typed]
    return list(dict.fromkeys(sweep for group in found for sweep in group))


def sweeps_in(figure: str, sweeps: Sequence[SweepTable]) -> list[SweepTable]:
    """Those that have something to show in this figure."""
    moved_by = set(FIGURES[figure].moved_by)
    return [
        sweep
        for sweep in sweeps
        if (names := shown_in(figure, sweep.quantities))
        if not moved_by or sweep.series(names[0]).changing & moved_by
    ]


def bounds_along(series: Series) -> list[Comparison]:
    return [Comparison(series, *bound) for bound in bounds_on(series.quantity, THEOREMS)]
