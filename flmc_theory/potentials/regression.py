"""A robust regression posterior: a finite sum with a non-convex loss that meets both assumptions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from flmc_theory import checks
from flmc_theory.arrays import Array, as_floats, in_row_order_of
from flmc_theory.checks import InputError
from flmc_theory.potentials.potential import Potential
from flmc_theory.potentials.vetting import quiet

MOST_ROWS = 1_000_000
MOST_COLUMNS = 200
_MAD_TO_DEVIATION = 1.482602218505602  # makes the median absolute deviation of a normal law its σ


def robust_regression(
    features: Any,
    target: Any,
    *,
    labels: Sequence[str] | None = None,
    gamma: float = 0.2,
    prior: float = 0.25,
    intercept: bool = True,
    standardize: bool = True,
    name: str = "robust-regression",
) -> Potential:
    """f(θ) = (1/n) Σ log(1 + (y_i − ⟨a_i, θ⟩)²) + prior · (1 + ‖θ‖²)^((1+γ)/2)/(1+γ).

    `features` is (n, columns) and `target` is (n,). The loss is Cauchy's, whose gradient is bounded, so the
    prior alone sets γ and m. With `standardize`, each feature is scaled by its standard deviation and the
    target by its median absolute deviation; with an `intercept` too, they are centred first.
    """
    from flmc_theory.potentials import cauchy_loss

    gamma, prior = checks.finite("gamma", gamma, at_least=0), checks.positive("prior", prior)
    for option, value in (("intercept", intercept), ("standardize", standardize)):
        if value not in (True, False):
            raise InputError(f"{option} must be true or false; got {value!r}")
    if labels is None and hasattr(features, "columns"):
        labels = features.columns
    design, y, names = _checked_data(features, target, labels, intercept)
    if standardize:
        design, y = _standardized(design, y, names, centre=intercept)
    if intercept:
        design, names = np.column_stack([np.ones(len(y)), design]), ["intercept", *names]
    by_row, by_column = np.ascontiguousarray(design), np.ascontiguousarray(design.T)

    def prior_slope(x: Array) -> Array:
        return x * (prior * (1 + np.einsum("ij,ij->i", x, x)) ** ((gamma - 1) / 2))[:, None]

    def f(x: Array) -> Array:
        x = _of_width(x, len(names))
        penalty = prior / (1 + gamma) * (1 + np.einsum("ij,ij->i", x, x)) ** ((1 + gamma) / 2)
        return cauchy_loss.mean_loss(x, by_column, y) + penalty

    def grad(x: Array) -> Array:
        x = _of_width(x, len(names))
        return cauchy_loss.mean_slope(x, by_column, y) + prior_slope(x)

    def batch_grad(x: Array, rows: Array) -> Array:
        x, rows = _of_width(x, len(names)), np.ascontiguousarray(rows, dtype=np.int64)
        if len(rows) != len(x) or rows.min(initial=0) < 0 or rows.max(initial=0) >= len(y):
            raise InputError(f"a batch must have one row of indices per point, each from 0 to {len(y) - 1}")
        return cauchy_loss.batch_slope(x, by_row, y, rows) + prior_slope(x)

    source = by_row, y, gamma, prior, names
    potential = Potential.trusted(quiet(f), quiet(grad), len(names), name, source)
    potential.summands, potential.batch_grad, potential.labels = len(y), quiet(batch_grad), tuple(names)
    return potential.declare("proved", growth=round(1 + gamma, 14), constants={"gamma": gamma, "m": prior})


def regression_from_csv(
    path: str | Path,
    target: str,
    *,
    features: str | Sequence[str] | None = None,
    gamma: float = 0.2,
    prior: float = 0.25,
    intercept: bool = True,
    standardize: bool = True,
) -> Potential:
    """`robust_regression` of the column `target` on `features`, by default all the other columns."""
    from flmc_theory.potentials.table import read_columns

    chosen = features.split(",") if isinstance(features, str) else features
    if not isinstance(chosen, Sequence | None):
        raise InputError(f"features must be a list of column names; got {features!r}")
    columns = read_columns(Path(path), target, chosen, MOST_COLUMNS)
    return robust_regression(
        columns.iloc[:, 1:],
        columns.iloc[:, 0],
        gamma=gamma,
        prior=prior,
        intercept=intercept,
        standardize=standardize,
        name=f"regression of {columns.columns[0]} in {Path(path).name}",
    )


def _of_width(x: Array, dim: int) -> Array:
    """The compiled loops check no bounds."""
    x = np.ascontiguousarray(x, dtype=float)
    if x.shape[1] != dim:
        raise InputError(f"points must have shape (n, {dim}); got {x.shape}")
    return x


def _checked_data(
    features: Any, target: Any, labels: Sequence[str] | None, intercept: bool
) -> tuple[Array, Array, list[str]]:
    design = as_floats("features", features)
    y = as_floats("target", in_row_order_of(features, "target", target)).copy()
    design = design[:, None].copy() if design.ndim == 1 else design.copy()
    if design.ndim != 2 or y.shape != design.shape[:1]:
        raise InputError(f"features must be (n, columns) and target (n,); got {design.shape} and {y.shape}")
    checks.whole("the number of rows", len(y), at_least=2, at_most=MOST_ROWS)
    checks.whole("the number of features", design.shape[1], at_least=int(not intercept), at_most=MOST_COLUMNS)
    names = [f"x{i + 1}" for i in range(design.shape[1])] if labels is None else list(map(str, labels))
    if len(names) != design.shape[1]:
        raise InputError(f"labels must name the {design.shape[1]} features; got {len(names)}")
    if max(np.abs(design).max(initial=0), np.abs(y).max()) > 1e100:
        raise InputError("features and target must be at most 1e100 in size")
    if len(classes := np.unique(y)) == 2 < len(y):
        raise InputError(
            f"the target takes only the values {classes[0]:g} and {classes[1]:g}, so it needs a classifier's "
            "likelihood; this posterior is a regression with Cauchy errors, for a measured target"
        )
    return design, y, names


def _standardized(design: Array, y: Array, names: list[str], centre: bool) -> tuple[Array, Array]:
    labels = ["the target", *(repr(name[:60]) for name in names)]
    for label, column in zip(labels, [y, *design.T], strict=True):
        if np.ptp(column) == 0 and (centre or not column.any()):
            raise InputError(f"a column must vary to be scaled, and {label} is {column[0]:g} in every row")
    if centre:
        design, y = design - design.mean(axis=0), y - np.median(y)
    # Outliers in the target are what the loss is for, so they must not set its scale.
    spread = _MAD_TO_DEVIATION * np.median(np.abs(y)) or np.sqrt(np.mean(y**2))
    if spread < 1e-100 * max(1, np.abs(y).max()) or np.abs(design).max(axis=0).min(initial=1) < 1e-100:
        raise InputError("a column's spread must be at least 1e-100, and as much of its largest value")
    return design / np.sqrt(np.mean(design**2, axis=0)), y / spread
