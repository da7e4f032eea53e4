"""From the coordinates of a separable potential to the whole."""

import math
from functools import reduce

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.estimate import DIVERGED, Estimate, is_distance
from flmc_theory.estimates.bracket import norm_ratio
from flmc_theory.theory.measurement import Measurement

Atoms = tuple[Array, Array]  # values and their probabilities
_TAIL_LEVELS = np.geomspace(1e-10, 0.02, 80)
_BIN_EDGES = np.concatenate([_TAIL_LEVELS[::3], np.linspace(0.02, 0.98, 300), 1 - _TAIL_LEVELS[::-1]])


def combine(parts: list[Measurement], counts: list[int], q: float) -> Measurement:
    """Independent coordinates, `counts[i]` of them measured by `parts[i]`."""
    if counts == [1]:
        return parts[0]
    estimates = {}
    for name in parts[0].estimates:
        found = [part.estimates[name] for part in parts]
        if name == DIVERGED:
            estimates[name] = _any_of(found, counts)
        elif is_distance(name):
            estimates[name] = product_distance(found, [part.gaps.get(name) for part in parts], counts, q)
        else:
            estimates[name] = _sum(found, counts)
    excesses = [
        _repeated(part.excess, count) for part, count in zip(parts, counts, strict=True) if part.excess
    ]
    kept = math.prod((1 - part.lost_share) ** count for part, count in zip(parts, counts, strict=True))
    excess = reduce(_added, excesses) if len(excesses) == len(parts) else None
    return Measurement(estimates, excess=excess, lost_share=1 - kept)


def _any_of(shares: list[Estimate], counts: list[int]) -> Estimate:
    ends = np.clip([(share.value, share.lower, share.upper) for share in shares], 0, 1)
    with np.errstate(divide="ignore"):
        value, lower, upper = (0.0 - np.expm1(counts @ np.log1p(-ends))).tolist()
    return Estimate(value, lower, upper, shares[0].method, shares[0].kind)


def _sum(terms: list[Estimate], counts: list[int]) -> Estimate:
    for term in terms:
        if not math.isfinite(term.value):
            return term
    value = np.dot(counts, [term.value for term in terms])
    # Margins are added, not combined in quadrature: they hold step and grid errors, which need not cancel.
    lower, upper = (np.dot(counts, [getattr(term, end) for term in terms]) for end in ("lower", "upper"))
    return Estimate(float(value), float(lower), float(upper), terms[0].method, terms[0].kind)


def product_distance(
    marginals: list[Estimate], gaps: list[Atoms | None], counts: list[int], q: float
) -> Estimate:
    """Under the q-norm the distance is S = (Σ W_q(marginal)^q)^(1/q); the norms' ratio brackets it."""
    for marginal in marginals:
        if not math.isfinite(marginal.value):
            return marginal
    repeats = np.power(counts, 1 / q)
    low, high = (
        float(np.linalg.norm(repeats * np.maximum([getattr(marginal, end) for marginal in marginals], 0), q))
        for end in ("lower", "upper")
    )
    least, most = sorted([norm_ratio(sum(counts), q), 1.0])
    known = [atoms for atoms in gaps if atoms is not None]
    if q < 2 and high > 0 and len(known) == len(gaps):
        # The gaps are as uncertain as the marginals' distances, so the cost is too.
        slack = 2 * float(
            np.linalg.norm(repeats * [marginal.upper - marginal.lower for marginal in marginals], q)
        )
        most = min(most, max(least, (_coupling_cost(known, counts, q) + slack) / high))
    return Estimate(most * high, least * low, most * high, marginals[0].method, "bracket")


def _coupling_cost(gaps: list[Atoms], counts: list[int], q: float) -> float:
    """(E‖Z‖^q)^(1/q) for independent Z_i with these laws: the cost of matching quantiles in every coordinate.

    With a = q/2 < 1, s^a = a/Γ(1−a) ∫ (1 − e^(−λs)) λ^(−a−1) dλ, and E e^(−λ‖Z‖²) factorises. We
    integrate only the saving against Σ E|Z_i|^q, which is never negative, so cutting the integral short
    keeps an upper bound.
    """
    separate = sum(
        count * masses @ np.abs(values) ** q for (values, masses), count in zip(gaps, counts, strict=True)
    )
    if separate == 0:
        return 0.0
    unit, a, spacing = (separate / sum(counts)) ** (1 / q), q / 2, 0.4
    rates = np.exp(np.arange(-60, 40, spacing))
    summed, log_joint = np.zeros((2, len(rates)))
    for (values, masses), count in zip(gaps, counts, strict=True):
        lost = np.minimum(-np.expm1(-np.outer(rates, (values / unit) ** 2)) @ masses, 1 - 1e-16)
        summed += count * lost
        log_joint += count * np.log1p(-lost)
    integrand = np.maximum(summed + np.expm1(log_joint) - 1e-14 * summed, 0)
    saving = a / math.gamma(1 - a) * spacing * (integrand @ rates**-a)
    return float(unit * max(sum(counts) - saving, 0) ** (1 / q))


def _binned(atoms: Atoms) -> Atoms:
    order = np.argsort(atoms[0])
    values, masses = atoms[0][order], atoms[1][order] / atoms[1].sum()
    values, masses = values[masses > 0], masses[masses > 0]
    bins = np.searchsorted(_BIN_EDGES, np.cumsum(masses) - masses / 2)
    total, moment = np.bincount(bins, masses), np.bincount(bins, masses * values)
    return moment[total > 0] / total[total > 0], total[total > 0]


def _added(first: Atoms, second: Atoms) -> Atoms:
    with np.errstate(over="ignore"):
        return _binned((np.add.outer(first[0], second[0]).ravel(), np.outer(first[1], second[1]).ravel()))


def _repeated(atoms: Atoms, count: int) -> Atoms:
    """The law of a sum of `count` copies, by doubling."""
    if count == 1:
        return _binned(atoms)
    half = _repeated(atoms, count // 2)
    doubled = _added(half, half)
    return _added(doubled, _binned(atoms)) if count % 2 else doubled
