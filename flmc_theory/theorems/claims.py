"""Users' own bounds as theorems with no hypotheses. Their formulas are parsed and never executed."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from flmc_theory import checks, formulas
from flmc_theory.assumptions.facts import PARAMETERS
from flmc_theory.checks import InputError
from flmc_theory.quantities.catalog import QUANTITIES
from flmc_theory.theorems.theorem import Inequality, Part, Theorem

VANISHES = "vanishes"
# Each name that a formula may use, with the fact that it stands for.
NAMES = {name: name for name in (*PARAMETERS, "gamma", "M", "m", "b", "c")}
NAMES |= {"k": "steps", "d": "dim", "t": "time", "lambda": "lambda_star"}
_KEYS = ("bound", "formula", "up_to_constant", "depends_on")


def parse_claims(raw: Mapping[str, Any] | None, measured: Iterable[str] = ()) -> list[Theorem]:
    """A sweep's `claims` table: for each declared or `measured` quantity a formula, a table, or a list.

    A table has `bound`, and optionally `up_to_constant = false` or `depends_on = ["beta", "d"]`.
    """
    if raw is None:
        return []
    if not isinstance(raw, Mapping):
        raise InputError(f'claims must be a table of formulas by quantity, such as "eta^2"; got {raw!r}')
    claims, known = [], [*QUANTITIES, *measured]
    for key, entries in raw.items():
        quantity = key if key in known else checks.choice("a claim's quantity", key, known)
        for entry in entries if isinstance(entries, list | tuple) else [entries]:
            with checks.refusing(f"claim on {quantity}:"):
                claims.append(_claim(quantity, entry))
    return list(dict.fromkeys(claims))


def _claim(quantity: str, entry: Any) -> Theorem:
    typed = entry if isinstance(entry, Mapping) else {"bound": entry}
    table = {checks.choice("its key", key, _KEYS): value for key, value in typed.items()}
    bound = table.get("bound", table.get("formula"))
    if isinstance(bound, bool) or not isinstance(bound, str | int | float):
        raise InputError(f'bound must be a formula such as "eta^2", or "{VANISHES}"; got {bound!r}')
    up_to_constant = table.get("up_to_constant", True)
    if not isinstance(up_to_constant, bool):
        raise InputError(f"up_to_constant must be true or false; got {up_to_constant!r}")
    depends_on, vanishes = _parameters(table.get("depends_on", [])), str(bound).strip().lower() == VANISHES
    if depends_on and not up_to_constant:
        raise InputError("depends_on needs a constant, but up_to_constant is false")
    if vanishes and (depends_on or not up_to_constant):
        raise InputError(f'"{VANISHES}" has no constant, so it takes neither up_to_constant nor depends_on')
    parts = (_part("1" if vanishes else str(bound)),)
    scaled, fixed = (parts, ()) if up_to_constant else ((), parts)
    inequality = Inequality((quantity,), scaled, fixed, name="claim", vanishes=vanishes)
    return Theorem(str(bound), "the claim", (inequality,), depends_on=depends_on)


@cache  # so that a claim made twice equals itself
def _part(formula: str) -> Part:
    function = formulas.evaluator(formulas.parse(formula, list(NAMES)), list(NAMES))
    return Part(formula, formula, lambda p: float(function(*(getattr(p, name) for name in NAMES.values()))))


def _parameters(names: Any) -> tuple[str, ...]:
    allowed = [name for name, fact in NAMES.items() if fact in (*PARAMETERS, "time")]
    listed = names if isinstance(names, list | tuple) else [names]
    return tuple(NAMES[checks.choice("depends_on", name, allowed)] for name in listed)
