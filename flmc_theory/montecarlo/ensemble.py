"""Many paths on one noise, run in blocks on all cores."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial
from threading import Event

import numpy as np
from threadpoolctl import ThreadpoolController

from flmc_theory.arrays import Array, Function
from flmc_theory.checks import InputError
from flmc_theory.montecarlo import drift_maps
from flmc_theory.montecarlo.axis_sweep import sweep_walk
from flmc_theory.montecarlo.integrators import Walk, euler_walk, split_walk
from flmc_theory.montecarlo.law import Law
from flmc_theory.montecarlo.minibatches import minibatch_gradient
from flmc_theory.montecarlo.noise import GivenNoise, IndependentNoise, IsotropicNoise, Noise
from flmc_theory.montecarlo.schedule import in_cells, stretches
from flmc_theory.montecarlo.step_size import cells_per_step
from flmc_theory.montecarlo.tilting import Tilt, mixture_weights
from flmc_theory.numerics.counter_random import seed_words
from flmc_theory.potentials.potential import Potential
from flmc_theory.processes.process import CHAIN, EXACT, Process
from flmc_theory.setting import Setting

# Paths × coordinates. More leave the cache; fewer make NumPy's calls so short that threads fight for the GIL.
_BLOCK_LANES = 65_536


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@dataclass(frozen=True)
class _Part:
    """Coordinates that can be run by themselves."""

    axes: Array
    walk_for: Callable[[range], Walk]
    block_paths: int


@dataclass(frozen=True, eq=False)
class Ensemble:
    """One noise path per simulated path, in cells of η/`substeps`, on which any process can be run."""

    setting: Setting
    paths: int
    seed: int
    substeps: int
    workers: int | None = None
    tilt: Tilt | None = None
    times: Array | None = None
    increments: Array | None = None
    isotropic: bool = False
    start: Array | None = None

    @property
    def _cell(self) -> float:
        return self.setting.eta / self.substeps

    def rerun(
        self, process: Process, paths: int | None = None, *, coarse: bool = False, start: Array | None = None
    ) -> Law:
        """The same run; with `paths`, the first so many, unweighted."""
        again = replace(self, start=self.start if start is None else start)
        if paths:
            first = (given if given is None else given[:paths] for given in (again.increments, again.start))
            again = replace(again, paths=paths, tilt=None, increments=next(first), start=next(first))
        return again.run(process, coarse=coarse)

    def run(self, process: Process, *, coarse: bool = False) -> Law:
        """With `coarse`, a continuous process takes steps twice as long."""
        setting, cancelled = self.setting, Event()
        stride = cells_per_step(setting, process, self.substeps) * (1 + coarse)
        marks = in_cells(np.empty(0) if self.times is None else self.times, self._cell)
        schedule = stretches(setting.steps * self.substeps, self._cell, stride, marks)
        increments = sum(stretch.cells for stretch in schedule)
        rows_at: dict[float, list[int]] = {}
        for row, mark in enumerate(marks.tolist()):
            rows_at.setdefault(mark, []).append(row)
        origin = np.broadcast_to(
            setting.start if self.start is None else self.start, (self.paths, setting.dim)
        )
        points, trajectory = np.empty(origin.shape), np.empty((len(marks), *origin.shape))
        trajectory[rows_at.get(0, [])] = origin
        words, tilt_rng = seed_words(self.seed, 0), np.random.default_rng(seed_words(self.seed, 2))
        tilt = self.tilt and self.tilt.for_paths_of(increments * setting.dim)
        tilts = tilt and tilt.draw(self.paths, setting.dim, increments, tilt_rng)

        def run_block(part: _Part, paths: range) -> Array | float:
            rows = slice(paths.start, paths.stop)
            columns = slice(None) if len(part.axes) == setting.dim else part.axes
            noise = self._noise(words, paths, part.axes, cancelled)
            ratios: Array | float = 0.0
            if tilt and tilts and isinstance(noise, IndependentNoise):
                ratios = noise.tilt(tilt, tilts.within(paths, part.axes), increments)
            with np.errstate(all="ignore"):
                walk = part.walk_for(paths)(np.array(origin[rows, columns], order="C"), noise, schedule)
                for stretch, x in zip(schedule, walk, strict=True):
                    for row in rows_at.get(stretch.end, ()):
                        trajectory[row][rows, columns] = x
            points[rows, columns] = x
            return ratios

        with np.errstate(all="ignore"):
            parts = self._parts(process.at_index(setting.alpha), stride, coarse)
        blocks = [
            (part, range(low, min(low + part.block_paths, self.paths)))
            for part in parts
            for low in range(0, self.paths, part.block_paths)
        ]
        ratios = self._in_parallel([partial(run_block, *block) for block in blocks], cancelled)
        self._check_losses(process, points)
        if tilt and tilts:
            sums = np.zeros(self.paths)
            for (_, paths), found in zip(blocks, ratios, strict=True):
                sums[paths.start : paths.stop] += found
            weights, outermost = (
                mixture_weights(sums, increments * setting.dim, tilt.share),
                tilt.outermost(tilts),
            )
        else:
            weights, outermost = np.full(self.paths, 1 / self.paths), np.empty(0, dtype=int)
        return Law(
            process,
            points,
            weights,
            setting=setting,
            times=self.times,
            trajectory=None if self.times is None else trajectory,
            substeps=self.substeps,
            rerun=partial(self.rerun, process),
            noise_id=(self.seed, self.paths, self.tilt, self.isotropic, increments),
            tilted=self.tilt is not None,
            outermost=outermost,
        )

    def _noise(self, words: Array, paths: range, axes: Array, cancelled: Event) -> Noise:
        if self.increments is not None:
            return GivenNoise(self.setting, cancelled, self.increments[paths.start : paths.stop][..., axes])
        if self.isotropic:
            return IsotropicNoise(self.setting, cancelled, words, paths)
        return IndependentNoise(self.setting, cancelled, words, paths, axes)

    def _parts(self, process: Process, stride: int, coarse: bool) -> list[_Part]:
        setting, potential = self.setting, self.setting.potential
        minibatch = process is CHAIN and setting.uses_minibatches
        entangled = potential.dim > 1 and (
            (process.is_chain and not setting.algorithm.coordinatewise)
            or (self.isotropic and len(set(potential.factors or ())) > 1)
        )
        if potential.factors is None or minibatch or entangled:
            return [self._coupled_part(process, stride, minibatch, coarse)]
        return [
            self._line_part(factor, np.array(on), process, stride)
            for factor, on in potential.axes_by_factor().items()
        ]

    def _line_part(self, factor: Potential, axes: Array, process: Process, stride: int) -> _Part:
        setting = self.setting
        if process.is_chain:
            walk = euler_walk(drift_maps.chain_move_table(setting.algorithm, factor, setting.step), stride)
        else:
            problem = factor, process, setting.alpha, setting.beta
            tables = drift_maps.line_flow_tables(*problem, stride * self._cell)
            walk = split_walk(lambda time: tables.get(time) or drift_maps.line_flow(*problem, time), stride)
        # Blocks depend on the problem alone, never on the workers. Long runs afford smaller ones.
        cells = setting.steps * self.substeps / (1 + (0 if self.times is None else len(self.times)))
        lanes = min(max(self.paths * len(axes) / 32, 2e6 / cells, 256), _BLOCK_LANES)
        return _Part(axes, lambda _: walk, self._even_block(lanes / len(axes)))

    def _coupled_part(self, process: Process, stride: int, minibatch: bool, coarse: bool) -> _Part:
        setting, potential = self.setting, self.setting.potential

        def gradient(paths: range) -> Function:
            if not minibatch:
                return potential.grad
            return minibatch_gradient(setting, np.random.default_rng(seed_words(self.seed, 3, paths.start)))

        def flow_for(duration: float) -> Function:
            return drift_maps.gradient_flow(potential, setting.alpha, duration, setting.noise_scale(duration))

        def walk_for(paths: range) -> Walk:
            if process.is_chain:
                return euler_walk(
                    drift_maps.chain_move(setting.algorithm, gradient(paths), setting.step), stride
                )
            return sweep if process is EXACT else split_walk(flow_for, stride)

        block = _BLOCK_LANES / (potential.dim + (potential.summands or 0) / 16)
        if process is EXACT:
            sweep, block = (
                sweep_walk(potential, setting.alpha, setting.beta, stride, coarse),
                min(2048, block / 2),
            )
        return _Part(np.arange(potential.dim), walk_for, self._even_block(block))

    def _even_block(self, paths: float) -> int:
        """A block size near `paths` that shares the work evenly among an even number of cores."""
        if self.paths <= paths:
            return self.paths
        return math.ceil(self.paths / (2 * math.ceil(self.paths / paths / 2)))

    def _in_parallel(self, jobs: list[Callable[[], Array | float]], cancelled: Event) -> list[Array | float]:
        workers = min(self.workers or available_cores(), len(jobs))
        # Threads inside a matrix product would fight ours, and could change its rounding.
        coupled = self.setting.potential.factors is None or self.setting.uses_minibatches
        with _thread_pools().limit(limits=1) if coupled else nullcontext():
            if workers == 1:
                return [job() for job in jobs]
            with ThreadPoolExecutor(workers) as pool:
                try:
                    return list(pool.map(lambda job: job(), jobs))
                except BaseException:
                    cancelled.set()
                    raise

    def _check_losses(self, process: Process, points: Array) -> None:
        if np.isfinite(points).all():
            return
        if not process.is_chain:
            raise InputError(
                f"{process} left the range in which {self.setting.potential.name} can be evaluated"
            )
        points[np.isnan(points)] = np.inf
