"""The theorem's bound, E f(W[k]) − f* ≤ C (B1 + B2 + B3) + B4 + B5, and whether it applies."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from flmc_theory import checks
from flmc_theory.estimate import strict_json
from flmc_theory.grid.gap import spectral_gap
from flmc_theory.grid.laws import GridUnavailable
from flmc_theory.potentials.potential import Potential
from flmc_theory.rerun import with_every_well
from flmc_theory.setting import Setting
from flmc_theory.theory.assumptions import Audit, audit, holder_exponent, q_window

PARTS = ("B1", "B2", "B3", "B4", "B5")


@dataclass(frozen=True, repr=False)
class Bound:
    """The five parts at C = 1. An undefined number is NaN, and `reason` says why."""

    B1: float
    B2: float
    B3: float
    B4: float
    B5: float
    log_B1: float
    log_B2: float
    log_B3: float
    gibbs_bound: float  # our bound on the Gibbs term, which needs only the two main assumptions
    lambda_star: float
    lambda_source: str | None  # "measured" or "given"
    gamma: float
    M: float
    m: float
    b: float
    c: float
    eta_max: float
    applicable: bool
    failed_assumption: str | None
    unconfirmed: bool  # the failure rests on a reading of the paper that we could not confirm
    q: float
    reason: str | None

    def columns(self) -> dict[str, Any]:
        """The bound's share of a row of results, whose own columns hold q and a reason."""
        return {name: value for name, value in asdict(self).items() if name not in ("q", "reason")}

    def to_dict(self) -> dict[str, Any]:
        return strict_json(asdict(self))

    def __repr__(self) -> str:
        values = {name: getattr(self, name) for name in PARTS}
        parts = [f"{name} = {'undefined' if math.isnan(x) else f'{x:.4g}'}" for name, x in values.items()]
        lines = [f"Bound at C = 1, q = {self.q:g}: {', '.join(parts)}"]
        if not math.isnan(self.gibbs_bound):
            lines.append(f"  maximum-entropy bound on gibbs: {self.gibbs_bound:.4g}")
        if self.lambda_source:
            lines.append(f"  λ* = {self.lambda_star:.4g} ({self.lambda_source})")
        if self.reason:
            lines.append(f"  {self.reason}")
        if self.failed_assumption:
            lines.append(f"  The theorem does not apply: {self.failed_assumption}")
        return "\n".join(lines)


def default_q(potential: Potential, alpha: float) -> float:
    """The middle of q's window, or (1 + α)/2 where the window is empty."""
    alpha = checks.stable_index(alpha)
    window = q_window(holder_exponent(potential), alpha)
    return sum(window or (1, alpha)) / 2


@with_every_well
def bound(setting: Setting, q: float | None = None, lambda_star: float | None = None) -> Bound:
    """B1 to B5 for `setting`. Unless given, λ* is β times X3's measured spectral gap."""
    q = default_q(setting.potential, setting.alpha) if q is None else checks.order(q)
    found = audit(setting.potential, setting.alpha, setting.beta)
    rate, source, reason = _mixing_rate(setting, lambda_star)
    if found.holder and found.dissipative:
        parts = _parts(setting, found, q, rate)
    else:
        parts = dict.fromkeys([*PARTS, "log_B1", "log_B2", "log_B3", "gibbs_bound"], math.nan)
        reason = f"B1 to B5 are undefined: f has no {'m and b' if found.holder else 'Hölder constant M'}"
    failure = _stated_failure(setting, found)
    outside_window = None if failure else _window_failure(found, q)
    return Bound(
        **parts,
        **{name: getattr(found, name) for name in ("gamma", "M", "m", "b", "c", "eta_max")},
        lambda_star=rate,
        lambda_source=source,
        applicable=not (failure or outside_window),
        failed_assumption=failure or outside_window,
        unconfirmed=outside_window is not None,
        q=q,
        reason=reason,
    )


def _parts(setting: Setting, found: Audit, q: float, rate: float) -> dict[str, Any]:
    alpha, beta, d, c = setting.alpha, setting.beta, setting.dim, setting.c
    gamma, M, m, b = found.gamma, found.M, found.m, found.b
    log_eta, log_beta = math.log(setting.eta), math.log(beta)
    r = max(1 / q, gamma + gamma / q)
    log_B1 = (1 + r) * math.log(setting.steps) + log_eta / q
    log_B2 = log_B1 + math.log(d) + gamma / (alpha * q) * (log_eta - (q - 1) * log_beta)
    log_B3 = math.log((beta * b + d) / m) - rate * setting.time / beta
    entropy = d / 2 * math.log(2 * math.e * (b + d / beta) / (d * m)) + math.lgamma(d / 2 + 1)
    return {
        "B1": _exp(log_B1),
        "B2": _exp(log_B2),
        "B3": _exp(log_B3),
        "B4": M / (c * (1 + gamma)) * _exp(-(gamma + 1) * log_beta),
        "B5": (entropy + d * log_beta) / beta,
        "log_B1": log_B1,
        "log_B2": log_B2,
        "log_B3": log_B3,
        "gibbs_bound": d / ((1 + gamma) * beta) * (1 + math.log(M / m) + math.log1p(beta * b / (c * d))),
    }


def _exp(logarithm: float) -> float:
    try:
        return math.exp(logarithm)
    except OverflowError:
        return math.inf


def _mixing_rate(setting: Setting, given: float | None) -> tuple[float, str | None, str | None]:
    """λ*, where it comes from, and why B3 is undefined if it is."""
    if given is not None:
        return checks.positive("lambda_star", given), "given", None
    if setting.potential.factors is None:
        return math.nan, None, "B3 is undefined: λ* is measured only for a separable f; give lambda_star"
    try:
        gap = spectral_gap(setting.potential, setting.alpha, setting.beta)
    except GridUnavailable as error:
        return math.nan, None, f"B3 is undefined: λ* could not be measured ({error}); give lambda_star"
    return setting.beta * gap.value, "measured", None


def _stated_failure(setting: Setting, found: Audit) -> str | None:
    """The first of the authors' stated conditions that the setting breaks."""
    if found.witnesses:
        return next(iter(found.witnesses.values())).sentence
    if setting.uses_minibatches:
        return (
            f"the theorem is for the full gradient, and this run uses batches of {setting.batch_size} "
            f"of {setting.potential.summands} terms"
        )
    if setting.steps == math.inf:
        return "the theorem is for a finite number of steps, and this run has steps = inf"
    if setting.eta >= found.eta_max:
        return f"the step is too large: η = {setting.eta:g} is not below m/M² = {found.eta_max:.6g}"
    return None


def _window_failure(found: Audit, q: float) -> str | None:
    rule = "1/(1−γ) < q < min(α, 2−γ)"
    if found.q_window is None:
        infinite = ", and E f(W[k]) is infinite" * (found.mean_is_finite is False)
        return f"no q meets {rule} at γ = {found.gamma:g} and α = {found.alpha:g}{infinite}"
    low, high = found.q_window
    if not low < q < high:
        return f"q = {q:g} is outside the window {rule}, here {low:.6g} < q < {high:.6g}"
    return None
