"""The flow of dx/dt = velocity(x) for many points at once, each with its own adaptive step.

SciPy's solvers share one step among all points, and here a far point may move 1e20 times faster than the
rest, so only their tableaux are used.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from numba.extending import register_jitable
from scipy.integrate import BDF, DOP853, RK23

from flmc_theory.arrays import Array, Function, max_norm
from flmc_theory.checks import InputError
from flmc_theory.numerics.compiling import compiled
from flmc_theory.numerics.table import Parts, Table, look_up

_MOST_ROUNDS = 20_000
_ROUNDS_PER_IMPLICIT_SOLVE = 200  # what one point's costs
_MOST_IMPLICIT_STEPS = 5000
_OVERSHOT = 1e3  # the excess given to a step that passes a rest point
# Each row of weights gives a stage's point, the last row the step's end. Then the error's weights and order.
_PRECISE = np.vstack([DOP853.A[1:], DOP853.B]), DOP853.E5, 6
_QUICK = np.vstack([RK23.A[1:], RK23.B]), RK23.E, 3


class CannotFollow(InputError):
    """A drift is beyond its numerical method, so what rests on that one process is unknown."""


@register_jitable
def _excess(error: Any, speed: Any, step: Any, duration: float, length: float, tolerance: float) -> Any:
    """A step's error over what is allowed. Along a fast stretch, an error in place is a small one in time."""
    allowed = tolerance * length + speed * np.minimum(tolerance * duration, 1e-3 * step)
    return np.fmin(error / allowed, np.inf)


@register_jitable
def _next_step(step: Any, excess: Any, order: int) -> Any:
    return step * np.minimum(np.maximum(0.8 * excess ** (-1 / order), 0.1), 8.0)


def flow(velocity: Function, x: Array, duration: float, length: float, tolerance: float = 2e-11) -> Array:
    """Where points (n, d) are after `duration`, to `tolerance` × (`length` + the distance moved)."""
    tableau, error_weights, order = _PRECISE if tolerance < 1e-6 else _QUICK
    out = np.array(x, dtype=float)
    active = np.arange(len(out))
    here, left = out.copy(), np.full(len(out), float(duration))
    with np.errstate(all="ignore"):
        slope = velocity(here)
        step = np.minimum(left, 0.5 * (length + max_norm(here)) / max_norm(slope))
        for rounds in range(_MOST_ROUNDS):
            if not len(active):
                return out
            # In a steep valley, explicit steps stay short however little the point moves.
            implicit_cost = _ROUNDS_PER_IMPLICIT_SOLVE * len(active)
            if here.shape[1] > 1 and min(rounds, (left / step).max()) > implicit_cost:
                for row, point, time in zip(active, here, left, strict=True):
                    out[row] = _implicit_flow(velocity, point, time, tolerance * length)
                return out
            stages = np.empty((len(error_weights), *here.shape))
            stages[0] = slope
            for stage, weights in enumerate(tableau, start=1):
                there = here + step[:, None] * np.einsum("s,snd->nd", weights[:stage], stages[:stage])
                stages[stage] = velocity(there)
            error = step * max_norm(np.einsum("s,snd->nd", error_weights, stages))
            speed = np.minimum(max_norm(slope), max_norm(stages[-1]))
            error = np.maximum(error - 4e-16 * max_norm(here), 0)  # below rounding there is nothing to gain
            excess = _excess(error, speed, step, duration, length, tolerance)
            if here.shape[1] == 1:  # on a line nothing passes a rest point, so close in on it
                turned = (stages[:, :, 0] * slope[:, 0] < 0).any(axis=0)
                excess[turned] = _OVERSHOT
                left[turned & (step * max_norm(slope) < tolerance * length + 4e-16 * max_norm(here))] = 0
            accepted = excess <= 1
            left = np.where(accepted, left - step, left)
            here[accepted], slope = there[accepted], np.where(accepted[:, None], stages[-1], slope)
            step = np.minimum(left, _next_step(step, excess, order))
            moving = left > 0
            out[active[~moving]] = here[~moving]
            active, here, slope, left, step = (part[moving] for part in (active, here, slope, left, step))
    raise _cannot_follow(here[0])


def _implicit_flow(velocity: Function, start: Array, duration: float, error: float) -> Array:
    solver = BDF(lambda _, x: velocity(x.T).T, 0, start, duration, rtol=1e-6, atol=error, vectorized=True)
    with suppress(ValueError):  # the velocity is not finite
        for _ in range(_MOST_IMPLICIT_STEPS):
            solver.step()
            if solver.status != "running":
                break
    if solver.status != "finished":
        raise _cannot_follow(start)
    return solver.y


def _cannot_follow(x: Array) -> CannotFollow:
    return CannotFollow(
        f"the drift's flow cannot be followed near x = {x.tolist()}: the gradient there is not finite, "
        "not continuous or too stiff"
    )


def tabulated_flow(velocity: Table, x: Array, duration: float, length: float, tolerance: float) -> Array:
    """`flow` for points (n,) on a line, compiled wherever the table has the velocity."""
    out = _follow(velocity.parts, x, duration, length, tolerance)
    missed = np.isnan(out)
    if missed.any():
        out[missed] = flow(velocity, x[missed, None], duration, length, tolerance)[:, 0]
    return out


@compiled(error_model="numpy")
def _follow(velocity: Parts, x: Array, duration: float, length: float, tolerance: float) -> Array:
    tableau, error_weights, order = _PRECISE
    layout, cubics, centre = velocity
    out, stages = np.full(len(x), np.nan), np.empty(len(error_weights))
    for i in range(len(x)):
        here, left = x[i] - centre, duration
        stages[0] = look_up(np.float64(here).view(np.uint64), layout, cubics)
        step = min(left, 0.5 * (length + abs(here)) / abs(stages[0]))
        gaps = 0  # steps that strayed off the table; a few are only overshoots
        for _ in range(2000):
            error, turned = error_weights[0] * stages[0], False
            for stage in range(1, len(stages)):
                heading = 0.0
                for earlier in range(stage):
                    heading += tableau[stage - 1, earlier] * stages[earlier]
                there = here + step * heading
                stages[stage] = look_up(np.float64(there).view(np.uint64), layout, cubics)
                error += error_weights[stage] * stages[stage]
                turned |= stages[stage] * stages[0] < 0
            speed = min(abs(stages[0]), abs(stages[-1]))
            excess = _excess(step * abs(error), speed, step, duration, length, tolerance)
            gaps = gaps + 1 if np.isnan(error) else gaps
            if gaps > 20 or np.isnan(stages[0]):
                break
            if turned:
                excess = _OVERSHOT
            if excess <= 1:
                here, left, stages[0] = there, left - step, stages[-1]
            if left <= 0 or (turned and step * abs(stages[0]) < tolerance * length):
                out[i] = centre + here
                break
            step = min(left, _next_step(step, excess, order))
    return out
