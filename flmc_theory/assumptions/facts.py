"""What a theorem may speak of at one point of a study. A results table has a column for each."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

PARAMETERS = ("eta", "steps", "beta", "dim", "alpha", "q", "batch_size")


class Facts(NamedTuple):
    """A number that does not exist is NaN."""

    eta: float
    steps: float
    beta: float
    dim: float
    alpha: float
    q: float
    batch_size: float
    summands: float  # of a finite sum from which batches are drawn
    lambda_star: float
    gamma: float
    M: float  # exists if the gradient is Hölder
    m: float  # exists, with b, if f is dissipative
    b: float
    c: float
    eta_max: float  # m/M²
    sampler: str  # "" in a table from before there was a choice
    lambda_source: str  # "measured", "given" or ""
    failed_assumption: str  # where M or m does not exist, the audit's witness

    @classmethod
    def of(cls, row: Mapping[Any, Any]) -> "Facts":
        facts: dict[str, Any] = {}
        for name, kind in cls.__annotations__.items():
            empty = (cell := row.get(name)) is None or cell != cell
            facts[name] = ("" if kind is str else math.nan) if empty else kind(cell)
        if "summands" not in row and row.get("applicable"):  # all that a table without the column can tell
            facts["summands"] = facts["batch_size"]
        return cls(**facts)

    @property
    def time(self) -> float:
        return self.eta * self.steps


def q_window(gamma: float, alpha: float) -> tuple[float, float] | None:
    """The open interval 1/(1−γ) < q < min(α, 2−γ), or None where it is empty."""
    low, high = 1 / (1 - gamma) if gamma < 1 else math.inf, min(alpha, 2 - gamma)
    return (low, high) if low < high - 1e-12 else None
