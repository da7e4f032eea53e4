"""One problem for FLA: a potential, the algorithm's parameters and a start."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from flmc_theory import checks
from flmc_theory.arrays import Array, as_floats
from flmc_theory.checks import InputError
from flmc_theory.potentials.potential import Potential
from flmc_theory.samplers import SAMPLERS
from flmc_theory.samplers.sampler import Sampler, Step
from flmc_theory.stable import noise_scale

MOST_STEPS = 10**12


@dataclass(frozen=True)
class Setting:
    """`steps` steps of the `sampler` from `x0`, with step size η, inverse temperature β and noise of index α.

    A scalar `x0` fills every coordinate. `steps="inf"` asks for stationary laws. With `batch_size`, FLA uses
    the gradient of a random batch of a finite sum's terms.
    """

    potential: Potential
    alpha: float = 1.8
    beta: float = 2.0
    eta: float = 0.05
    steps: Any = 40  # an int, or math.inf
    x0: Any = 0.0  # a float, or a tuple of `dim` floats
    batch_size: int | None = None
    sampler: str = "fla"

    def __post_init__(self) -> None:
        if not isinstance(self.potential, Potential):
            raise InputError(
                f"potential must be a Potential, such as potentials.holder_well(); got {self.potential!r}"
            )
        endless = isinstance(self.steps, str | float) and str(self.steps).lower() == "inf"
        checked = {
            "alpha": checks.stable_index(self.alpha),
            "beta": checks.positive("beta", self.beta),
            "eta": checks.positive("eta", self.eta),
            "steps": math.inf if endless else checks.whole("steps", self.steps, at_most=MOST_STEPS),
            "x0": self._checked_x0(),
            "batch_size": self._checked_batch_size(),
            "sampler": checks.choice("sampler", self.sampler, SAMPLERS),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def _checked_x0(self) -> float | tuple[float, ...]:
        x0 = as_floats("x0", self.x0)
        if x0.ndim == 0:
            return float(x0)
        if x0.shape != (self.dim,):
            raise InputError(f"x0 must be one number or a list of dim = {self.dim}; got {x0.tolist()}")
        return float(x0[0]) if self.dim == 1 else tuple(x0.tolist())

    def _checked_batch_size(self) -> int | None:
        if self.batch_size is None:
            return None
        if self.potential.summands is None:
            raise InputError(
                f"batch_size needs a finite sum, such as a posterior from data; got {self.batch_size} "
                f"with potential {self.potential.name}"
            )
        return checks.whole("batch_size", self.batch_size, at_most=self.potential.summands)

    @property
    def dim(self) -> int:
        return self.potential.dim

    @property
    def algorithm(self) -> Sampler:
        return SAMPLERS[self.sampler]

    @property
    def step(self) -> Step:
        return Step(self.eta, self.alpha, self.beta)

    @property
    def c(self) -> float:
        return self.step.c

    @property
    def time(self) -> float:
        return self.eta * self.steps

    @property
    def start(self) -> Array:
        return np.full(self.dim, self.x0)

    @property
    def uses_minibatches(self) -> bool:
        return self.batch_size not in (None, self.potential.summands)

    def noise_scale(self, duration: float) -> float:
        return noise_scale(self.alpha, self.beta, duration)

    def move(self, x: Array) -> Array:
        """Where one step on the full gradient takes points (n, d), before the noise."""
        return self.algorithm.move(x, self.potential.grad, self.step)

    @property
    def separates(self) -> bool:
        """Whether the coordinates of every process are independent."""
        coordinatewise = self.dim == 1 or self.algorithm.coordinatewise
        return self.potential.factors is not None and coordinatewise and not self.uses_minibatches

    def independent_parts(self) -> list[tuple["Setting", list[int]]]:
        """The distinct problems that it falls into, each with the coordinates that share it."""
        return self.marginals() if self.separates else [(self, [0])]

    def marginals(self) -> list[tuple["Setting", list[int]]]:
        """The distinct 1-d problems of a separable potential, each with the coordinates that share it."""
        if self.potential.factors is None:
            raise InputError(f"potential {self.potential.name} is not separable")
        if self.dim == 1:
            return [(self, [0])]
        shared: dict[tuple[Potential, float], list[int]] = {}
        for axis, problem in enumerate(zip(self.potential.factors, self.start.tolist(), strict=True)):
            shared.setdefault(problem, []).append(axis)
        return [(replace(self, potential=factor, x0=x0), axes) for (factor, x0), axes in shared.items()]

    def to_dict(self) -> dict[str, Any]:
        numbers = ("dim", "alpha", "beta", "eta", "steps", "x0", "batch_size", "sampler")
        return {"potential": self.potential.name} | {name: getattr(self, name) for name in numbers}
