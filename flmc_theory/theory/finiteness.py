"""Which means and distances exist. A sample cannot tell: its mean is finite either way."""

import math

import numpy as np

from flmc_theory.estimate import COMPARED
from flmc_theory.setting import Setting

Verdict = tuple[float, str]  # ±inf or NaN, and why
_NAMES = {"X1": "X1", "X2": "W[k]", "X2-full": "W[k]", "X3": "X3", "pi": "π"}


def tail_index(setting: Setting, process: str) -> float:
    """The process has the moments of lower order than this."""
    alpha, growth = setting.alpha, setting.potential.growth
    if alpha == 2 or process in ("X3", "pi"):
        return math.inf
    # A jump to x is undone in a time x^(2 − growth), so the tail there reaches its stationary level.
    stationary = max(alpha + growth - 2, 0)
    if growth <= 2:
        return stationary if setting.steps == math.inf else alpha
    if process == "X1":
        return stationary
    # FLA overshoots instead: each later step raises the jump to the power growth − 1.
    return alpha if setting.steps == 1 else alpha * math.exp(-(setting.steps - 1) * math.log(growth - 1))


def jump_order(setting: Setting, first: str, second: str, q: float) -> float:
    """The power of a large jump with which the cost of moving one law onto the other grows."""
    growth = setting.potential.growth
    if {first, second} <= {"X1", "X2", "X2-full"} and growth <= 2:
        return q * max(growth - 1, 0)  # both make the jump, and differ only by a step of drift
    return q


def distance_not_finite(setting: Setting, first: str, second: str, q: float) -> Verdict | None:
    heavier = min(first, second, key=lambda process: tail_index(setting, process))
    index = tail_index(setting, heavier)
    if jump_order(setting, first, second, q) >= index:
        return math.inf, f"{_NAMES[heavier]} has tail index {index:.3g}, too heavy for q = {q:.4g}"
    if {first, second} & {"X3", "pi"} and _gibbs_tail_index(setting) <= 2 * q:
        return (
            math.nan,
            f"f grows only logarithmically, and π's tail is too heavy to measure W_q at q = {q:.4g}",
        )
    return None


def _term_not_finite(setting: Setting, first: str, second: str | None) -> Verdict | None:
    growth = setting.potential.growth
    infinite = [side for side in (first, second) if side and _mean_is_infinite(setting, side)]
    if not infinite:
        return None
    cause = f"f grows like |x|^{growth:.4g} and the noise has tail index α = {setting.alpha:.4g}"
    if growth < setting.alpha:
        cause = f"the stationary tail index {tail_index(setting, 'X1'):.3g} is below f's growth {growth:.4g}"
    if len(infinite) == 2:
        return math.nan, f"both means are infinite, as {cause}"
    return math.inf if infinite == [
        first
    ] else -math.inf, f"E f({_NAMES[infinite[0]]}) is infinite, as {cause}"


def _mean_is_infinite(setting: Setting, process: str) -> bool:
    if setting.alpha == 2 or process in ("X3", "pi"):
        return False
    return setting.potential.growth >= setting.alpha or setting.steps == math.inf


def _gibbs_tail_index(setting: Setting) -> float:
    potential = setting.potential
    if potential.growth > 0:
        return math.inf
    near, far = (potential.f(np.eye(min(setting.dim, 64), setting.dim) * radius) for radius in (1e8, 1e9))
    return float(setting.beta * (far - near).min() / math.log(10) - setting.dim)


def _gaussian_escape(setting: Setting) -> Verdict | None:
    """At α = 2 every moment of W[k] is finite. But where the drift is superlinear, a jump too rare for any
    simulation starts an oscillation that grows so fast that it can dominate the mean all the same."""
    potential, growth = setting.potential, setting.potential.growth
    if setting.alpha < 2 or growth <= 2 or setting.steps == 1:
        return None
    rays = np.vstack([np.eye(min(setting.dim, 16), setting.dim), np.full(setting.dim, setting.dim**-0.5)])
    jumps = np.multiply.outer(np.outer([-1, 1], np.geomspace(1e-3, 1e12, 400)).ravel(), rays)
    jumps = jumps.reshape(-1, setting.dim)
    log_chance = -setting.beta * (jumps**2).sum(axis=1) / (4 * setting.eta)
    with np.errstate(all="ignore"):
        x = setting.start - setting.eta * potential.grad(setting.start[None]) + jumps
        first_size = np.abs(x).max(axis=1)
        steps_left = np.full(len(x), setting.steps - 1.0)
        for _ in range(int(min(setting.steps - 1, 60))):
            going = np.abs(x).max(axis=1) < 1e30
            x[going] -= setting.eta * potential.grad(x[going])
            steps_left -= going
        size = np.nan_to_num(np.abs(x).max(axis=1), nan=1e300, posinf=1e300)
        escaped = size > 2 * (first_size + 1)
        log_size = np.log(size / (first_size + 1)) * (growth - 1) ** steps_left
        surely = np.where(escaped, log_chance + log_size, -np.inf)
        possibly = np.where(escaped, log_chance + growth * (log_size + np.log1p(first_size)), -np.inf)
    if surely.max() > 710:
        return math.inf, "finite, but above 1e308: FLA diverges after a rare large step, and that dominates"
    if possibly.max() > -20 and log_chance[possibly.argmax()] < -8:
        return math.nan, "finite, but dominated by a rare large step after which FLA diverges"
    return None


def not_finite(setting: Setting, q: float) -> dict[str, Verdict]:
    """The terms and distances that are infinite or undefined, by name."""
    if setting.dim > 1 and setting.potential.factors is not None:
        found: dict[str, Verdict] = {}
        for marginal, _ in setting.marginals():
            found = not_finite(marginal, q) | found
        return found
    escape = _gaussian_escape(setting)
    verdicts: dict[str, Verdict | None] = {}
    for name, (first, second) in COMPARED.items():
        if escape and "X2" in f"{first}{second}":
            verdicts[name] = (math.nan, escape[1]) if name == "minibatch" else escape
        elif second and "-" in name:
            verdicts[name] = distance_not_finite(setting, first, second, q)
        else:
            verdicts[name] = _term_not_finite(setting, first, second)
    return {name: verdict for name, verdict in verdicts.items() if verdict}
