"""Checks of users' input. Each error is one line: the name, the value and what is allowed."""

import difflib
import math
import numbers
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class InputError(ValueError):
    """Input that cannot be used. The command line prints the message and exits with status 2."""


@contextmanager
def refusing(lead: str, kind: type[Exception] = InputError) -> Iterator[None]:
    """An error of this kind becomes an InputError that starts with `lead`."""
    try:
        yield
    except kind as error:
        raise InputError(f"{lead} {error.strerror if isinstance(error, OSError) else error}") from None


def _refuse(name: str, value: Any, allowed: str) -> InputError:
    shown = value if isinstance(value, numbers.Real) else repr(value)
    return InputError(f"{name} must be {allowed}; got {shown}")


def _is_finite(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value - value == 0


def finite(name: str, value: Any, at_least: float = -math.inf) -> float:
    if not _is_finite(value) or value < at_least:
        floor = f", {at_least:g} or more" if at_least > -math.inf else ""
        raise _refuse(name, value, f"a finite number{floor}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if not _is_finite(value) or value <= 0:
        raise _refuse(name, value, "a finite number above 0")
    return float(value)


def whole(name: str, value: Any, at_least: int = 1, at_most: float = math.inf) -> int:
    """A whole number, which may be written as a float such as 1e6."""
    if not _is_finite(value) or value != int(value) or not at_least <= value <= at_most:
        reach = f" from {at_least} to {int(at_most):,}" if at_most < math.inf else f", {at_least} or more"
        raise _refuse(name, value, f"a whole number{reach}")
    return int(value)


def stable_index(alpha: Any) -> float:
    if not _is_finite(alpha) or not 1 < alpha <= 2:
        raise _refuse("alpha", alpha, "above 1 and at most 2")
    return float(alpha)


def order(q: Any) -> float:
    """The order of a Wasserstein distance."""
    if not _is_finite(q) or not 1 <= q <= 20:
        raise _refuse("q", q, "from 1 to 20")
    return float(q)


def choice(name: str, value: Any, allowed: Iterable[str]) -> str:
    """The allowed spelling of `value`, whatever its letter case."""
    spellings = {option.lower(): option for option in allowed}
    typed = str(value).strip().lower()
    if typed in spellings:
        return spellings[typed]
    close = difflib.get_close_matches(typed, spellings, n=1)
    hint = f" (did you mean {spellings[close[0]]!r}?)" if close else ""
    raise InputError(f"{name} must be one of {', '.join(spellings.values())}; got {value!r}{hint}")
