"""The verdict table at a glance: a row per quantity and bound, and a column per sweep."""

import math
from typing import Any

import pandas as pd

from flmc_theory.plots.words import sweep_title
from flmc_theory.theory.rulings import NOT_APPLICABLE
from flmc_theory.theory.series import QUANTITIES
from flmc_theory.theory.trends import number
from flmc_theory.theory.yardsticks import NO_BOUND, PARTS, THEOREM


def measured_briefly(row: Any) -> str:
    """The behaviour in a table cell: "η^1.00", "→ 0.49", "exp(−0.16 t)" or "∞"."""
    if not math.isnan(row["rate"]):
        return f"exp(−{row['rate']:.2g} t)"
    if not math.isnan(row["plateau"]):
        return f"→ {number(row['plateau'])}"
    if not math.isnan(row["exponent"]):
        unsure = not row["exponent_upper"] - row["exponent_lower"] <= 0.5
        return f"{row['variable']}^{number(row['exponent'], '.1f' if unsure else '.2f')}{'?' * unsure}"
    return {
        "is infinite": "∞",
        "becomes infinite": "∞",
        "is undefined": "undefined",
        "is exactly 0": "0",
        "cannot be told from 0": "≈ 0",
    }.get(row["behaviour"], "")


def bound_label(row: Any) -> str:
    if row["bound"] == THEOREM:
        return "whole bound" if row["quantity"] == "total" else PARTS[row["quantity"]]
    return str(row["bound"])


def verdict_grid(verdicts: pd.DataFrame) -> dict[tuple[str, str], dict[str, Any]]:
    """For each quantity and bound, its row of `verdicts` by sweep."""
    grid: dict[tuple[str, str], dict[str, Any]] = {}
    for row in sorted(verdicts.to_dict("records"), key=lambda row: QUANTITIES.index(row["quantity"])):
        grid.setdefault((row["quantity"], bound_label(row)), {})[row["sweep"]] = row
    return grid


def sweep_headers(verdicts: pd.DataFrame) -> dict[str, str]:
    """Each sweep's heading, by name."""
    sweeps = verdicts[["sweep", "vary", "limit"]].drop_duplicates().itertuples(index=False)
    return {name: sweep_title(name, vary, limit) for name, vary, limit in sweeps}


def short_table(verdicts: pd.DataFrame) -> pd.DataFrame:
    """A row per quantity and bound and a column per sweep. A cell has the verdict and what was measured."""
    headers = sweep_headers(verdicts)

    def cell(row: Any) -> str:
        verdict = (
            "" if row["bound"] == NO_BOUND else "n/a" if row["verdict"] == NOT_APPLICABLE else row["verdict"]
        )
        return ", ".join(filter(None, (verdict, measured_briefly(row))))

    rows = [
        [quantity, bound, *(cell(by_sweep[name]) if name in by_sweep else "" for name in headers)]
        for (quantity, bound), by_sweep in verdict_grid(verdicts).items()
    ]
    return pd.DataFrame(rows, columns=["quantity", "bound", *headers.values()])
