"""What either route, grid or Monte Carlo, hands to the decomposition."""

from dataclasses import dataclass, field

from flmc_theory.arrays import Array
from flmc_theory.estimate import Estimate

QUANTILE_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass
class Measurement:
    estimates: dict[str, Estimate]  # by name of term or distance; only those asked for
    # In one dimension, by name of distance: the quantile differences and their probabilities.
    gaps: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    # Values of f(W[k]) − f* and their probabilities, for its quantiles.
    excess: tuple[Array, Array] | None = None
    lost_share: float = 0.0  # of FLA's paths, which have diverged or overflowed
    gradient_noise: Estimate | None = None  # E‖batch gradient − ∇f‖² at W[k]
