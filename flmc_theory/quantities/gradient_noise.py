"""E‖batch gradient − ∇f‖² under the chain's law."""

from collections.abc import Sequence

import numpy as np

from flmc_theory.estimate import GRID, MONTE_CARLO, Estimate
from flmc_theory.grid.laws import ExactLaw
from flmc_theory.montecarlo.averages import mean_and_margin
from flmc_theory.montecarlo.law import Law
from flmc_theory.montecarlo.minibatches import minibatch_gradient
from flmc_theory.numerics.counter_random import seed_words
from flmc_theory.processes.no_number import OVERFLOWED, NoNumber
from flmc_theory.quantities.metric import Found, Metric


class GradientNoise(Metric):
    def on_grid(self, laws: Sequence[ExactLaw], q: float) -> Found:
        return Found(Estimate.around(0, 0, GRID))  # the grid takes only batches of all the data

    def from_samples(self, laws: Sequence[Law], q: float, seed: int) -> Found | NoNumber:
        law, setting = laws[0], laws[0].setting
        if not setting.uses_minibatches:
            return Found(Estimate.around(0, 0, MONTE_CARLO))
        if 2 * (setting.potential.growth - 1) >= setting.alpha < 2:
            return NoNumber.undecided(
                "the summands' gradients may grow so fast that their variance has no mean"
            )
        if law.lost:
            return OVERFLOWED
        gradient = minibatch_gradient(setting, np.random.default_rng(seed_words(seed, 4)))
        squares = ((gradient(law.points) - setting.potential.grad(law.points)) ** 2).sum(axis=1)
        return Found(Estimate.around(*mean_and_margin(law, squares, 0), MONTE_CARLO))
