"""The verdict table: each sweep's quantities against the theorem and against users' claims."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from flmc_theory.arrays import Array
from flmc_theory.theory import rulings, trends, yardsticks
from flmc_theory.theory.claims import Claim
from flmc_theory.theory.rulings import CONSTANT_GROWS, INCONCLUSIVE, NOT_APPLICABLE, VIOLATED, Ruling
from flmc_theory.theory.series import Series, SweepTable, flags, sweep_tables, texts
from flmc_theory.theory.yardsticks import NO_BOUND, THEOREM, Yardstick

COLUMNS = (
    *("sweep", "vary", "quantity", "bound", "exponent", "exponent_lower", "exponent_upper"),
    *("bound_exponent", "constant", "verdict", "reason", "limit", "variable", "behaviour"),
    *(
        "plateau",
        "plateau_lower",
        "plateau_upper",
        "rate",
        "rate_lower",
        "rate_upper",
        "points",
        "unconfirmed",
    ),
)
UNCONFIRMED = "This rests on an unconfirmed reading of the theorem."
RATE_NOT_TESTED = "λ* was measured from X3 itself, so B3's rate is not under test."
READING_REFUTED = (
    "This refutes reading B4 + B5 as a bound on gibbs, not the theorem, whose C can absorb the gap."
)


def judge(results: pd.DataFrame, claims: Mapping[str, Sequence[Claim]] | None = None) -> pd.DataFrame:
    """A row per sweep, quantity and bound. `claims` holds each sweep's claims under the sweep's name."""
    rows = [
        row for sweep in sweep_tables(results) for row in _rows(sweep, (claims or {}).get(sweep.name, ()))
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _rows(sweep: SweepTable, claims: Sequence[Claim]) -> Iterator[dict[str, Any]]:
    for quantity in sweep.quantities:
        series = sweep.series(quantity)
        own = [claim for claim in claims if claim.quantity == quantity]
        if bound := yardsticks.theorem(series):
            yield _theorem_row(sweep, series, bound)
        elif not own:
            yield _row(sweep, series, NO_BOUND, Ruling(NOT_APPLICABLE, "The theorem states no bound on it."))
        if quantity == "gibbs":
            yield _judged(sweep, series, yardsticks.max_entropy(series))
        for claim in own:
            yield _judged(sweep, series, yardsticks.claimed(claim, series), claim.vanishes)
    for claim in claims:
        if claim.quantity not in sweep.quantities:
            cause = "It is measured only with a batch_size below the number of rows of data."
            yield _unmeasured(sweep, claim.quantity, claim.bound, cause if sweep.quantities else "")
    if not sweep.quantities:
        yield _unmeasured(sweep, "total", THEOREM, "")


def _theorem_row(sweep: SweepTable, series: Series, bound: Yardstick) -> dict[str, Any]:
    row = _judged(sweep, series, bound)
    inside = series.where(bound.applies)
    notes = []
    if row["verdict"] == NOT_APPLICABLE:
        row["unconfirmed"] = bool(flags(series.rows, "unconfirmed")[~bound.applies][-1:].any())
    elif series.quantity == "total":
        notes += _settle_total(row, inside)
    else:
        row["unconfirmed"] = True
        if series.quantity == "gibbs" and row["verdict"] == VIOLATED:
            notes.append(READING_REFUTED)
        if bound.words == "B3" and "measured" in texts(inside.rows, "lambda_source"):
            notes.append(RATE_NOT_TESTED)
            if row["verdict"] == VIOLATED and "time" in series.changing and np.isfinite(inside.value).all():
                row["verdict"] = INCONCLUSIVE
                row["reason"] = row["reason"].replace(", so no constant will do", "")
                notes.append("Give lambda_star to test a rate.")
    if row["unconfirmed"] and "unconfirmed" not in row["reason"]:
        notes.append(UNCONFIRMED)
    return row | {"reason": " ".join([row["reason"], *notes])}


def _settle_total(row: dict[str, Any], series: Series) -> list[str]:
    """Amend the row of the whole bound, in which C multiplies B1 + B2 + B3 alone. Returns notes on it."""
    free = yardsticks.gibbs_terms(series)
    row["constant"] = yardsticks.smallest_constant(series, yardsticks.log_under_constant(series), free)
    notes = ["B4 + B5 alone covers it at every point, so C = 0 suffices."] if row["constant"] == 0 else []
    lacks_b3 = np.isnan(series.column("log_B3")).any()
    if lacks_b3:
        notes.append("B3 is left out, since λ* has no value.")
    if row["verdict"] in (VIOLATED, CONSTANT_GROWS) and np.isfinite(series.value).all():
        row["unconfirmed"] = True
        if lacks_b3 or series.least[-1] <= free[-1]:
            row["verdict"], row["unconfirmed"] = INCONCLUSIVE, False
            advice = "Give lambda_star." if lacks_b3 and row["constant"] else rulings.further(series)
            row["reason"] = f"It {row['behaviour']}. Measured ÷ bound is still rising. {advice}"
    return notes


def _judged(sweep: SweepTable, series: Series, bound: Yardstick, vanishing: bool = False) -> dict[str, Any]:
    outside = np.flatnonzero(~bound.applies)
    failure = _failed_assumption(series, outside[-1]) if len(outside) else ""
    if not bound.applies.any():
        return _row(sweep, series, bound.name, Ruling(NOT_APPLICABLE, failure))
    keep = bound.applies & ~np.isnan(series.value) & ~np.isnan(bound.log)
    kept, log = series.where(keep), bound.log[keep]
    if not keep.any():
        ruling = Ruling(INCONCLUSIVE, _nothing_to_compare(series, bound))
    else:
        ruling = rulings.rule_vanishing(kept) if vanishing else rulings.rule(kept, bound.where(keep))
    inside = len(series) - len(outside)
    if ruling.verdict == INCONCLUSIVE and inside < 3 and (len(outside) > inside or not bound.applies[-1]):
        reason = f"{failure} The assumptions hold at only {inside} of {len(series)} points."
        return _row(sweep, series, bound.name, Ruling(NOT_APPLICABLE, reason))
    if not keep.any():
        return _row(sweep, series, bound.name, ruling)
    notes = _left_out(sweep, series, kept, ruling)
    if lacking := int((bound.applies & np.isnan(bound.log)).sum()):
        advice = ": give lambda_star" if bound.words == "B3" else ""
        notes.append(_sentence(f"{bound.words} has no value at {lacking} of {len(series)} points{advice}"))
    if len(outside):
        notes.append(
            f"Judged on the {inside} of {len(series)} points inside the assumptions. "
            f"At {series.at(outside[-1])} they fail. {failure}"
        )
    row = _row(sweep, kept, bound.name, Ruling(ruling.verdict, " ".join([ruling.reason, *notes])))
    if vanishing:
        return row
    return row | {"bound_exponent": _exponent(kept, log), "constant": yardsticks.smallest_constant(kept, log)}


def _exponent(series: Series, log_bound: Array) -> float:
    """The bound's exponent over the stretch that the measured one was read from, or else the last step."""
    trend = trends.trend_of(series)
    points = trend.run[trend.slope.start :]
    if len(points) < 2:
        points = np.flatnonzero(np.isfinite(series.progress))[-2:]
    if len(points) < 2 or not np.isfinite(log_bound[points[[0, -1]]]).all():
        return math.nan
    rise, run = (values[points[-1]] - values[points[0]] for values in (log_bound, series.progress))
    return float(series.axis.direction * rise / run) + 0.0


def _sentence(text: str) -> str:
    text = text.strip()
    first = text.split(" ")[0]
    opening = text[:1].upper() if first.isascii() and first.isalpha() and len(first) > 1 else text[:1]
    return opening + text[1:] + ("" if text.endswith(".") else ".")


def _failed_assumption(series: Series, index: int) -> str:
    return _sentence(texts(series.rows, "failed_assumption")[index] or "its assumptions do not hold")


def _nothing_to_compare(series: Series, bound: Yardstick) -> str:
    if np.isnan(series.value[bound.applies]).all():
        return _sentence(texts(series.rows, "reason")[-1] or "there is nothing to compare with a bound")
    if bound.name == THEOREM and bound.words == "B3":
        return "B3 has no value, since λ* could not be measured for this potential. Give lambda_star."
    return _sentence(
        f"{bound.words} has no value here: it uses an undefined constant, or is not a real number"
    )


def _left_out(sweep: SweepTable, series: Series, kept: Series, ruling: Ruling) -> list[str]:
    """Sentences on the points that the verdict could not use."""
    signs = np.sign(kept.value[kept.resolved])
    told = ruling.verdict == INCONCLUSIVE
    counts = {
        "failed": len(set(sweep.failed["point"]) - set(series.rows["point"])),
        "had no defined value": int(np.isnan(series.value).sum()),
        "could not be told from 0": 0 if told else int(((kept.least == 0) & (kept.most > 0)).sum()),
    }
    notes = [f"{count} point{'s' * (count > 1)} {what}." for what, count in counts.items() if count]
    if len(set(signs)) > 1 and not told:
        notes.append("It changes sign; the exponent is from the points after that.")
    return notes


def _row(sweep: SweepTable, series: Series, bound: str, ruling: Ruling) -> dict[str, Any]:
    trend = trends.trend_of(series)
    measured = f"It {trend.words}." if not trend.words.startswith("has no") else ""
    if ruling.reason.startswith(f"It {trend.words}") or (
        trend.words.endswith("infinite") and ruling.verdict == VIOLATED
    ):
        measured = ""
    first, second = (
        (ruling.reason, measured) if ruling.verdict == NOT_APPLICABLE else (measured, ruling.reason)
    )
    return (
        _blank(sweep, series.quantity, bound)
        | trend.columns()
        | {"verdict": ruling.verdict, "reason": f"{first} {second}".strip()}
        | {"behaviour": trend.words, "points": len(series)}
    )


def _unmeasured(sweep: SweepTable, quantity: str, bound: str, cause: str) -> dict[str, Any]:
    reason = cause or _sentence(f"Every point failed: {texts(sweep.failed, 'error')[0]}")
    return _blank(sweep, quantity, bound) | {"verdict": INCONCLUSIVE, "reason": reason}


def _blank(sweep: SweepTable, quantity: str, bound: str) -> dict[str, Any]:
    names = {"sweep": sweep.name, "vary": sweep.axis.vary, "quantity": quantity, "bound": bound}
    words = {"limit": sweep.title, "variable": sweep.axis.variable, "behaviour": "was not measured"}
    return dict.fromkeys(COLUMNS, math.nan) | names | words | {"points": 0, "unconfirmed": False}
