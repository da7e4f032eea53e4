"""The noise β^(−1/α) L for a block of paths. An increment depends only on the seed and its own place."""

from dataclasses import dataclass
from threading import Event

import numpy as np

from flmc_theory.arrays import Array, Function
from flmc_theory.montecarlo.kernel import run_steps
from flmc_theory.montecarlo.tilting import Tilt, Tilts, summed_ratios
from flmc_theory.numerics.counter_random import keys_of, signed_levels
from flmc_theory.numerics.table import Parts, Table
from flmc_theory.setting import Setting
from flmc_theory.stable.sampler import quantile_table

_NO_MOVE = np.empty(0, np.uint32), np.empty(0), 0.0
_NO_TILTS = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
_DRAWS_PER_CALL = 2**25  # a tenth of a second, so that Ctrl-C is noticed


@dataclass(eq=False)
class Noise:
    setting: Setting
    paths: range
    axes: Array
    words: Array  # of the seed: one for the streams, and one for the counter
    cancelled: Event

    def add_to(self, x: Array, first: int, cells: int, duration: float) -> None:
        """Add increments `first` to `first + cells − 1` to x, which has a row per path."""
        raise NotImplementedError

    def repeat(self, move: Function, x: Array, first: int, steps: int, stride: int, duration: float) -> Array:
        """`steps` times: x ← move(x) + the next `stride` increments."""
        for step in range(steps):
            self.stop_if_cancelled()
            x = np.ascontiguousarray(move(x))
            self.add_to(x, first + step * stride, stride, duration)
        return x

    def stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise KeyboardInterrupt


@dataclass(eq=False)
class GivenNoise(Noise):
    increments: Array  # the user's increments of L, shaped (paths, cells, axes)

    def add_to(self, x: Array, first: int, cells: int, duration: float) -> None:
        x += self.setting.noise_scale(1) * self.increments[:, first : first + cells].sum(axis=1)


@dataclass(eq=False)
class IndependentNoise(Noise):
    """Independent coordinates."""

    def __post_init__(self) -> None:
        streams = np.arange(self.paths.start, self.paths.stop)[:, None] * self.setting.dim + self.axes
        self._keys, self._counter_word = keys_of(self.words[0], streams.ravel()), self.words[1]
        self._quantiles, self._tilts = quantile_table(self.setting.alpha), _NO_TILTS

    def tilt(self, tilt: Tilt, tilts: Tilts, increments: int) -> Array:
        """Put redrawn increments in place of plain ones. Returns each path's Σ tilted ÷ plain probability."""
        path, axis, counter, level = tilts.within(self.paths, self.axes)
        lanes = path * len(self.axes) + axis
        plain = signed_levels(self._keys[lanes], keys_of(self._counter_word, counter))
        self._tilts = counter, lanes, self._quantiles(level) - self._quantiles(plain)
        sums = summed_ratios(self._keys, self._counter_word, increments, tilt.ratios, tilt.step_cells)
        sums[lanes] += tilt.ratio_at(level, counter, increments) - tilt.ratio_at(plain, counter, increments)
        return sums.reshape(len(self.paths), -1).sum(axis=1)

    def _run(
        self, x: Array, first: int, steps: int, stride: int, duration: float, move: Parts
    ) -> tuple[int, Array, Array]:
        scale = self.setting.noise_scale(duration)
        return run_steps(
            x.reshape(-1), self._keys, self._counter_word, first, steps, stride, scale,
            self._quantiles.parts, move, self._tilts,
        )  # fmt: skip

    def add_to(self, x: Array, first: int, cells: int, duration: float) -> None:
        self._run(x, first, 1, cells, duration, _NO_MOVE)

    def repeat(self, move: Function, x: Array, first: int, steps: int, stride: int, duration: float) -> Array:
        if not isinstance(move, Table):
            return super().repeat(move, x, first, steps, stride, duration)
        while steps:
            self.stop_if_cancelled()
            most = min(steps, 1 + _DRAWS_PER_CALL // (stride * (x.size + 8)))
            done, places, arguments = self._run(x, first, most, stride, duration, move.parts)
            if len(places):
                x.reshape(-1)[places] += move.function(arguments)
            first, steps = first + done * stride, steps - done
        return x


class IsotropicNoise(Noise):
    """√A times a Gaussian vector, with A positive and (α/2)-stable: characteristic function exp(−‖ω‖^α)."""

    def add_to(self, x: Array, first: int, cells: int, duration: float) -> None:
        half, width = self.setting.alpha / 2, self.setting.dim + 2
        keys = keys_of(self.words[0], np.arange(self.paths.start * width, self.paths.stop * width))
        for key in keys_of(self.words[1], np.arange(first, first + cells)):
            levels = signed_levels(keys, key).reshape(len(x), -1)
            # Kanter's formula, with the angle measured from π, where the large values come from.
            rest = np.pi * np.minimum(np.abs(levels[:, 0]), 1 - 1e-16)
            wait = -np.log1p(-np.minimum(np.abs(levels[:, 1]), 1 - 1e-16))
            angle = np.pi - rest
            variance = np.sin(half * angle) / np.sin(rest) ** (1 / half)
            variance *= (np.sin((1 - half) * angle) / wait) ** (1 / half - 1)
            spread = self.setting.noise_scale(duration) * np.sqrt(variance)
            x += spread[:, None] * quantile_table(2.0)(levels[:, 2:])
