"""Which means and distances exist. A sample cannot tell: its mean is finite either way."""

import math

import numpy as np

from flmc_theory.estimate import COMPARED, DISTANCES
from flmc_theory.potentials.potential import Potential
from flmc_theory.setting import Setting

Verdict = tuple[float, str]  # ±inf or NaN, and why
_NAMES = {"X1": "X1", "X2": "W[k]", "X2-full": "W[k]", "X2-tamed": "W[k]", "X3": "X3", "pi": "π"}


def _slower_growth(potential: Potential) -> float:
    """In one dimension, f's growth on its gentler side. `growth` is that of the steeper."""
    with np.errstate(all="ignore"):
        near, far = potential.v(np.outer([1e14, 1e15], [-1, 1]))
        gentler, steeper = np.sort(np.fmin(np.log10(far / near), np.inf))
    return potential.growth if gentler >= steeper - 0.01 else min(round(float(gentler), 3), potential.growth)


def tail_index(setting: Setting, process: str) -> float:
    """The process has the moments of lower order than this. For X1 on a coupled f, perhaps more."""
    alpha, potential, growth = setting.alpha, setting.potential, setting.potential.growth
    if alpha == 2 or process in ("X3", "pi"):
        return math.inf
    if setting.dim > 1 and potential.factors is not None:
        return min(tail_index(marginal, process) for marginal, _ in setting.marginals())
    if process == "X1" or growth <= 2:
        # A jump to x is undone in a time x^(2 − growth), so the slowest way back sets the tail.
        slowest = _slower_growth(potential) if setting.dim == 1 else min(growth, 2)
        return max(alpha + slowest - 2, 0) if slowest > 2 or setting.steps == math.inf else alpha
    if setting.steps == 1 or process == "X2-tamed":
        return alpha
    # FLA overshoots instead: each later step raises the jump to the power growth − 1.
    return alpha * math.exp(-(setting.steps - 1) * math.log(growth - 1))


def jump_order(setting: Setting, first: str, second: str, q: float) -> float:
    """The power of a large jump with which the cost of moving one law onto the other grows."""
    growth = setting.potential.growth
    if {first, second} <= {"X1", "X2", "X2-full", "X2-tamed"} and growth <= 2:
        return q * max(growth - 1, 0)  # both make the jump, and differ only by a step of drift
    return q


def distance_not_finite(setting: Setting, first: str, second: str, q: float) -> Verdict | None:
    if setting.dim > 1 and setting.potential.factors is not None:
        verdicts = (distance_not_finite(marginal, first, second, q) for marginal, _ in setting.marginals())
        return min(filter(None, verdicts), key=lambda verdict: math.isnan(verdict[0]), default=None)
    heavier = min(first, second, key=lambda process: tail_index(setting, process))
    index = tail_index(setting, heavier)
    if jump_order(setting, first, second, q) >= index:
        if heavier == "X1" and setting.dim > 1 and setting.potential.growth > 2:
            return (
                math.nan,
                "with q ≥ α it is finite only if f is steep in every direction, which is not known",
            )
        return math.inf, f"{_NAMES[heavier]} has tail index {index:.3g}, too heavy for q = {q:.4g}"
    if {first, second} & {"X3", "pi"} and _gibbs_tail_index(setting) <= 2 * q:
        return (
            math.nan,
            f"f grows only logarithmically, and π's tail is too heavy to measure W_q at q = {q:.4g}",
        )
    return None


def beyond_simulation(setting: Setting, q: float) -> Verdict | None:
    """A steep drift leaves X1 moments of order α and more. They come from jumps in the very last instants."""
    if setting.alpha <= q < tail_index(setting, "X1") and setting.alpha < 2:
        return (
            math.nan,
            "finite, but with q ≥ α it rests on a tail that X1's steps miss; only the grid has it",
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


def _term_beyond_powers(setting: Setting, first: str, second: str | None) -> Verdict | None:
    """For an f that outgrows every power, where a mean can hinge on just how fast."""
    cause = "f outgrows every power"
    fla = [side for side in (first, second) if side and side.startswith("X2")]
    if setting.alpha < 2 and "X1" in (first, second):
        return math.nan, f"{cause}, so E f(X1) hinges on the far tail, and is not computed"
    if not fla:
        return None
    if setting.alpha == 2 and setting.steps == 1:
        return math.nan, f"{cause}, so E f(W[k]) hinges on the far tail, and is not computed"
    if len(fla) == 2:
        return math.nan, f"both means are infinite, as {cause}"
    return math.inf, f"E f(W[k]) is infinite, as {cause}"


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
    """At α = 2 a polynomial drift leaves W[k] every moment. But if it is superlinear, a jump too rare for any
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
        return math.inf, "above 1e308, if finite: FLA diverges after a rare large step, and that dominates"
    if possibly.max() > -20 and log_chance[possibly.argmax()] < -8:
        return math.nan, "dominated by a rare large step after which FLA diverges"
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
        if name not in DISTANCES and setting.potential.growth == math.inf:
            verdicts[name] = _term_beyond_powers(setting, first, second)
        elif escape and "X2" in f"{first}{second}":
            verdicts[name] = (math.nan, escape[1]) if name == "minibatch" else escape
        elif second and name in DISTANCES:
            verdicts[name] = distance_not_finite(setting, first, second, q)
        else:
            verdicts[name] = _term_not_finite(setting, first, second)
    return {name: verdict for name, verdict in verdicts.items() if verdict}
