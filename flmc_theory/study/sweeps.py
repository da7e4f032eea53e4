"""A sweep: one parameter moved toward a limit, and what the others do meanwhile."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from typing import Any

import numpy as np

from flmc_theory import checks, formulas
from flmc_theory.assumptions.facts import PARAMETERS
from flmc_theory.checks import InputError
from flmc_theory.measuring.fact_finding import default_q
from flmc_theory.potentials.potential import Potential
from flmc_theory.setting import Setting
from flmc_theory.study.keys_and_numbers import name_of, number, table_of
from flmc_theory.study.options import SETTING_KEYS, read_options
from flmc_theory.theorems.claims import parse_claims

TIEABLE = tuple(name for name in PARAMETERS if name != "q")
WHOLE = ("steps", "dim", "batch_size")
TIE_NAMES = ("eta", "steps", "k", "t", "beta", "dim", "d", "alpha", "batch_size")
MOST_POINTS = 2_000


@dataclass(frozen=True)
class Sweep:
    """Move `vary` through `values`, listed toward the limit in question.

    `hold="time"` keeps t = kη fixed. `tie` makes other parameters follow by formula, as in
    `{"steps": "eta^-2"}`. `claims` maps a quantity to the bounds to judge. `setting` changes the study's
    setting for this sweep alone.
    """

    vary: str
    values: Any
    hold: str = "steps"
    tie: Mapping[str, Any] = field(default_factory=dict)
    claims: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None
    setting: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        vary = name_of("vary", self.vary, PARAMETERS)
        unmoved = {"k": "steps", "t": "time"} | ({"eta": "steps"} if vary == "steps" else {})
        own = table_of("a sweep's setting", self.setting or {}, ("dim", *SETTING_KEYS, "q"))
        checked = {
            "vary": vary,
            "values": _checked_values(vary, self.values),
            "hold": name_of("hold", self.hold or "steps", ("steps", "time"), unmoved),
            "tie": {key: str(text) for key, text in table_of("tie", self.tie or {}, TIEABLE).items()},
            "claims": self.claims or {},
            "name": None if self.name is None else str(self.name).strip(),
            "setting": read_options(own),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if vary in self.tie:
            raise InputError(f"a sweep of {vary} cannot also tie {vary}")
        if self.hold == "time" and {"eta", "steps"} <= {vary, *self.tie}:
            raise InputError('hold = "time" needs eta or steps left free; this sweep sets both')
        for text in self.tie.values():
            formulas.parse(text, TIE_NAMES)
        parse_claims(self.claims)

    @property
    def held(self) -> str:
        """What stays fixed, as the results table words it."""
        return ", ".join(f"{name} = {text}" for name, text in self.tie.items()) or self.hold

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        if self.tie:
            return f"{self.vary} with {self.held}"
        return f"{self.vary} at fixed {self.hold}" if self.vary == "eta" or self.hold == "time" else self.vary

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"name": self.title, "values": list(self.values)}

    def settings(self, base: Setting, resize: Callable[[int], Potential]) -> list[Setting]:
        """The setting at each value. `resize` gives the base potential in another dimension."""
        start = {name: getattr(base, name) for name in ("dim", *SETTING_KEYS)}
        start |= {name: value for name, value in self.setting.items() if name != "q"}
        origin = _setting(start, resize)
        settings = []
        for value in self.values:
            numbers = start | ({} if self.vary == "q" else {self.vary: value})
            with checks.refusing(f"at {self.vary} = {value:g},"):
                for name, text in self.tie.items():
                    numbers[name] = _tied(name, text, numbers, origin.time)
                if self.hold == "time":
                    numbers |= self._holding_time(numbers, origin.time)
                settings.append(_setting(numbers, resize))
        return settings

    def orders(self, settings: list[Setting], q: float | None) -> list[float]:
        """The q of each point. Unless q is swept it is one number, so that the distances can be compared."""
        if self.vary == "q":
            return list(self.values)
        q = self.setting.get("q", q)
        if q is None:
            narrowest = min(settings, key=lambda setting: setting.alpha)
            q = default_q(narrowest.potential, narrowest.alpha)
        return [checks.order(q)] * len(settings)

    def _holding_time(self, numbers: dict[str, Any], time: float) -> dict[str, Any]:
        if math.isinf(time):
            raise InputError('hold = "time" needs a finite number of steps in the setting; got inf')
        if "steps" in (self.vary, *self.tie):
            return {"eta": time / checks.whole("steps", numbers["steps"])}
        steps = time / checks.positive("eta", numbers["eta"])
        if math.isinf(steps) or not math.isclose(steps, round(steps), rel_tol=1e-9):
            raise InputError(
                f'hold = "time" needs a whole number of steps, but time {time:g} is {steps:.10g} steps; '
                "choose values of eta that divide the time"
            )
        return {"steps": round(steps)}


def _checked_values(vary: str, raw: Any) -> tuple[Any, ...]:
    raw = raw.tolist() if hasattr(raw, "tolist") else raw
    if isinstance(raw, str) or not isinstance(raw, Sequence) or not raw:
        raise InputError(f"values must be a list of numbers, such as [0.1, 0.05, 0.025]; got {raw!r}")
    check_point_count(len(raw))
    values = tuple(_checked_value(vary, number(value)) for value in raw)
    if not (all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))):
        raise InputError(
            f"values of {vary} must rise or fall toward the limit, without repeats; got {values}"
        )
    return values


def _checked_value(vary: str, value: Any) -> float:
    if vary == "steps" and isinstance(value, float) and value == math.inf:
        return math.inf
    if vary in WHOLE:
        return checks.whole(vary, value)
    if vary == "q":
        return checks.order(value)
    return checks.stable_index(value) if vary == "alpha" else checks.positive(vary, value)


def _tied(name: str, text: str, numbers: dict[str, Any], time: float) -> float:
    formula = formulas.evaluator(formulas.parse(text, TIE_NAMES), TIE_NAMES)
    known = numbers | {"k": numbers["steps"], "d": numbers["dim"], "t": time}
    with np.errstate(all="ignore"):
        value = float(formula(*(np.asarray(known[each], dtype=float) for each in TIE_NAMES)))
    if not math.isfinite(value):
        raise InputError(f"the tie gives {name} = {value}")
    return round(value) if name in WHOLE else value


def _setting(numbers: dict[str, Any], resize: Callable[[int], Potential]) -> Setting:
    return Setting(resize(checks.whole("dim", numbers["dim"])), **{key: numbers[key] for key in SETTING_KEYS})


def check_point_count(count: int) -> None:
    if count > MOST_POINTS:
        raise InputError(f"a study has at most {MOST_POINTS:,} points; got {count:,}. List fewer values")


def as_sweeps(raw: Any) -> list[Sweep]:
    """One sweep or several, each a Sweep or a table of its keys, as Sweeps with distinct names."""
    listed = list(raw) if isinstance(raw, Iterable) and not isinstance(raw, Mapping | str) else [raw]
    if not listed:
        raise InputError("a study needs at least one sweep; leave the sweeps out to get the default ones")
    sweeps: dict[str, Sweep] = {}
    for position, given in enumerate(listed, start=1):
        with checks.refusing(f"sweep {position}:"):
            sweep = given if isinstance(given, Sweep) else _from_table(given)
        name, copy = sweep.title, 1
        while name in sweeps:
            copy += 1
            name = f"{sweep.title} ({copy})"
        sweeps[name] = replace(sweep, name=name)
    check_point_count(sum(len(sweep.values) for sweep in sweeps.values()))
    return list(sweeps.values())


def _from_table(raw: Any) -> Sweep:
    table = table_of("a sweep", raw, [each.name for each in fields(Sweep)], {"claim": "claims"})
    if missing := [key for key in ("vary", "values") if key not in table]:
        raise InputError(f'{" and ".join(missing)} must be given, as in vary = "eta", values = [0.1, 0.05]')
    return Sweep(**table)
