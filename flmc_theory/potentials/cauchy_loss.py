"""The mean of log(1 + r²) over the rows of a data set, and its gradient, in memory that does not grow."""

import math

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.numerics.compiling import compiled

_ROWS = 1024  # residuals held at once
# Sums may be reordered, which lets them use vector instructions; NaN and infinity keep their meaning.
_compiled = compiled(fastmath={"reassoc", "contract"}, error_model="numpy")


@_compiled
def _residuals(point: Array, by_column: Array, y: Array, start: int, buffer: Array) -> Array:
    stop = min(start + _ROWS, len(y))
    residuals, targets = buffer[: stop - start], y[start:stop]
    for i in range(len(residuals)):
        residuals[i] = -targets[i]
    for axis in range(len(point)):
        weight, column = point[axis], by_column[axis, start:stop]
        for i in range(len(residuals)):
            residuals[i] += weight * column[i]
    return residuals


@_compiled
def _product(residuals: Array) -> float:
    product = 1.0
    for i in range(len(residuals)):
        product *= 1 + residuals[i] * residuals[i]
    return product


@_compiled
def _summed_loss(residuals: Array) -> float:
    """One logarithm serves a whole run of rows, through their product. A run that overflows is split."""
    total, start, run = 0.0, 0, 128
    while start < len(residuals):
        product = _product(residuals[start : start + run])
        if product < math.inf:
            total += math.log(product)
        elif run > 1:
            run //= 2
            continue
        else:
            total += 2 * math.log(abs(residuals[start]))
        start += run
    return total


@_compiled
def mean_loss(x: Array, by_column: Array, y: Array) -> Array:
    loss, buffer = np.zeros(len(x)), np.empty(_ROWS)
    for start in range(0, len(y), _ROWS):
        for n in range(len(x)):
            loss[n] += _summed_loss(_residuals(x[n], by_column, y, start, buffer))
    return loss / len(y)


@_compiled
def mean_slope(x: Array, by_column: Array, y: Array) -> Array:
    slope, buffer = np.zeros(x.shape), np.empty(_ROWS)
    for start in range(0, len(y), _ROWS):
        for n in range(len(x)):
            pull = _residuals(x[n], by_column, y, start, buffer)
            for i in range(len(pull)):
                pull[i] /= 1 + pull[i] * pull[i]
            for axis in range(x.shape[1]):
                column, total = by_column[axis, start : start + len(pull)], 0.0
                for i in range(len(pull)):
                    total += pull[i] * column[i]
                slope[n, axis] += total
    return slope * (2 / len(y))


@_compiled
def batch_slope(x: Array, by_row: Array, y: Array, rows: Array) -> Array:
    slope = np.zeros(x.shape)
    for n in range(len(x)):
        for row in rows[n]:
            residual = -y[row]
            for axis in range(x.shape[1]):
                residual += x[n, axis] * by_row[row, axis]
            pull = residual / (1 + residual * residual)
            for axis in range(x.shape[1]):
                slope[n, axis] += pull * by_row[row, axis]
    return slope * (2 / rows.shape[1])
