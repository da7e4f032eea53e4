"""A function of one variable as cubic pieces, found from the bits of its argument.

Each binary octave of either sign has its own number of equal cells, so one table spans hundreds of orders of
magnitude and closes in on a cusp at its centre. A cell whose error is too large holds NaN: there the
function itself is called.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, uint64

from flmc_theory.arrays import Array, Function
from flmc_theory.numerics.compiling import compiled

_OCTAVES = 4096  # values of a float's sign and exponent
_NEGATIVE = 2048
_INFINITE = 2047
_MOST_CELLS = 4095  # times a mantissa, this still fits 64 bits
_MANTISSA = (1 << 52) - 1
# Within a cell: four points to fit, then the three where such a fit errs most.
_FIT = np.array([0.0, 0.2929, 0.7071, 1.0])
_PROBE = np.array([0.1173, 0.5, 0.8827])
_TO_POWERS = np.linalg.inv(np.vander(_FIT, increasing=True))
_TO_PROBES = np.vander(_PROBE, 4, increasing=True) @ _TO_POWERS

Parts = tuple[Array, Array, float]  # a table as compiled code takes it
Tolerance = Callable[[Array, Array], Array]  # the error allowed at (x, y)


@njit(inline="always", fastmath={"contract"})
def look_up(bits: Any, layout: Array, cubics: Array) -> float:
    """The table's value at the offset from its centre that has these bits, or NaN."""
    octave = bits >> uint64(52)
    position = (bits & uint64(_MANTISSA)) * uint64(layout[uint64(2) * octave])
    at = uint64(4) * ((position >> uint64(52)) + uint64(layout[uint64(2) * octave + uint64(1)]))
    t = float(np.int64(position & uint64(_MANTISSA)))
    return cubics[at] + t * (
        cubics[at + uint64(1)] + t * (cubics[at + uint64(2)] + t * cubics[at + uint64(3)])
    )


@compiled(fastmath={"contract"})
def _look_up_all(x: Array, table: Parts) -> Array:
    layout, cubics, centre = table
    out = x - centre
    bits = out.view(np.uint64)
    for i in range(len(bits)):
        out[i] = look_up(bits[i], layout, cubics)
    return out


class Table:
    """`function` for `smallest` ≤ |x − `centre`| ≤ `largest`, to within `tolerance(x, y)`.

    `first_cells(octave's width)` sets the first resolution, which must be fine enough to notice every
    feature. An `odd` function is evaluated on one side only. A cell that cannot be refined further is kept
    if its error is within `slack` times the tolerance. ±inf maps to itself.
    """

    def __init__(
        self,
        function: Function,
        tolerance: Tolerance,
        smallest: float,
        largest: float,
        first_cells: Function = np.ones_like,
        odd: bool = False,
        centre: float = 0.0,
        slack: float = 1.0,
    ) -> None:
        self.function = function
        exponents = np.arange(np.frexp(smallest)[1] + 1022, np.frexp(largest)[1] + 1023)
        octaves = exponents if odd else np.concatenate([exponents, exponents + _NEGATIVE])
        counts = np.clip(first_cells(np.abs(_octave_start(octaves))), 1, _MOST_CELLS).astype(np.int64)
        with np.errstate(all="ignore"):
            at_zero = 0.0 if odd else function(np.array([centre]))[0]
            constants = np.zeros((4, 4))
            constants[:, 0] = np.nan, at_zero, np.inf, -np.inf
            blocks = [constants]
            layout = np.zeros((_OCTAVES, 2), dtype=np.uint32)  # cells in the octave, and the first of them
            layout[[0, _NEGATIVE, _INFINITE, _INFINITE + _NEGATIVE], 1] = 1, 1, 2, 3
            before = np.full(len(octaves), np.inf)
            while len(octaves):
                cubics, excess = _fit(function, tolerance, centre, octaves, counts)
                firsts = np.cumsum(counts) - counts
                worst = np.fmax.reduceat(excess, firsts)
                mostly_wrong = np.add.reduceat(excess > 1, firsts, dtype=int) > counts / 2
                # It wiggles faster than any cell.
                hopeless = mostly_wrong & (counts > 32) & (worst > before / 2)
                done = ~(worst > 1) | (counts == _MOST_CELLS) | hopeless
                cubics[~(excess <= slack)] = np.nan
                kept = cubics[np.repeat(done, counts)]
                for offset, sign in ((0, 1), (_NEGATIVE, -1))[: 1 + odd]:
                    first = sum(map(len, blocks)) + np.cumsum(counts[done]) - counts[done]
                    layout[octaves[done] + offset] = np.column_stack([counts[done], first])
                    blocks.append(sign * kept)
                # A cubic's error falls like the fourth power of the cell's width.
                growth = np.clip(1.2 * worst[~done] ** 0.25, 1.5, 256)
                octaves, before = octaves[~done], worst[~done]
                counts = np.minimum(np.ceil(counts[~done] * growth), _MOST_CELLS).astype(np.int64)
        self.layout = layout.ravel()
        self.cubics = np.concatenate(blocks).ravel()
        self.parts: Parts = self.layout, self.cubics, float(centre)

    @property
    def missing(self) -> int:
        """How many cells lack a value."""
        return int(np.isnan(self.cubics[4::4]).sum())

    def __call__(self, x: Array) -> Array:
        flat = np.ravel(x)
        out = _look_up_all(flat, self.parts)
        missed = np.isnan(out)
        if missed.any():
            out[missed] = self.function(flat[missed])
        return out.reshape(np.shape(x))


def best_centred(centred_on: Callable[[float], Table], mode: float) -> Table:
    """The table centred on `mode` or on 0, whichever resolves more: a cusp tends to be at one of them."""
    tables = [centred_on(mode)]
    if tables[0].missing and mode != 0:
        tables.append(centred_on(0.0))
    return min(tables, key=lambda table: table.missing)


def _octave_start(octaves: Array) -> Array:
    return (octaves.astype(np.uint64) << np.uint64(52)).view(np.float64)


def _fit(
    function: Function, tolerance: Tolerance, centre: float, octaves: Array, counts: Array
) -> tuple[Array, Array]:
    """Every cell's cubic, and its error as a multiple of the tolerance."""
    cell = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    fractions = (cell + np.concatenate([_FIT, _PROBE])[:, None]) / np.repeat(counts, counts)
    x = centre + np.repeat(_octave_start(octaves), counts) * (1 + fractions)
    y = function(x.ravel()).reshape(x.shape)
    rise = y - y[0]  # fitting the rise keeps rounding small against the value
    error = np.abs(np.einsum("pk,kn->pn", _TO_PROBES, rise[:4]) - rise[4:])
    cubics = np.einsum("pk,kn->np", _TO_POWERS * 2.0 ** (-52 * np.arange(4))[:, None], rise[:4])
    cubics[:, 0] = y[0]
    # Of the arguments themselves.
    rounding = 1e-15 * np.abs(centre * rise[3] / (x[3] - x[0])) if centre else 0
    return cubics, (error / (tolerance(x[4:], y[4:]) + np.fmax(rounding, 0))).max(axis=0)
