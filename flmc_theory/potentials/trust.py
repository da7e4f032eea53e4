"""Where a pair of functions can be believed: they are finite, and above their rounding noise."""

from collections import Counter
from functools import cached_property, partial

import numpy as np

from flmc_theory.arrays import Array, Function
from flmc_theory.potentials import vetting

_FINE, _COARSE = 1e-6, 1e-3  # steps along the ray, as shares of the radius
_FARTHEST_POLE = 1e6  # farther out, the log 0 of log(log(1 + 1/x²)) is no barrier


class Opaque:
    """A user's functions, whose noise shows as a difference of f that the gradient does not explain."""

    def __init__(self, f: Function, grad: Function, dim: int) -> None:
        self.dim = dim
        self._with_warnings = vetting.overflowing("f", f, False), vetting.overflowing("grad", grad)
        self.f: Function = vetting.quiet(self._with_warnings[0])
        self.grad: Function = vetting.quiet(self._with_warnings[1])
        vetting.check_shapes(self.f, self.grad, dim)
        self.f, self.grad = (
            partial(_across_zero, function) if np.isnan(function(np.zeros((1, dim)))).any() else function
            for function in (self.f, self.grad)
        )

    @cached_property
    def centre(self) -> Array:
        """Where the rays start: the origin, or the lowest point seen if f has no value around the origin."""
        if self.has_value(1e-3 * vetting.sample_points(self.dim)[:4]).all():
            return np.zeros(self.dim)
        x = scattered_points(self.dim)
        return x[np.argmin(np.nan_to_num(self.f(x), nan=np.inf, posinf=np.inf, neginf=np.inf))]

    def has_value(self, x: Array) -> Array:
        return np.isfinite(self.f(x))

    def has_gradient(self, x: Array) -> Array:
        slope = self.grad(x)
        size = np.abs(slope).max(axis=1)
        return np.isfinite(size) & (size > 0)  # a quotient by an overflow is 0

    def is_sound(self, x: Array) -> Array:
        """Whether f and its gradient are both there, and neither is noisy."""
        error, size, bend = self._misfit(x, _FINE)
        return error <= self._precision * size + 30 * bend

    def fails_by_rounding(self, x: Array) -> bool:
        """Whether floating point, and not a wall or a mistake, ends soundness at the one point x (1, d)."""
        error, size, _ = self._misfit(x, _COARSE)
        if error[0] <= 0.1 * _COARSE / _FINE * self._precision * size[0]:  # a longer step outruns noise
            return True
        past, before = (self.centre + share * (x - self.centre) for share in (1.001, 0.9))
        if self.has_value(past)[0] and not self.has_gradient(past)[0]:
            return abs(self.f(past)[0] - self.f(x)[0]) <= 0.1 * self._misfit(before, _FINE)[1][0]
        if np.abs(x - self.centre).max() > _FARTHEST_POLE and self._faults(8 * x)["divide by zero"]:
            return True
        new = self._faults(past) - self._faults(before)
        return new["overflow"] + new["underflow"] > 0

    @cached_property
    def _precision(self) -> float:
        """The relative noise to allow: more for functions that work in single precision throughout."""
        error, size, _ = self._misfit(self.centre + vetting.sample_points(self.dim)[:12], _FINE)
        usual = (error / size)[np.isfinite(error / size)]
        return max(1e-10, 100 * float(np.median(usual))) if len(usual) else 1e-10

    def _misfit(self, x: Array, share: float) -> tuple[Array, Array, Array]:
        """Over a step each way: |Δf − ∫∇f|, the size of f, and what the slope's change could explain."""
        step = share * (x - self.centre)
        left, right = self.f(x - step), self.f(x + step)
        before, at, after = (np.einsum("ij,ij->i", self.grad(x + side * step), step) for side in (-1, 0, 1))
        error = np.abs(right - left - (before + 4 * at + after) / 3)
        bend = np.abs(after - at) + np.abs(at - before)
        return np.where(np.isfinite(error), error, np.nan), np.abs(right) + np.abs(at) / share, bend

    def _faults(self, x: Array) -> Counter[str]:
        """How many of the functions' operations raise each floating-point flag at x."""
        faults: list[str] = []
        with np.errstate(all="call", call=lambda fault, _: faults.append(fault)):
            for function in self._with_warnings:
                function(x)
        return Counter(faults)


def _across_zero(function: Function, x: Array) -> Array:
    """The mean of the two sides where a zero coordinate gives 0/0, as in x/‖x‖."""
    result = function(x)
    if np.isnan(result).any():
        rows = np.isnan(result).reshape(len(x), -1).any(axis=1) & ~x.all(axis=1)
        if rows.any():
            aside = np.where(x[rows] == 0, 1e-30, 0)
            result[rows] = (function(x[rows] + aside) + function(x[rows] - aside)) / 2
    return result


def scattered_points(dim: int) -> Array:
    """Points at every scale at which people put wells, the same at every call."""
    count = max(64, min(4000, 200_000 // dim))
    rays = np.random.default_rng(3).standard_normal((count, dim))
    return rays / np.linalg.norm(rays, axis=1, keepdims=True) * np.geomspace(0.05, 1e4, count)[:, None]
