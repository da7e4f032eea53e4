"""The numbers beside each figure, rounded to digits that mean something."""

from pathlib import Path

import numpy as np
import pandas as pd

import flmc_theory as ft

DIGITS = 5


def ends(estimate: ft.Estimate) -> dict[str, float]:
    """An estimate as three columns."""
    return {"value": estimate.value, "lower": estimate.lower, "upper": estimate.upper}


def _decade(x: np.ndarray) -> np.ndarray:
    """The power of ten at or below |x|, and 1 where there is none."""
    return 10 ** np.floor(np.log10(np.where(np.isfinite(x) & (x != 0), np.abs(x), 1)))


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Estimates cut to a hundredth of their interval's width, or to DIGITS. Intervals only ever widen."""
    if not {"value", "lower", "upper"} <= set(table):
        return table
    value, lower, upper = (table[name].to_numpy(float) for name in ("value", "lower", "upper"))
    with np.errstate(invalid="ignore"):
        width = np.nan_to_num(upper - lower, posinf=0)
    unit = _decade(np.fmax(width / 100, np.abs(value) * 10.0 ** (1 - DIGITS)))

    def raised(end: np.ndarray) -> np.ndarray:
        step = np.minimum(unit, _decade(end) / 10)  # an end near 0 keeps two digits
        return np.ceil(np.round(end / step, 6)) * step

    lower, upper = 0.0 - raised(-lower), raised(upper) + 0.0
    return table.assign(
        value=np.clip(np.round(value / unit) * unit + 0.0, lower, upper), lower=lower, upper=upper
    )


def write(table: pd.DataFrame, file: Path) -> None:
    # One digit more than DIGITS: an interval's end may lie in the next decade.
    rounded(table).to_csv(file, index=False, float_format=f"%.{DIGITS + 1}g", lineterminator="\n")
