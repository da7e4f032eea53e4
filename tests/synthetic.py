"""Results tables with known curves in them, for tests of verdicts and figures."""

import numpy as np
import pandas as pd

from flmc_theory.judging.verdicts import judge
from flmc_theory.report.tables import full_table
from flmc_theory.theorems.bound import with_bound
from flmc_theory.theorems.claims import parse_claims

ETAS = 0.1 / 2.0 ** np.arange(6)
SETTING = {"potential": "holder-well", "dim": 1, "alpha": 1.8, "beta": 2.0, "eta": 0.05, "steps": 40}
CONTEXT = {
    **{"q": 1.4, "gamma": 0.2, "M": 1.8, "m": 1.0, "b": 2.0, "c": 1.0, "eta_max": 0.3},
    **{"lambda_star": 0.32, "lambda_source": "measured", "failed_assumption": None},
    **{"lost_share": 0.0, "identical_coordinates": True, "reason": None, "error": None},
}


def table(curves, vary="eta", values=ETAS, hold="time", half_width=None, **columns):
    """One sweep named after `vary`. `curves` has each quantity's values; `columns` replace any others."""
    points = pd.DataFrame(
        SETTING | CONTEXT | {"method": "grid", "kind": "numerical", vary: np.asarray(values)}
    )
    points = points.assign(sweep=vary, vary=vary, hold=hold, point=range(len(points)))
    if vary == "eta" and hold == "time":
        points["steps"] = 2 / points["eta"]
    frames = []
    for quantity, value in curves.items():
        value = np.broadcast_to(np.asarray(value, dtype=float), len(points))
        error = np.where(np.isfinite(value), 1e-5 * abs(value) if half_width is None else half_width, 0)
        estimates = {"quantity": quantity, "value": value, "lower": value - error, "upper": value + error}
        frames.append(points.assign(**estimates | columns))
    return pd.concat(frames, ignore_index=True)


def with_parts(results):
    """With the columns of the paper's bound, which judging and drawing do without."""
    return pd.DataFrame([with_bound(row) for row in results.to_dict("records")])


def sampled(curves, half_width, **options):
    return table(curves, half_width=half_width, **{"method": "monte-carlo", "kind": "confidence"} | options)


def verdict_on(results, claim=None, bound="theorem"):
    """The row for the table's first quantity against a claim, or else against a bound by name."""
    first = results.iloc[0]
    claims = parse_claims({first["quantity"]: claim} if claim else {}, [first["quantity"]])
    verdicts = full_table(judge(results, {first["sweep"]: claims}))
    rows = verdicts[verdicts["quantity"] == first["quantity"]]
    (row,) = rows[rows["bound"] == (claims[0].name if claims else bound)].to_dict("records")
    return row


def study_table():
    """Every quantity in two sweeps, exact and simulated."""
    curves = {"discretization": 0.08 * ETAS, "drift": 0.13, "mixing": -0.02, "gibbs": 0.4}
    curves |= {"total": 0.51 + 0.08 * ETAS, "X1-X2": 0.28 * ETAS, "X1-X3": 0.43, "X3-pi": 0.22, "X2-pi": 0.49}
    dims = np.array([1, 2, 4, 8])
    linear = {name: np.max(values) * dims for name, values in curves.items()}
    frames = [table(curves), sampled(curves, 0.003), table(linear, "dim", dims, "steps")]
    return pd.concat(frames, ignore_index=True)
