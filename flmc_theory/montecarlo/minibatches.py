"""The gradient of a random batch of a finite sum's terms."""

import numpy as np

from flmc_theory.arrays import Array, Function
from flmc_theory.numerics.compiling import compiled
from flmc_theory.setting import Setting


@compiled()
def _batches(uniforms: Array, deck: Array) -> Array:
    """A batch without replacement per row, by partial shuffles of one deck."""
    chosen = np.empty(uniforms.shape, np.int64)
    for row in range(len(uniforms)):
        for place in range(uniforms.shape[1]):
            other = place + int(uniforms[row, place] * (len(deck) - place))
            deck[place], deck[other] = deck[other], deck[place]
            chosen[row, place] = deck[place]
    return chosen


def minibatch_gradient(setting: Setting, rng: np.random.Generator) -> Function:
    """∇f's mean over a fresh batch for each point and call."""
    potential, batch_size = setting.potential, setting.batch_size
    assert potential.summands and batch_size
    deck, rows = np.arange(potential.summands), max(1, 2**20 // (batch_size * potential.dim))

    def of_part(x: Array) -> Array:
        assert potential.batch_grad is not None
        return potential.batch_grad(x, _batches(rng.random((len(x), batch_size)), deck))

    return lambda x: np.concatenate([of_part(x[low : low + rows]) for low in range(0, len(x), rows)])
