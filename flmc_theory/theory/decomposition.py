"""The error of one setting, split into its terms, with the distances and the facts that theorems need."""

import math
from dataclasses import replace

import numpy as np

from flmc_theory import checks
from flmc_theory.checks import InputError
from flmc_theory.estimate import COMPARED, DISTANCES, DIVERGED, METHODS, SURVIVING, TERMS, Estimate
from flmc_theory.estimates.means import weighted_quantiles
from flmc_theory.grid.laws import GridUnavailable
from flmc_theory.processes.cost import announce_if_long, check_run
from flmc_theory.processes.divergence import can_diverge
from flmc_theory.rerun import with_every_well
from flmc_theory.setting import MOST_STEPS, Setting
from flmc_theory.theory import by_grid, by_simulation
from flmc_theory.theory.fact_finding import default_q, find_facts
from flmc_theory.theory.finiteness import not_finite
from flmc_theory.theory.measurement import QUANTILE_LEVELS, Measurement
from flmc_theory.theory.product import combine
from flmc_theory.theory.result import Decomposition

FEWEST_PATHS = 100
_GRID_SECONDS_PER_DIGIT = 0.5  # of the number of steps
_COPIES_PER_PATH = 24  # the laws, their rough twins and sorted copies of each


def grid_applies(setting: Setting) -> bool:
    return setting.potential.factors is not None and not setting.uses_minibatches


def _independent_problems(setting: Setting) -> list[tuple[Setting, list[int]]]:
    return setting.marginals() if grid_applies(setting) else [(setting, [0])]


def estimated_seconds(setting: Setting, method: str, paths: int) -> float:
    """A rough time on one core, by a fixed formula."""
    problems = [problem for problem, _ in _independent_problems(setting)]
    if method != "monte-carlo" and grid_applies(setting):
        return len(problems) * (1 + _GRID_SECONDS_PER_DIGIT * math.log10(min(setting.steps, MOST_STEPS)))
    substeps = by_simulation.first_substeps(problems[0])
    return sum(1 + 1e-5 * paths + by_simulation.measuring_seconds(one, paths, substeps) for one in problems)


def check_size(setting: Setting, method: str, paths: int) -> None:
    """Refuse what cannot be done, before any of it is."""
    if method == "grid" and not grid_applies(setting):
        cause = (
            "minibatches" if setting.uses_minibatches else f"{setting.potential.name}, which is not separable"
        )
        raise InputError(f"method grid needs a separable potential and full gradients; got {cause}")
    values = 0
    if method == "monte-carlo" or not grid_applies(setting):
        if setting.steps == math.inf:
            raise InputError("steps must be finite for Monte Carlo; got inf, which only the grid can do")
        checks.whole("paths", paths, at_least=FEWEST_PATHS)
        values = _COPIES_PER_PATH * paths * (1 if grid_applies(setting) else setting.dim)
    check_run(values, estimated_seconds(setting, method, paths))


@with_every_well
def decompose(
    setting: Setting,
    q: float | None = None,
    method: str = "auto",
    paths: int = 10_000,
    seed: int = 0,
    workers: int | None = None,
    lambda_star: float | None = None,
) -> Decomposition:
    """Measurements and facts alone. The public function of this name adds the bound."""
    method = checks.choice("method", method, METHODS)
    paths, seed = checks.whole("paths", paths), checks.whole("seed", seed, at_least=0)
    workers = None if workers is None else checks.whole("workers", workers)
    q = default_q(setting.potential, setting.alpha) if q is None else checks.order(q)
    check_size(setting, method, paths)
    facts, why_no_lambda = find_facts(setting, lambda_star)
    terms = [*TERMS[:1], "minibatch", *TERMS[1:]] if setting.batch_size else list(TERMS)
    divergence = _divergence_names(setting, [*terms, *DISTANCES])
    settled = not_finite(setting, q, [*terms, *DISTANCES, *divergence[1:]])
    wanted = {*terms, *DISTANCES, *divergence} - settled.keys()
    measurement = None
    if method != "monte-carlo" and grid_applies(setting):
        try:
            measurement, method = _on_grid(setting, q, wanted), "grid"
        except GridUnavailable:
            if method == "grid" or setting.steps == math.inf:
                raise
    if measurement is None:
        method = "monte-carlo"
        measurement = _by_simulation(setting, q, wanted, paths, seed, workers)
    estimates = measurement.estimates | {name: none.estimate(method) for name, none in settled.items()}
    quantiles = {}
    if measurement.excess:
        found = weighted_quantiles(*measurement.excess, np.array(QUANTILE_LEVELS))
        quantiles = dict(zip(QUANTILE_LEVELS, found.tolist(), strict=True))
    return Decomposition(
        setting,
        q,
        method,
        None if method == "grid" else paths,
        seed,
        {name: estimates[name] for name in terms},
        {name: estimates[name] for name in DISTANCES},
        facts,
        why_no_lambda,
        quantiles,
        measurement.lost_share,
        measurement.gradient_noise,
        {name: estimates[name] for name in divergence},
    )


def _divergence_names(setting: Setting, names: list[str]) -> list[str]:
    parts = [setting] if setting.potential.factors is None else [part for part, _ in setting.marginals()]
    if not any(map(can_diverge, parts)):
        return []
    surviving = [name + SURVIVING for name in names if name + SURVIVING in COMPARED]
    return [DIVERGED, *surviving * (setting.steps < math.inf)]


def _on_grid(setting: Setting, q: float, wanted: set[str]) -> Measurement:
    marginals = setting.marginals()
    parts = [by_grid.measure_line(marginal, q, wanted) for marginal, _ in marginals]
    whole = combine(parts, [len(axes) for _, axes in marginals], q)
    if setting.batch_size:  # a batch of all the data
        return replace(whole, gradient_noise=Estimate.around(0, 0, "grid", "numerical"))
    return whole


def _by_simulation(
    setting: Setting, q: float, wanted: set[str], paths: int, seed: int, workers: int | None
) -> Measurement:
    check_size(setting, "monte-carlo", paths)
    announce_if_long("This decomposition", estimated_seconds(setting, "monte-carlo", paths), workers)
    problems = _independent_problems(setting)
    parts = [by_simulation.measure(problem, q, wanted, paths, seed, workers) for problem, _ in problems]
    return combine(parts, [len(axes) for _, axes in problems], q)
