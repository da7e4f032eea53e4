"""The terms and distances by Monte Carlo, with the step error of X1 and X3 inside each interval."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from flmc_theory import stable
from flmc_theory.arrays import Array
from flmc_theory.checks import InputError
from flmc_theory.estimate import COMPARED, DIVERGED, MONTE_CARLO, Estimate, is_distance, unconditioned
from flmc_theory.estimates import bracket
from flmc_theory.estimates.line_interval import Blocks, LineSample, line_interval
from flmc_theory.estimates.means import mean_and_margin
from flmc_theory.numerics.counter_random import seed_words
from flmc_theory.numerics.flow import CannotFollow
from flmc_theory.potentials.far_field import far_field
from flmc_theory.potentials.rays import show_point
from flmc_theory.processes.cost import run_seconds
from flmc_theory.processes.divergence import can_diverge, diverges, safe_reach
from flmc_theory.processes.ensemble import Ensemble
from flmc_theory.processes.gibbs_draws import gibbs_draws
from flmc_theory.processes.law import Law
from flmc_theory.processes.moves import minibatch_gradient
from flmc_theory.processes.resolution import BlindSpot, blind_spot, rounding_errors
from flmc_theory.processes.step_size import default_substeps
from flmc_theory.processes.tilting import Late, Tilt
from flmc_theory.setting import Setting
from flmc_theory.theory.finiteness import OVERFLOWED, NoNumber, beyond_simulation, jump_order
from flmc_theory.theory.measurement import Measurement

_MOST_HALVINGS = 4
_MOST_HALVINGS_FOR_A_FEATURE = 8
_SECONDS_WORTH_REFINING = 20
_MOST_BLIND_SHARE = 0.25
_FEWEST_SURVIVORS = 50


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

    def runs_with(substeps: int) -> _Runs:
        return _Runs(
            Ensemble(setting, paths, seed, substeps, workers, _tilt(setting, q, wanted, substeps)), q
        )

    runs = runs_with(substeps)
    with np.errstate(all="ignore"):
        unknown = {name: _undecided(reason) for name in wanted if (reason := runs.obstacle(name))}
        wanted = wanted - unknown.keys()
        if (substeps := runs.substeps_that_see(wanted)) > runs.ensemble.substeps:
            runs = runs_with(substeps)
        for _ in range(_MOST_HALVINGS):
            affordable = measuring_seconds(setting, paths, 2 * substeps) < _SECONDS_WORTH_REFINING
            if not (affordable and any(runs.needs_finer_steps(name) for name in sorted(wanted))):
                break
            substeps *= 2
            runs = runs_with(substeps)
        estimates = {name: runs.estimate(name) for name in sorted(wanted)} | unknown
        fla = runs.law("X2", False)
        return Measurement(
            estimates,
            excess=(runs.excess(fla), fla.weights),
            lost_share=float(fla.weights @ runs.lost(fla)),
            gradient_noise=_gradient_noise(setting, fla, seed) if setting.batch_size else None,
        )


def _processes(name: str) -> list[str]:
    return [unconditioned(law) for law in COMPARED.get(name, ()) if law]


def _undecided(reason: str) -> Estimate:
    return NoNumber.undecided(reason).estimate(MONTE_CARLO)


def _tilt(setting: Setting, q: float, wanted: set[str], substeps: int) -> Tilt | None:
    """Tilted for the heaviest quantity that is wanted."""
    alpha = setting.alpha
    if alpha == 2:
        return None
    orders = [0.0]
    for name in wanted - {"gibbs", "mixing", "X3-pi", DIVERGED}:
        first, second = COMPARED[name]
        orders.append(
            jump_order(setting, first, str(second), q) if is_distance(name) else setting.potential.growth
        )
    order = max(order for order in orders if order < alpha)
    late = _last_jumps(setting, substeps) if any(name != unconditioned(name) for name in wanted) else None
    if not (order or late):
        return None
    # With q ≥ α, rounding in the difference of two huge positions would itself have no q-th moment.
    return Tilt(alpha, max(order, alpha / 2), 1e30 if q < alpha else 1e10, late)


def _last_jumps(setting: Setting, substeps: int) -> Late | None:
    """The survivors' means rest on jumps in the last steps that fall just short of diverging."""
    reaches, alpha = safe_reach(setting), setting.alpha
    growths = np.array([direction.least for direction in far_field(setting.potential).jumps])
    if not (bounded := np.isfinite(reaches)).any():
        return None
    sizes = reaches[bounded] / setting.noise_scale(setting.eta / substeps)
    tops = alpha * np.log2(sizes) - math.log2(2 * stable.tail_constant(alpha))
    # Each octave down adds less by the factor 2^(growth/α − 1), so these hold all but 2^−6.
    spans = np.maximum(6 / np.maximum(growths[bounded] / alpha - 1, 0.1), 3)
    first = max(int((tops - spans).min()), 2)
    return Late(first, max(int(tops.max()) + 1, first), substeps)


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
        self.lost = cache(self._lost)

    def _law(self, process: str, rough: bool) -> Law:
        setting, ensemble = self.setting, self.ensemble
        if process != unconditioned(process):
            law = self.law(unconditioned(process), rough)
            return law.among(~self.lost(law)) if can_diverge(setting) else law
        if process == "X2-full" and not setting.uses_minibatches:
            return self.law("X2", False)
        if process == "X3" and setting.alpha == 2:
            return self.law("X1", rough)
        if rough and process not in ("X1", "X3"):
            return self.law(process, False).earlier or self.law(process, False)
        if process == "pi":
            return gibbs_draws(setting, ensemble.paths, ensemble.seed)
        return ensemble.run(process, coarse=rough)

    def _lost(self, law: Law) -> Array:
        if can_diverge(self.setting):
            return diverges(self.setting, law.points)
        return ~np.isfinite(law.points.sum(axis=1))

    def _diverged(self) -> Estimate:
        fla = self.law("X2", False)
        share, margin = mean_and_margin(fla, self.lost(fla), self.setting.alpha)
        if not (fla.tilted and 0 < share < 0.5):  # few paths may have gone the rarer way, or none
            margin += 3.7 / self.ensemble.paths
        share = min(share, 1.0)
        return Estimate(share, max(share - margin, 0), min(share + margin, 1), MONTE_CARLO, "confidence")

    def _excess(self, law: Law) -> Array:
        potential = self.setting.potential
        return np.nan_to_num(potential.f(law.points) - potential.f_star, nan=np.inf, posinf=np.inf)

    def _sample(self, law: Law, order: float) -> LineSample:
        return LineSample.of(law, law.points[:, 0], order)

    def needs_finer_steps(self, name: str) -> bool:
        if is_distance(name) and self.setting.dim > 1:
            return False
        return self._measured(name)[1]

    def _blind_spot(self, process: str, substeps: int) -> BlindSpot:
        return blind_spot(self.law(process, False), substeps)

    def _stepped(self, name: str) -> list[str]:
        """The processes whose step error counts in this quantity."""
        stepped = [law for law in _processes(name) if law in ("X1", "X3")]
        return [] if len(stepped) == 2 and self.setting.alpha == 2 else stepped

    def _failure_of(self, process: str) -> str | None:
        try:
            self.law(process, False), self.law(process, True)
        except CannotFollow as error:
            return str(error)
        return None

    def obstacle(self, name: str) -> str | None:
        """Why a process that this quantity needs cannot be run."""
        return next(
            filter(None, (self._failure(one) for one in _processes(name) if one in ("X1", "X3"))), None
        )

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
        found = self._measured(name)[0]
        if name == DIVERGED or not math.isfinite(found.value):
            return found
        error = 0.0
        for process in self._stepped(name):
            spot = self._blind(process, self.ensemble.substeps)
            if spot.share > _MOST_BLIND_SHARE:
                place = show_point(spot.place)
                return _undecided(
                    f"near x = {place}, f has a feature too narrow or steep for {process}'s steps"
                )
            error += (
                spot.share ** (1 / self.q) * spot.length if is_distance(name) else spot.share * spot.height
            )
        error += self._rounding(name, found)
        lower, upper = max(found.lower - error, 0 if is_distance(name) else -math.inf), found.upper + error
        return replace(
            found, value=upper if found.kind == "bracket" else found.value, lower=lower, upper=upper
        )

    def _rounding(self, name: str, found: Estimate) -> float:
        laws = [self.law(process, False) for process in COMPARED[name] if process not in ("pi", None)]
        if not laws or (len(laws) == 2 and laws[0] is laws[1]):
            return 0.0
        in_place, in_f = np.sum([rounding_errors(law) for law in laws], axis=0).tolist()
        error = in_place if is_distance(name) else in_f
        if error > abs(found.value) and in_place > self.setting.noise_scale(self.setting.time):
            raise InputError(
                f"x0 = {show_point(self.setting.start)} is too far out: rounding there is larger than the "
                f"noise, and hides {name}; start nearer to 0"
            )
        return error if error > 1e-3 * (found.upper - found.lower) else 0.0

    def _measure(self, name: str) -> tuple[Estimate, bool]:
        """The estimate, and whether step error rather than chance limits it."""
        if name == DIVERGED:
            return self._diverged(), False
        first, second = COMPARED[name]
        for law in filter(None, (first, second)):
            plain = self.law(unconditioned(law), False)
            if law != unconditioned(law) and (~self.lost(plain)).sum() < _FEWEST_SURVIVORS:
                return NoNumber.undecided("too few of FLA's paths survive").estimate(MONTE_CARLO), False
            if self.law(law, False).lost:
                return OVERFLOWED.estimate(MONTE_CARLO), False
        if second is None or not is_distance(name):
            return self._term(first, second)
        if first == "X1" and (verdict := beyond_simulation(self.setting, self.q)):
            return verdict.estimate(MONTE_CARLO), False
        if self.setting.dim == 1:
            return self._line_distance(first, second)
        return self._bracket(first, second), False

    def _mean(self, first: Law, second: Law | None) -> tuple[float, float]:
        order = self.setting.potential.growth
        if second is None:
            return mean_and_margin(first, self.excess(first), order)
        if first.shares_noise_with(second) or first.earlier is second:
            if np.array_equal(first.weights, second.weights):
                return mean_and_margin(first, self.excess(first) - self.excess(second), order)
            return mean_and_margin(first, self.excess(first), order, less=(second, self.excess(second)))
        (mean, margin), (other, other_margin) = self._mean(first, None), self._mean(second, None)
        return mean - other, math.hypot(margin, other_margin)

    def _term(self, first: str, second: str | None) -> tuple[Estimate, bool]:
        laws = self.law(first, False), self.law(second, False) if second else None
        value, margin = self._mean(*laws)
        if not math.isfinite(value):
            return OVERFLOWED.estimate(MONTE_CARLO), False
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
            if unconditioned(process) in ("X1", "X3") and laws[0] is not laws[1]
        )
        return replace(
            found, value=found.upper + bias, lower=max(found.lower - bias, 0), upper=found.upper + bias
        )

    def _cost_to_stationary_twin(self) -> float:
        """X3 from x0 against X3 from π on the same noise, which draw together as X3 mixes."""
        few = replace(self.ensemble, paths=max(self.ensemble.paths // 5, 50), tilt=None)
        twin = few.run("X3", start=self.law("pi", False).points[: few.paths])
        return bracket.shared_noise_cost(few.run("X3"), twin, self.q, 0)
