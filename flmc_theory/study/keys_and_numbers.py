"""Keys and numbers as people type them, on the command line or in a study file."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from flmc_theory import checks
from flmc_theory.checks import InputError

SYMBOLS = {"k": "steps", "d": "dim", "η": "eta", "β": "beta", "α": "alpha"}


def name_of(what: str, typed: Any, allowed: Iterable[str], aliases: Mapping[str, str] = SYMBOLS) -> str:
    """The allowed name that `typed` spells, in any letter case and with - or _ between its words."""
    allowed = list(allowed)
    plain = str(typed).strip().lower().replace("-", "_")
    meant = aliases.get(plain, plain)
    return meant if meant in allowed else checks.choice(what, typed, allowed)


def table_of(
    what: str, raw: Any, allowed: Iterable[str], aliases: Mapping[str, str] = SYMBOLS
) -> dict[str, Any]:
    """`raw` with each key in its allowed spelling, and without the keys whose value is None."""
    if not isinstance(raw, Mapping):
        raise InputError(f"{what} must be a table of keys and values; got {raw!r}")
    table: dict[str, Any] = {}
    for key, value in raw.items():
        name = name_of(f"a key of {what}", key, allowed, aliases)
        if name in table:
            raise InputError(f"{what} gives {name} twice")
        if value is not None:
            table[name] = value
    return table


def number(value: Any) -> Any:
    """The number that a text spells. Anything else passes through, to be refused where its range is known."""
    if isinstance(value, str):
        for kind in (int, float):
            with suppress(ValueError):
                return kind(value)
    return value
