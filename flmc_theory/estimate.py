"""A number that travels with its interval and its method."""

import math
from dataclasses import asdict, dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

GRID, MONTE_CARLO = "grid", "monte-carlo"
METHODS = ("auto", GRID, MONTE_CARLO)
KINDS = {GRID: "numerical", MONTE_CARLO: "confidence"}  # of the interval that each method gives


@dataclass(frozen=True)
class Estimate:
    """`lower` and `upper` hold the true quantity.

    `kind` is "confidence" (95%), "numerical" (a deterministic method's error) or "bracket" (a distance in
    d > 1, whose `value` is the upper end). An undefined quantity is NaN throughout, and an undecided one is
    NaN between infinite ends. These and infinite ones have a `reason`. A distance between samples in d > 1
    also has POT's `sample_value` and its `noise_floor`, the same value between two samples of one law.
    """

    value: float
    lower: float
    upper: float
    method: str
    kind: str
    reason: str | None = None
    sample_value: float | None = None
    noise_floor: float | None = None

    @classmethod
    def around(cls, value: float, error: float, method: str, kind: str = "") -> "Estimate":
        return cls(float(value), float(value - error), float(value + error), method, kind or KINDS[method])

    def to_dict(self) -> dict[str, Any]:
        return strict_json({name: value for name, value in asdict(self).items() if value is not None})

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "undefined" if math.isnan(self.lower) else "undecided"
        if math.isinf(self.value):
            return "-infinite" if self.value < 0 else "infinite"
        digits = _digits_worth_showing(self.value, self.upper - self.lower)
        # Rounded outward, so that the printed interval holds the truth too.
        low, high = (
            float(Context(digits, rounding).create_decimal(f"{end:.15g}"))
            for end, rounding in ((self.lower, ROUND_FLOOR), (self.upper, ROUND_CEILING))
        )
        ends = f"[{low:.{digits}g}, {high:.{digits}g}]"
        return ends if self.kind == "bracket" else f"{self.value:.{digits}g} {ends}"

    def __repr__(self) -> str:
        floor = "" if self.noise_floor is None else f", noise floor {self.noise_floor:.3g}"
        reason = f": {self.reason}" if self.reason else ""
        return f"<{self} ({self.method}, {self.kind}{floor}){reason}>"


def _digits_worth_showing(value: float, width: float) -> int:
    if not 0 < width < math.inf or value == 0:
        return 6
    return min(7, max(3, 2 + math.ceil(math.log10(abs(value)) - math.log10(width))))


def strict_json(value: Any) -> Any:
    """`value` with infinity as "inf" or "-inf" and NaN as None, since JSON has neither."""
    if isinstance(value, dict):
        return {key: strict_json(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return strict_json(value.tolist())
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
