"""The array type, and the one way users' numbers become arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flmc_theory.checks import InputError

Array = NDArray[Any]
Function = Callable[[Array], Array]


def as_floats(name: str, values: Any, allow_infinite: bool = False) -> Array:
    try:
        if np.iscomplexobj(values):
            raise TypeError("complex values")
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}") from None
    bad = np.isnan(array) if allow_infinite else ~np.isfinite(array)
    if bad.any():
        found = "NaN" if np.isnan(array).any() else "an infinite value"
        raise InputError(f"{name} must hold {'' if allow_infinite else 'finite '}numbers; got {found}")
    return array


def max_norm(vectors: Array) -> Array:
    """Each row's largest coordinate. NumPy is slow to reduce short rows, so those go column by column."""
    return np.abs(vectors.T, order="C").max(axis=0)


def in_row_order_of(table: Any, name: str, column: Any) -> Any:
    """`column`, matched to the rows of `table` by their labels where both are pandas objects."""
    if not (hasattr(table, "iloc") and hasattr(column, "iloc")) or column.index.equals(table.index):
        return column
    if not column.index.is_unique or not table.index.is_unique or set(column.index) != set(table.index):
        raise InputError(
            f"{name} must have the same pandas index as the rows that it belongs to, or the same distinct "
            "labels in another order; to match rows by position, pass its .to_numpy()"
        )
    return column.reindex(table.index)
