"""From sweeps to jobs, with every refusal made before any work starts."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from flmc_theory.checks import refusing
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


class Point(NamedTuple):
    place: dict[str, Any]  # the first columns of its rows
    jobs: list[Job]


def resizer(potential: Potential) -> Callable[[int], Potential]:
    """One object per dimension, since laws are cached by the potential's identity."""
    return cache(lambda dim: potential if dim == potential.dim else potential.with_dim(dim))


def plan(base: Setting, sweeps: list[Sweep], run: Run, resize: Callable[[int], Potential]) -> list[Point]:
    points = []
    for sweep in sweeps:
        with refusing(f"sweep {sweep.title!r}:"):
            settings = sweep.settings(base, resize)
            paths, orders = min(map(run.paths_for, settings)), sweep.orders(settings, run.q)
            for position, (setting, q) in enumerate(zip(settings, orders, strict=True)):
                methods = _methods(setting, run.method)
                with refusing(f"at {sweep.vary} = {sweep.values[position]:g},"):
                    for method in methods:
                        check_size(setting, method, paths)
                jobs = [Job(setting, method, paths, run.seed, q, run.lambda_star) for method in methods]
                place = {"sweep": sweep.title, "vary": sweep.vary, "hold": sweep.held, "point": position}
                points.append(Point(place, jobs))
    return points


def _methods(setting: Setting, method: str) -> list[str]:
    if method == "auto" and not setting.separates:
        return ["monte-carlo"]
    affordable = setting.steps <= MOST_CROSS_CHECKED_STEPS and setting.beta <= MOST_CROSS_CHECKED_BETA
    return ["auto", "monte-carlo"] if method == "auto" and affordable else [method]


def marginals_job(base: Setting, run: Run) -> Job | None:
    """For a posterior: FLA's marginals against π's, at the study's own setting."""
    if base.potential.summands is None:
        return None
    paths = run.paths_for(base)
    check_size(base, "monte-carlo", paths)
    return Job(base, MARGINALS, paths, run.seed)
