"""Users' own bounds on a quantity's absolute value, as formulas that are parsed and never executed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flmc_theory import checks, formulas
from flmc_theory.arrays import Array
from flmc_theory.checks import InputError
from flmc_theory.theory.series import PARAMETERS, QUANTITIES, numbers

VANISHES = "vanishes"
# Each name that a formula may use, with its column of the results table; "time" is eta × steps.
NAMES = (
    {name: name for name in (*PARAMETERS, "gamma", "M", "m", "b", "c")}
    | {"k": "steps", "d": "dim", "t": "time", "lambda": "lambda_star"}
)  # fmt: skip
_KEYS = ("bound", "formula", "up_to_constant", "depends_on")


@dataclass(frozen=True)
class Claim:
    """|quantity| ≤ C × `bound` toward a sweep's limit, or with `bound` "vanishes", quantity → 0.

    C is 1 unless `up_to_constant`, and may depend on the parameters in `depends_on`.
    """

    quantity: str
    bound: str
    up_to_constant: bool = True
    depends_on: tuple[str, ...] = ()

    @property
    def vanishes(self) -> bool:
        return self.bound.strip().lower() == VANISHES

    def evaluate(self, rows: pd.DataFrame) -> Array:
        """The bound at each row of a results table; NaN where a symbol in it has no value."""
        if self.vanishes:
            return np.ones(len(rows))
        columns = {column: numbers(rows, column) for column in NAMES.values()}
        columns["time"] = columns["eta"] * columns["steps"]
        function = formulas.evaluator(formulas.parse(self.bound, list(NAMES)), list(NAMES))
        with np.errstate(all="ignore"):
            values = function(*(columns[column] for column in NAMES.values()))
        return np.broadcast_to(np.asarray(values, dtype=float), len(rows))


def parse_claims(raw: Mapping[str, Any] | None) -> list[Claim]:
    """A sweep's `claims` table: for each quantity a formula, a table, or a list of either.

    A table has `bound`, and optionally `up_to_constant = false` or `depends_on = ["beta", "d"]`.
    """
    if raw is None:
        return []
    if not isinstance(raw, Mapping):
        raise InputError(f'claims must be a table such as {{ discretization = "eta" }}; got {raw!r}')
    claims = []
    for key, entries in raw.items():
        quantity = checks.choice("a claim's quantity", key, QUANTITIES)
        for entry in entries if isinstance(entries, list | tuple) else [entries]:
            try:
                claims.append(_claim(quantity, entry))
            except InputError as error:
                raise InputError(f"claim on {quantity}: {error}") from None
    return list(dict.fromkeys(claims))


def _claim(quantity: str, entry: Any) -> Claim:
    typed = entry if isinstance(entry, Mapping) else {"bound": entry}
    table = {checks.choice("its key", key, _KEYS): value for key, value in typed.items()}
    bound = table.get("bound", table.get("formula"))
    if isinstance(bound, bool) or not isinstance(bound, str | int | float):
        raise InputError(f'bound must be a formula such as "eta^2", or "{VANISHES}"; got {bound!r}')
    up_to_constant = table.get("up_to_constant", True)
    if not isinstance(up_to_constant, bool):
        raise InputError(f"up_to_constant must be true or false; got {up_to_constant!r}")
    claim = Claim(quantity, str(bound), up_to_constant, _parameters(table.get("depends_on", [])))
    if claim.depends_on and not up_to_constant:
        raise InputError("depends_on needs a constant, but up_to_constant is false")
    if claim.vanishes and (claim.depends_on or not up_to_constant):
        raise InputError(f'"{VANISHES}" has no constant, so it takes neither up_to_constant nor depends_on')
    if not claim.vanishes:
        formulas.parse(claim.bound, list(NAMES))
    return claim


def _parameters(names: Any) -> tuple[str, ...]:
    allowed = [name for name, column in NAMES.items() if column in (*PARAMETERS, "time")]
    listed = names if isinstance(names, list | tuple) else [names]
    return tuple(NAMES[checks.choice("depends_on", name, allowed)] for name in listed)
