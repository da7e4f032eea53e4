"""Users' functions made safe to call, and checks of their shapes and that the gradient belongs to f."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from flmc_theory import checks
from flmc_theory.arrays import Array, Function
from flmc_theory.checks import InputError
from flmc_theory.potentials.growth import show_point

BatchFunction = Callable[[Array, Array], Array]

_TOLERANCE = 1e-4
_LOG_OF_ZERO = ("math domain error", "expected a positive input")  # before and since Python 3.14


def quiet(function: Callable[..., Array]) -> Callable[..., Array]:
    """`function` with a float array of its own as the result, and without NumPy's warnings."""

    def call(x: Array, *more: Array) -> Array:
        with np.errstate(all="ignore"):
            result = np.asarray(function(x, *more), dtype=float)
        return result.copy() if np.may_share_memory(result, x) else result

    return call


def overflowing(name: str, function: Any, is_gradient: bool = True) -> Callable[..., Array]:
    """`function`, with infinity at each point where the math module raises and NumPy would not."""
    if not callable(function):
        raise InputError(f"{name} must be a function; got {function!r}")

    def call(x: Array, *more: Array) -> Array:
        try:
            return np.asarray(function(x, *more), dtype=float)
        except (ArithmeticError, ValueError) as error:
            if isinstance(error, ValueError) and not str(error).startswith(_LOG_OF_ZERO):
                raise
            if len(x) > 1:
                halves = zip(*(np.array_split(argument, 2) for argument in (x, *more)), strict=True)
                return np.concatenate([call(*half) for half in halves])
            # An overflow is made again, so that NumPy sees it too.
            size = np.exp(np.float64(1e3)) if isinstance(error, OverflowError) else np.inf
            return np.copysign(size, x) if is_gradient else np.full(1, size)

    return call


def full_where_lost(batch_grad: BatchFunction, grad: Function, x: Array, rows: Array) -> Array:
    """A batch has no continuation of its own, so the full gradient stands in where it overflows."""
    slope = batch_grad(x, rows)
    lost = ~np.isfinite(slope).all(axis=1)
    if lost.any():
        slope[lost] = grad(x[lost])
    return slope


def on_all_terms(batch_grad: BatchFunction, summands: int, x: Array) -> Array:
    block = max(1, 2**20 // (summands * x.shape[1]))
    parts = np.split(x, range(block, len(x), block))
    return np.concatenate([batch_grad(part, np.tile(np.arange(summands), (len(part), 1))) for part in parts])


def sample_points(dim: int) -> Array:
    """The same points at every call. Their number differs from d, so a wrong axis shows in the shape."""
    count = 25 if dim == 24 else 24
    return np.random.default_rng(0).standard_normal((count, dim)) * np.geomspace(0.2, 12, count)[:, None]


def call_checked(name: str, function: Callable[..., Array], shape: tuple[int, ...], *given: Array) -> Array:
    wanted = f"{name} must map points of shape {given[0].shape} to shape {shape}"
    copies = [argument.copy() for argument in given]
    try:
        result = function(*copies)
    except Exception as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{wanted}; it raised {type(error).__name__}: {cause}") from error
    if result.shape != shape:
        raise InputError(f"{wanted}; got shape {result.shape}")
    if not np.array_equal(copies[0], given[0]):
        raise InputError(f"{name} must not change the array of points that it is given")
    return result


def _require_numbers(name: str, result: Array, x: Array) -> Array:
    if np.isnan(result).any():
        point = x[np.isnan(result).reshape(len(result), -1).any(axis=1)][0]
        raise InputError(f"{name} must be a number everywhere; it is NaN at x = {show_point(point)}")
    return result


@np.errstate(all="ignore")
def check_shapes(f: Function, grad: Function, dim: int) -> None:
    x = sample_points(dim)
    for name, function, shape in (("f", f, x.shape[:1]), ("the gradient", grad, x.shape)):
        together = call_checked(name, function, shape, x)[:1]
        alone = call_checked(name, function, together.shape, x[:1])
        if not np.allclose(alone, together, 1e-5, 1e-9 * np.abs(np.nan_to_num(alone)).max(), equal_nan=True):
            raise InputError(f"{name} must treat each row of points on its own; check the axis of its sums")


@np.errstate(all="ignore")
def check_gradient(f: Function, grad: Function, dim: int, is_computed: Function) -> None:
    """Compare `grad` with differences of f, at several step sizes since f's own scale is unknown."""
    x = sample_points(dim)
    value, slope = _require_numbers("f", f(x), x), _require_numbers("the gradient", grad(x), x)
    u = np.random.default_rng(1).standard_normal(x.shape) if dim > 1 else np.ones(x.shape)
    u /= np.linalg.norm(u, axis=1, keepdims=True)
    claimed = np.einsum("ij,ij->i", slope, u)
    steps = np.geomspace(1e-2, 1e-8, 7)[:, None]
    measured = np.array([f(x + step * u) - f(x - step * u) for step in steps]) / (2 * steps)
    is_single = bool((value == value.astype("f4")).all())
    rounding = (1e-7 if is_single else 1e-15) * np.abs(value) / steps
    tolerance = 100 * _TOLERANCE if is_single else _TOLERANCE
    size = np.linalg.norm(slope, axis=1) / np.sqrt(dim)
    floor = 1e-3 * np.median(np.nan_to_num(np.abs(measured[2]), posinf=0))
    error = np.abs(measured - claimed)
    # Only a step whose rounding is small, or else the longest step, can vouch for the gradient.
    agrees = (error <= tolerance * (size + floor)).any(axis=0) | (error[0] <= 10 * rounding[0])
    wrong = np.flatnonzero(~agrees & np.isfinite(measured).all(axis=0) & is_computed(x))
    if len(wrong):
        at = wrong[0]
        along = f" along {show_point(u[at])}" if dim > 1 else ""
        raise InputError(
            f"the gradient does not match f: at x = {show_point(x[at])} it gives the slope "
            f"{claimed[at]:.6g}{along}, and differences of f give {measured[3, at]:.6g}"
        )


def probe_values(f: Function, grad: Function, dim: int) -> Array:
    x = sample_points(dim)[::3]
    return np.r_[f(x), grad(x).ravel()]


def check_unchanged(f: Function, grad: Function, dim: int, noted: Array, name: str) -> None:
    """Minima, tables and laws are cached, and would be stale if a user's f read a variable set since."""
    if not np.allclose(probe_values(f, grad, dim), noted, 1e-9, 1e-12, True):
        raise InputError(
            f"potential {name} has changed since it was made, as when a variable that f reads is "
            "set again; make a new Potential"
        )


def checked_gamma(gamma: float) -> float:
    if not 0 <= checks.finite("gamma", gamma) <= 1:
        raise InputError(f"gamma must be from 0 to 1; got {gamma}")
    return float(gamma)


def checked_constants(constants: Mapping[str, float] | None) -> dict[str, float]:
    if constants is None:
        return {}
    if not isinstance(constants, Mapping) or not set(constants) <= {"gamma", "M", "m", "b"}:
        raise InputError(f"constants must be a dict with keys among gamma, M, m and b; got {constants!r}")
    checked = {
        name: checks.positive(name, value) if name in ("M", "m") else checks.finite(name, value, at_least=0)
        for name, value in constants.items()
    }
    checked_gamma(checked.get("gamma", 0))
    if "b" in checked and "m" not in checked:
        raise InputError("constants with b need m too, since the two trade off against each other")
    return checked


@np.errstate(all="ignore")
def check_batches(batch_grad: Callable[..., Array], grad: Function, summands: int, dim: int) -> None:
    """The batches' gradients, weighted by their sizes, must average to the full gradient."""
    x = sample_points(dim)[::4]
    order = np.tile(np.arange(summands), (len(x), 1))
    order = np.random.default_rng(2).permuted(order, axis=1)
    batches = [rows for rows in np.split(order, [summands // 3], axis=1) if rows.size]
    means = [call_checked("batch_grad", batch_grad, x.shape, x, rows) for rows in batches]
    pooled = sum(mean * rows.shape[1] / summands for mean, rows in zip(means, batches, strict=True))
    full = call_checked("the gradient", grad, x.shape, x)
    usable = np.isfinite(full).all(axis=1) & np.isfinite(pooled).all(axis=1)
    pooled, full = np.asarray(pooled)[usable], full[usable]
    if not usable.any() or not np.allclose(pooled, full, rtol=1e-6, atol=1e-6 * np.abs(full).max()):
        raise InputError(
            "batch_grad must give each point the mean of ∇f_i over its own row of indices, "
            "but batches that cover all terms do not average to the gradient"
        )
