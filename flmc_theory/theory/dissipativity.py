"""The search for m and b with ⟨x, ∇f(x)⟩ ≥ m‖x‖^(1+γ) − b."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from flmc_theory.arrays import Array
from flmc_theory.potentials.potential import Potential
from flmc_theory.potentials.rays import show_point
from flmc_theory.theory.probes import Witness, norm, probe_points


@lru_cache(maxsize=4)
def _pull(potential: Potential) -> tuple[Array, Array, Array]:
    """The probe points at which ⟨x, ∇f(x)⟩ is a number, their lengths, and its values."""
    x = probe_points(potential).reshape(-1, potential.dim)
    pull = np.einsum("ij,ij->i", x, potential.grad(x))
    known = np.isfinite(pull)
    return x[known], norm(x[known]), pull[known]


def _pull_and_slope(potential: Potential, x: Array) -> tuple[float, Array]:
    """⟨x, ∇f(x)⟩ and its gradient, ∇f + (Hessian) x."""
    slope, ahead, behind = potential.grad(x * np.array([[1], [1 + 1e-6], [1 - 1e-6]]))
    return float(x @ slope), slope + (ahead - behind) / 2e-6


def _descend(objective: Callable[[Array], tuple[float, Array]], start: Array) -> tuple[float, Array]:
    options = {"maxfun": 100, "ftol": 1e-14, "gtol": 1e-10}
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    reached = [(objective(x)[0], x) for x in (start, found.x)]
    return reached[1] if reached[1][0] < reached[0][0] else reached[0]


def _weakest_on_sphere(potential: Potential, gamma: float, radius: float) -> tuple[float, Array]:
    """The least ⟨x, ∇f(x)⟩/‖x‖^(1+γ) at about this radius, and where."""
    x, length, pull = _pull(potential)
    shell = (length <= radius * 1.01) & (length >= length[length <= radius * 1.01].max() / 2)
    ratios = pull[shell] / length[shell] ** (1 + gamma)
    if potential.dim == 1 or not ratios.min() > 0:
        return float(ratios.min()), x[shell][ratios.argmin()]
    radius, unit = length[shell].max(), ratios.min()

    def ratio(direction: Array) -> tuple[float, Array]:
        u = direction / norm(direction)
        value, slope = _pull_and_slope(potential, radius * u)
        tangent = (slope - (slope @ u) * u) / norm(direction)
        return value / radius ** (1 + gamma) / unit, tangent / radius**gamma / unit

    starts = x[shell][np.argsort(ratios)[:3]]
    value, direction = min((_descend(ratio, s / norm(s)) for s in starts), key=lambda found: found[0])
    return float(value * unit), radius * direction / norm(direction)


@lru_cache(maxsize=1024)
@np.errstate(all="ignore")
def largest_m(potential: Potential, gamma: float) -> tuple[float, Witness]:
    """The lower limit of ⟨x, ∇f(x)⟩/‖x‖^(1+γ) at infinity, which may be 0 or infinite."""
    outermost = float(_pull(potential)[1].max())
    near, _ = _weakest_on_sphere(potential, gamma, min(10.0, outermost / 8))
    middle, _ = _weakest_on_sphere(potential, gamma, max(math.sqrt(outermost), min(outermost / 4, 1e4)))
    far, point = _weakest_on_sphere(potential, gamma, outermost)
    sentence = (
        f"f is not dissipative with γ = {gamma:g}: ⟨x, ∇f(x)⟩/‖x‖^(1+γ) is {far:.3g} at "
        f"x = {show_point(point)}, and does not stay above any m > 0"
    )
    witness = Witness(sentence, [point.tolist()])
    # A slow direction that lies along no axis is found only to rounding, so the ratio stalls short of 0.
    stalled = potential.dim > 1 and far < 1e-9 * near
    if far <= 0 or far < 0.85 * middle or stalled or potential.growth < 1 + gamma - 1e-9:
        return 0.0, witness
    return (math.inf if far > 1.5 * middle else float(f"{far:.14g}")), witness


@lru_cache(maxsize=4096)
@np.errstate(all="ignore")
def smallest_b(potential: Potential, gamma: float, m: float) -> float:
    """The supremum of m‖x‖^(1+γ) − ⟨x, ∇f(x)⟩, which may be infinite."""
    x, length, pull = _pull(potential)
    demand = m * length ** (1 + gamma)

    def supremum(allowance: float) -> float:
        """With m lowered by a share `allowance`, which drowns the rounding of two huge and equal terms."""
        lowered = m * (1 - allowance)

        def surplus(point: Array) -> tuple[float, Array]:
            value, slope = _pull_and_slope(potential, point)
            size = max(norm(point), 1e-300)
            return value - lowered * size ** (1 + gamma), slope - lowered * (
                1 + gamma
            ) * size**gamma * point / size

        shortfall = demand * (1 - allowance) - pull
        starts = x[np.argsort(-shortfall)[: 1 if potential.dim == 1 else 4]]
        return max(0.0, *(-float(_descend(surplus, start)[0]) for start in starts))

    tight, loose = supremum(1e-12), supremum(1e-9)
    return tight if tight <= loose * (1 + 1e-3) + 1e-7 * m and tight < 1e30 * m else math.inf
