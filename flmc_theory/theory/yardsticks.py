"""What a quantity is measured against: its part of the theorem, the maximum-entropy bound or a claim."""

import math
from dataclasses import dataclass, replace

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.theory.claims import Claim
from flmc_theory.theory.series import Series, flags

THEOREM, MAX_ENTROPY, NO_BOUND = "theorem", "max-entropy", "none"
PARTS = {
    "discretization": "B1 + B2",
    "drift": "B1 + B2",
    "mixing": "B3",
    "gibbs": "B4 + B5",
    "total": "C (B1 + B2 + B3) + B4 + B5",
    "X1-X2": "B1 + B2",
    "X1-X3": "B1 + B2",
    "X3-pi": "B3",
}
# On our reading, the theorem's C is free of k and η alone.
THEOREM_CONSTANT_DEPENDS_ON = ("beta", "dim", "alpha", "q")


@dataclass(frozen=True)
class Yardstick:
    """A bound at C = 1 along a sweep. Its logarithm is −inf where it is 0 or less, and NaN if undefined."""

    name: str  # as verdicts.csv has it
    words: str  # as a sentence has it
    log: Array
    applies: Array
    up_to_constant: bool = True
    depends_on: tuple[str, ...] = ()
    summands: tuple[Array, ...] = ()  # in logarithms, where the bound is a known sum

    def where(self, keep: Array) -> "Yardstick":
        summands = tuple(summand[keep] for summand in self.summands)
        return replace(self, log=self.log[keep], applies=self.applies[keep], summands=summands)


def logarithm(values: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(np.maximum(values, 0))


def _log_sum(series: Series, *parts: str) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.logaddexp.reduce([series.column(f"log_{part}") for part in parts]))


def log_under_constant(series: Series) -> Array:
    """log(B1 + B2 + B3), the part of the whole bound that C multiplies. An undefined B3 is left out."""
    whole = _log_sum(series, "B1", "B2", "B3")
    return np.where(np.isnan(whole), _log_sum(series, "B1", "B2"), whole)


def gibbs_terms(series: Series) -> Array:
    return series.column("B4") + series.column("B5")


def _log_whole(series: Series) -> Array:
    scaled = log_under_constant(series)
    with np.errstate(over="ignore", invalid="ignore"):
        whole = np.exp(scaled) + gibbs_terms(series)
    return np.where(np.isinf(whole), scaled, logarithm(whole))


def theorem(series: Series) -> Yardstick | None:
    """The part of the theorem that answers for this quantity, if any does."""
    part = PARTS.get(series.quantity)
    if part is None:
        return None
    applies = flags(series.rows, "applicable")
    if series.quantity == "gibbs":
        return Yardstick(THEOREM, part, logarithm(gibbs_terms(series)), applies, up_to_constant=False)
    if series.quantity == "total":
        words, log = "the whole bound", _log_whole(series)
        summands = (*(series.column(f"log_B{n}") for n in (1, 2, 3)), logarithm(gibbs_terms(series)))
    else:
        words, log = part, _log_sum(series, *part.split(" + "))
        summands = tuple(series.column(f"log_{name}") for name in part.split(" + "))
    return Yardstick(THEOREM, words, log, applies, True, THEOREM_CONSTANT_DEPENDS_ON, summands)


def max_entropy(series: Series) -> Yardstick:
    """It needs the two main assumptions alone, and has a value exactly where they hold."""
    bound = series.column("gibbs_bound")
    return Yardstick(MAX_ENTROPY, "the maximum-entropy bound", logarithm(bound), ~np.isnan(bound), False)


def claimed(claim: Claim, series: Series) -> Yardstick:
    everywhere = np.ones(len(series), dtype=bool)
    log = logarithm(claim.evaluate(series.rows))
    return Yardstick(claim.bound, "the claim", log, everywhere, claim.up_to_constant, claim.depends_on)


def ratio(sizes: Array, log_bound: Array) -> Array:
    """sizes ÷ bound, without overflow on the way; a size of 0 is 0 against any bound."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.where((sizes == 0) & ~np.isnan(log_bound), 0.0, np.exp(logarithm(sizes) - log_bound))


def smallest_constant(series: Series, log_bound: Array, allowance: Array | float = 0.0) -> float:
    """The least C with size ≤ C × bound + allowance at every point that stands out from the noise.

    If none does, it is the C that surely suffices.
    """
    clear = series.resolved | np.isinf(series.value)
    needed = ratio(np.maximum((series.size if clear.any() else series.most) - allowance, 0), log_bound)
    needed = needed[~np.isnan(needed) & (clear | ~clear.any())]
    return float(needed.max()) if len(needed) else math.nan
