"""Time as a row of noise cells, cut where a path is to be saved."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from flmc_theory.arrays import Array


class Stretch(NamedTuple):
    """`cells` consecutive increments, numbered from `first`, each lasting `duration`."""

    first: int
    cells: int
    duration: float
    start: float  # in cells since time 0
    end: float


def in_cells(times: Array, cell: float) -> Array:
    position = times / cell
    return np.where(np.abs(position - position.round()) < 1e-9 * (1 + position), position.round(), position)


def stretches(cells: int, cell: float, stride: int, marks: Array) -> list[Stretch]:
    """Cut `cells` cells at each mark, so that a stretch is whole steps or lies within one step.

    A mark inside a cell splits it. The later pieces are numbered after the last cell, so that every other
    increment stays as it was.
    """
    cuts = {0, cells // stride * stride, cells, *marks.tolist()}
    for unit in (1, stride):
        cuts.update(np.floor(marks / unit) * unit, np.minimum(np.ceil(marks / unit) * unit, cells))
    found, spare = [], cells
    for start, end in pairwise(sorted(cuts)):
        if start % 1:
            first, spare = spare, spare + 1
        else:
            first = int(start)
        count = math.ceil(end - start)
        found.append(Stretch(first, count, cell * min(end - start, 1), start, end))
    return found
