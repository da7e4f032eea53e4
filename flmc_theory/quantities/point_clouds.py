"""The exact distance between two sets of weighted points, as users supply them."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from flmc_theory.arrays import Array, as_floats, in_row_order_of
from flmc_theory.checks import InputError
from flmc_theory.estimate import Estimate
from flmc_theory.quantities.transport import CERTIFIED_GAP, cloud_distance, line_distance


class Cloud(NamedTuple):
    points: Array  # (n, d)
    weights: Array

    @classmethod
    def checked(cls, name: str, given: Any, given_weights: Any) -> "Cloud":
        points = as_floats(name, given)
        if points.size == 0:
            raise InputError(f"{name} must hold at least one point; got an empty cloud")
        if points.ndim > 2:
            raise InputError(f"{name} must have shape (n,) or (n, d); got {points.shape}")
        points = points.reshape(len(points) if points.ndim else 1, -1)
        if given_weights is None:
            return cls(points, np.ones(len(points)))
        weights = as_floats(f"{name}_weights", in_row_order_of(given, f"{name}_weights", given_weights))
        if weights.shape != (len(points),):
            raise InputError(f"{name}_weights must have shape ({len(points)},); got {weights.shape}")
        if weights.min() < 0:
            raise InputError(f"{name}_weights must not be negative; got {weights.min()}")
        if weights.max() == 0:
            raise InputError(f"{name}_weights must not all be 0")
        return cls(points, weights / weights.max())

    @property
    def dim(self) -> int:
        return self.points.shape[1]

    def random_halves(self) -> list["Cloud"]:
        held = np.random.default_rng(0).permutation(np.nonzero(self.weights)[0])
        return [Cloud(self.points[half], self.weights[half]) for half in np.array_split(held, 2) if len(half)]


def _ends(x: Cloud, y: Cloud, q: float) -> tuple[float, float]:
    if x.dim > 1:
        return cloud_distance(x.points, y.points, q, x.weights, y.weights)
    value = line_distance(x.points, y.points, q, x.weights, y.weights)
    return value, value


class SampleDistance(Estimate):
    """W_q between the points themselves. If they are samples, read it against `noise_floor`: the larger
    of the distances between two random halves of each. It is computed when first shown."""

    _problem: tuple[Cloud, Cloud, float]

    def __init__(self, x: Cloud, y: Cloud, q: float) -> None:
        lower, upper = _ends(x, y, q)
        known = {"value": upper, "sample_value": upper, "lower": lower, "upper": upper, "_problem": (x, y, q)}
        kind = "numerical" if upper - lower <= CERTIFIED_GAP * upper else "bracket"
        self.__dict__.update(known, method="exact", kind=kind)

    @cached_property
    def noise_floor(self) -> float:  # type: ignore[override]
        *clouds, q = self._problem
        splits = [halves for cloud in clouds if len(halves := cloud.random_halves()) == 2]
        return max((_ends(one, other, q)[1] for one, other in splits), default=math.nan)

    def __str__(self) -> str:
        shown = super().__str__() if self.kind == "bracket" else f"{self.value:.6g}"
        return f"{shown} (noise floor {self.noise_floor:.3g})"

    def __repr__(self) -> str:
        return f"<W_q between the points: {self}>"
