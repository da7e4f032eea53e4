"""The terms and distances by Monte Carlo, with the step error of X1 and X3 inside each interval."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.checks import InputError
from flmc_theory.estimate import COMPARED, DISTANCES, MONTE_CARLO, Estimate
from flmc_theory.estimates import bracket
from flmc_theory.estimates.line_interval import Blocks, LineSample, line_interval
from flmc_theory.estimates.means import mean_and_margin
from flmc_theory.numerics.counter_random import seed_words
from flmc_theory.numerics.flow import CannotFollow
from flmc_theory.potentials.rays import show_point
from flmc_theory.processes.cost import run_seconds
from flmc_theory.processes.ensemble import Ensemble
from flmc_theory.processes.gibbs_draws import gibbs_draws
from flmc_theory.processes.law import Law
from flmc_theory.processes.moves import minibatch_gradient
from flmc_theory.processes.resolution import BlindSpot, blind_spot, rounding_errors
from flmc_theory.processes.step_size import default_substeps
from flmc_theory.processes.tilting import Tilt
from flmc_theory.setting import Setting
from flmc_theory.theory.finiteness import beyond_simulation, jump_order
from flmc_theory.theory.measurement import Measurement

_MOST_HALVINGS = 4
_MOST_HALVINGS_FOR_A_FEATURE = 8
_SECONDS_WORTH_REFINING = 20
_MOST_BLIND_SHARE = 0.25


def first_substeps(setting: Setting) -> int:
    """Even, so that a run with steps twice as long can use the same noise."""
    return 2 * math.ceil(default_substeps(setting) / 2)


def measuring_seconds(setting: Setting, paths: int, substeps: int) -> float:
    runs = {"X1": 1.5, "X2": 1 + setting.uses_minibatches, "X3": 1.5 if setting.dim == 1 else 1.9}
    return sum(count * run_seconds(setting, process, paths, substeps) for process, count in runs.items())


def measure(
    setting: Setting, q: float, wanted: set[str], paths: int, seed: int, workers: int | None
) -> Measurement:
    substeps = first_substeps(setting)
    ensemble = Ensemble(setting, paths, seed, substeps, workers, _tilt(setting, q, wanted))
    runs = _Runs(ensemble, q)
    with np.errstate(all="ignore"):
        unknown = {name: _undecided(reason) for name in wanted if (reason := runs.obstacle(name))}
        wanted = wanted - unknown.keys()
        if (substeps := runs.substeps_that_see(wanted)) > ensemble.substeps:
            runs = _Runs(replace(ensemble, substeps=substeps), q)
        for _ in range(_MOST_HALVINGS):
            affordable = measuring_seconds(setting, paths, 2 * substeps) < _SECONDS_WORTH_REFINING
            if not (affordable and any(runs.needs_finer_steps(name) for name in sorted(wanted))):
                break
            substeps *= 2
            runs = _Runs(replace(ensemble, substeps=substeps), q)
        estimates = {name: runs.estimate(name) for name in sorted(wanted)} | unknown
        fla = runs.law("X2", False)
        return Measurement(
            estimates,
            excess=(runs.excess(fla), fla.weights),
            lost_share=float(fla.weights[~np.isfinite(fla.points).all(axis=1)].sum()),
            gradient_noise=_gradient_noise(setting, fla, seed) if setting.batch_size else None,
        )


def _undecided(reason: str) -> Estimate:
    return Estimate(math.nan, -math.inf, math.inf, MONTE_CARLO, "confidence", reason)


def _tilt(setting: Setting, q: float, wanted: set[str]) -> Tilt | None:
    """Tilted for the heaviest quantity that is wanted."""
    if setting.alpha == 2:
        return None
    orders = [0.0]
    for name in wanted - {"gibbs", "mixing", "X3-pi"}:
        first, second = COMPARED[name]
        if name not in DISTANCES:
            orders.append(setting.potential.growth)
        elif (order := jump_order(setting, first, str(second), q)) < setting.alpha:
            orders.append(order)
    order = max(orders)
    if order == 0:
        return None
    # With q ≥ α, rounding in the difference of two huge positions would itself have no q-th moment.
    return Tilt(setting.alpha, max(order, setting.alpha / 2), 1e30 if q < setting.alpha else 1e10)


def _gradient_noise(setting: Setting, fla: Law, seed: int) -> Estimate | None:
    if fla.lost or setting.batch_size is None:
        return None
    if not setting.uses_minibatches:
        return Estimate.around(0, 0, MONTE_CARLO, "confidence")
    gradient = minibatch_gradient(
        setting.potential, setting.batch_size, np.random.default_rng(seed_words(seed, 4))
    )
    order = 2 * max(setting.potential.growth - 1, 0)
    if order >= setting.alpha < 2:
        reason = "the summands' gradients may grow so fast that their variance has no mean"
        return Estimate(math.nan, math.nan, math.nan, MONTE_CARLO, "confidence", reason)
    squares = ((gradient(fla.points) - setting.potential.grad(fla.points)) ** 2).sum(axis=1)
    return Estimate.around(*mean_and_margin(fla, squares, 0), MONTE_CARLO, "confidence")


class _Runs:
    """The processes on one noise, each run when first needed. A `rough` run is the less accurate twin: steps
    twice as long for X1 and X3, and half the moves for draws from π."""

    def __init__(self, ensemble: Ensemble, q: float) -> None:
        self.ensemble, self.setting, self.q = ensemble, ensemble.setting, q
        self.law, self.excess, self.sample = cache(self._law), cache(self._excess), cache(self._sample)
        self._measured, self._blind = cache(self._measure), cache(self._blind_spot)
        self._failure = cache(self._failure_of)

    def _law(self, process: str, rough: bool) -> Law:
        setting, ensemble = self.setting, self.ensemble
        if process == "X2-full" and not setting.uses_minibatches:
            return self.law("X2", False)
        if process == "X3" and setting.alpha == 2:
            return self.law("X1", rough)
        if rough and process not in ("X1", "X3"):
            return self.law(process, False).earlier or self.law(process, False)
        if process == "pi":
            return gibbs_draws(setting, ensemble.paths, ensemble.seed)
        return ensemble.run(process, coarse=rough)

    def _excess(self, law: Law) -> Array:
        potential = self.setting.potential
        return np.nan_to_num(potential.f(law.points) - potential.f_star, nan=np.inf, posinf=np.inf)

    def _sample(self, law: Law, order: float) -> LineSample:
        return LineSample.of(law, law.points[:, 0], order)

    def needs_finer_steps(self, name: str) -> bool:
        if name in DISTANCES and self.setting.dim > 1:
            return False
        return self._measured(name)[1]

    def _blind_spot(self, process: str, substeps: int) -> BlindSpot:
        return blind_spot(self.law(process, False), substeps)

    def _stepped(self, name: str) -> list[str]:
        """The processes whose step error counts in this quantity."""
        stepped = [process for process in COMPARED[name] if process in ("X1", "X3")]
        return [] if len(stepped) == 2 and self.setting.alpha == 2 else stepped

    def _failure_of(self, process: str) -> str | None:
        try:
            self.law(process, False), self.law(process, True)
        except CannotFollow as error:
            return str(error)
        return None

    def obstacle(self, name: str) -> str | None:
        """Why a process that this quantity needs cannot be run."""
        return next(filter(None, (self._failure(one) for one in COMPARED[name] if one in ("X1", "X3"))), None)

    def substeps_that_see(self, wanted: set[str]) -> int:
        """The fewest that leave no blind spot beyond chance, for each process where that is affordable."""
        first, paths = self.ensemble.substeps, self.ensemble.paths
        finer = (first * 2**halvings for halvings in range(1, _MOST_HALVINGS_FOR_A_FEATURE + 1))
        options = [first]
        options += [n for n in finer if measuring_seconds(self.setting, paths, n) < _SECONDS_WORTH_REFINING]
        needs = (
            next((n for n in options if self._blind(process, n).share < paths**-0.5), first)
            for process in {process for name in wanted for process in self._stepped(name)}
        )
        return max(needs, default=first)

    def estimate(self, name: str) -> Estimate:
        """Widened by rounding and by what the steps cannot see, or undecided if that is much."""
        found, is_distance = self._measured(name)[0], name in DISTANCES
        if not math.isfinite(found.value):
            return found
        error = 0.0
        for process in self._stepped(name):
            spot = self._blind(process, self.ensemble.substeps)
            if spot.share > _MOST_BLIND_SHARE:
                place = show_point(spot.place)
                return _undecided(
                    f"near x = {place}, f has a feature too narrow or steep for {process}'s steps"
                )
            error += spot.share ** (1 / self.q) * spot.length if is_distance else spot.share * spot.height
        error += self._rounding(name, found)
        lower, upper = max(found.lower - error, 0 if is_distance else -math.inf), found.upper + error
        return replace(
            found, value=upper if found.kind == "bracket" else found.value, lower=lower, upper=upper
        )

    def _rounding(self, name: str, found: Estimate) -> float:
        laws = [self.law(process, False) for process in COMPARED[name] if process not in ("pi", None)]
        if not laws or (len(laws) == 2 and laws[0] is laws[1]):
            return 0.0
        in_place, in_f = np.sum([rounding_errors(law) for law in laws], axis=0).tolist()
        error = in_place if name in DISTANCES else in_f
        if error > abs(found.value) and in_place > self.setting.noise_scale(self.setting.time):
            raise InputError(
                f"x0 = {show_point(self.setting.start)} is too far out: rounding there is larger than the "
                f"noise, and hides {name}; start nearer to 0"
            )
        return error if error > 1e-3 * (found.upper - found.lower) else 0.0

    def _measure(self, name: str) -> tuple[Estimate, bool]:
        """The estimate, and whether step error rather than chance limits it."""
        first, second = COMPARED[name]
        if any(self.law(process, False).lost for process in (first, second) if process):
            value = math.nan if name == "minibatch" else math.inf
            return Estimate(value, value, value, MONTE_CARLO, "confidence", "FLA's paths overflow"), False
        if second is None or name not in DISTANCES:
            return self._term(first, second)
        if first == "X1" and (verdict := beyond_simulation(self.setting, self.q)):
            return Estimate(math.nan, math.nan, math.nan, MONTE_CARLO, "confidence", verdict[1]), False
        if self.setting.dim == 1:
            return self._line_distance(first, second)
        return self._bracket(first, second), False

    def _mean(self, first: Law, second: Law | None) -> tuple[float, float]:
        order = self.setting.potential.growth
        if second is None:
            return mean_and_margin(first, self.excess(first), order)
        if first.shares_noise_with(second) or first.earlier is second:
            return mean_and_margin(first, self.excess(first) - self.excess(second), order)
        (mean, margin), (other, other_margin) = self._mean(first, None), self._mean(second, None)
        return mean - other, math.hypot(margin, other_margin)

    def _term(self, first: str, second: str | None) -> tuple[Estimate, bool]:
        laws = self.law(first, False), self.law(second, False) if second else None
        value, margin = self._mean(*laws)
        if not math.isfinite(value):
            return Estimate(
                value, value, value, MONTE_CARLO, "confidence", "f overflows on FLA's paths"
            ), False
        errors = {
            process: self._mean(self.law(process, False), self.law(process, True))
            for process in (first, second)
            if process and laws[0] is not laws[1]
        }
        bias = sum(abs(error) for error, _ in errors.values())
        limited = any(
            abs(error) > max(noise, margin / 2) for key, (error, noise) in errors.items() if key != "pi"
        )
        return Estimate.around(value, margin + bias, MONTE_CARLO, "confidence"), limited

    def _line_distance(self, first: str, second: str) -> tuple[Estimate, bool]:
        order = jump_order(self.setting, first, second, self.q)
        fine, rough = (
            (self.sample(self.law(first, is_rough), order), self.sample(self.law(second, is_rough), order))
            for is_rough in (False, True)
        )
        found = line_interval(*fine, self.q, paired=second != "pi", seed=self.ensemble.seed)
        bias = abs(Blocks(*fine, self.q).distance(*rough) - found.value)
        estimate = Estimate(
            found.value, max(found.lower - bias, 0), found.upper + bias, MONTE_CARLO, "confidence"
        )
        return estimate, bias > max(found.margin, (found.upper - found.lower) / 2)

    def _bracket(self, first: str, second: str) -> Estimate:
        order = jump_order(self.setting, first, second, self.q)
        laws = self.law(first, False), self.law(second, False)
        twin_cost = self._cost_to_stationary_twin() if (first, second) == ("X3", "pi") else math.inf
        found = bracket.bracket(*laws, self.q, order, self.ensemble.seed, twin_cost)
        # By the triangle inequality, a law's own step error moves the distance by no more than itself.
        bias = sum(
            bracket.shared_noise_cost(self.law(process, False), self.law(process, True), self.q, order)
            for process in (first, second)
            if process in ("X1", "X3") and laws[0] is not laws[1]
        )
        return replace(
            found, value=found.upper + bias, lower=max(found.lower - bias, 0), upper=found.upper + bias
        )

    def _cost_to_stationary_twin(self) -> float:
        """X3 from x0 against X3 from π on the same noise, which draw together as X3 mixes."""
        few = replace(self.ensemble, paths=max(self.ensemble.paths // 5, 50), tilt=None)
        twin = few.run("X3", start=self.law("pi", False).points[: few.paths])
        return bracket.shared_noise_cost(few.run("X3"), twin, self.q, 0)
