"""Whether f and its gradient still tell the same story, which rounding and overflow do not."""

import numpy as np

from flmc_theory.arrays import Array, Function

_SHARES = np.array([1e-2, 1e-4, 1e-6, 1e-8, 1e-10])  # several, since f's own scale is unknown


@np.errstate(all="ignore")
def radial_slopes(f: Function, slopes: Array, x: Array) -> tuple[Array, Array]:
    """⟨x, ∇f(x)⟩ from the gradient's `slopes` (n,), and from ever finer differences of f (steps, n)."""
    differences = [(f(x * (1 + share)) - f(x * (1 - share))) / (2 * share) for share in _SHARES]
    return np.einsum("ij,ij->i", x, slopes), np.array(differences)
