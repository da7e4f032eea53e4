"""From sweeps to jobs, with every refusal made before any work starts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from flmc_theory.checks import InputError
from flmc_theory.measuring.decomposition import check_size
from flmc_theory.potentials.potential import Potential
from flmc_theory.setting import Setting
from flmc_theory.study.jobs import MARGINALS, Job
from flmc_theory.study.options import Run
from flmc_theory.study.sweeps import Sweep

# Past these, a simulation beside the grid would cost more than it adds. They are limits on the setting and
# not on a timing, so that a resumed run chooses the same.
MOST_CROSS_CHECKED_STEPS = 3_000
MOST_CROSS_CHECKED_BETA = 100  # X3's drift grows like exp(βf), and its flow becomes stiff


@dataclass(frozen=True)
class Point:
    sweep: Sweep
    position: int
    jobs: tuple[Job, ...]


def resizer(potential: Potential) -> Callable[[int], Potential]:
    """One object per dimension, since laws are cached by the potential's identity."""
    return cache(lambda dim: potential if dim == potential.dim else potential.with_dim(dim))


def plan(base: Setting, sweeps: list[Sweep], run: Run, resize: Callable[[int], Potential]) -> list[Point]:
    points = []
    for sweep in sweeps:
        try:
            settings = sweep.settings(base, resize)
            paths = min(map(run.paths_for, settings))
            for position, (setting, q) in enumerate(
                zip(settings, sweep.orders(settings, run.q), strict=True)
            ):
                methods = _methods(setting, run.method, paths, f"{sweep.vary} = {sweep.values[position]:g}")
                jobs = tuple(Job(setting, method, paths, run.seed, q, run.lambda_star) for method in methods)
                points.append(Point(sweep, position, jobs))
        except InputError as error:
            raise InputError(f"sweep {sweep.title!r}: {error}") from None
    return points


def _methods(setting: Setting, method: str, paths: int, place: str) -> tuple[str, ...]:
    methods: tuple[str, ...] = (method,)
    affordable = setting.steps <= MOST_CROSS_CHECKED_STEPS and setting.beta <= MOST_CROSS_CHECKED_BETA
    if method == "auto" and not setting.separates:
        methods = ("monte-carlo",)
    elif method == "auto" and affordable:
        methods = ("auto", "monte-carlo")
    try:
        for each in methods:
            check_size(setting, each, paths)
    except InputError as error:
        raise InputError(f"at {place}, {error}") from None
    return methods


def marginals_job(base: Setting, run: Run) -> Job | None:
    """For a posterior: FLA's marginals against π's, at the study's own setting."""
    if base.potential.summands is None:
        return None
    paths = run.paths_for(base)
    check_size(base, "monte-carlo", paths)
    return Job(base, MARGINALS, paths, run.seed)
