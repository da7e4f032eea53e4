"""The flow of dx/dt = velocity(x) for many points at once, each with its own adaptive step."""

import numpy as np
from scipy.integrate import DOP853, RK23

from flmc_theory.arrays import Array, Function
from flmc_theory.checks import InputError

_MOST_ROUNDS = 20_000


def flow(velocity: Function, x: Array, duration: float, length: float, tolerance: float = 2e-11) -> Array:
    """Where points (n, d) are after `duration`, to `tolerance` × (`length` + the distance moved).

    SciPy's solvers share one step among all points, and here a far point may move 1e20 times faster than the
    rest, so only their tableaux are used.
    """
    scheme, error_weights, order = (DOP853, DOP853.E5, 6) if tolerance < 1e-6 else (RK23, RK23.E, 3)
    out = np.array(x, dtype=float)
    active = np.arange(len(out))
    here, left = out.copy(), np.full(len(out), float(duration))
    with np.errstate(all="ignore"):
        slope = velocity(here)
        step = np.minimum(left, 0.5 * (length + _size(here)) / _size(slope))
        for _ in range(_MOST_ROUNDS):
            if not len(active):
                return out
            stages = np.empty((scheme.n_stages + 1, *here.shape))
            stages[0] = slope
            for stage, weights in enumerate([*scheme.A[1:], scheme.B], start=1):
                there = here + step[:, None] * np.einsum("s,snd->nd", weights[:stage], stages[:stage])
                stages[stage] = velocity(there)
            error = step * _size(np.einsum("s,snd->nd", error_weights, stages))
            speed = np.minimum(_size(slope), _size(stages[-1]))
            # An error along a fast stretch is only a small error in time.
            allowed = tolerance * length + speed * np.minimum(tolerance * duration, 1e-3 * step)
            excess = np.fmin(error / allowed, np.inf)  # NaN counts as too large
            accepted = excess <= 1
            left = np.where(accepted, left - step, left)
            if here.shape[1] == 1:  # on a line nothing passes a rest point; at a cusp it would chatter
                left[
                    accepted
                    & (stages[:, :, 0] * slope[:, 0] < 0).any(axis=0)
                    & (step * speed < 1e3 * tolerance * length)
                ] = 0
            here[accepted], slope = there[accepted], np.where(accepted[:, None], stages[-1], slope)
            step = np.minimum(left, step * np.clip(0.8 * excess ** (-1 / order), 0.1, 8))
            moving = left > 0
            out[active[~moving]] = here[~moving]
            active, here, slope, left, step = (part[moving] for part in (active, here, slope, left, step))
    raise InputError(
        f"the drift's flow cannot be followed near x = {here[0].tolist()}: the gradient there is not finite, "
        "not continuous or too stiff"
    )


def _size(vectors: Array) -> Array:
    return np.abs(vectors).max(axis=1)
