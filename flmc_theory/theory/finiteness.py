"""The quantities that have no number to compute: infinite, undefined (∞ − ∞) or undecided."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from flmc_theory.estimate import COMPARED, Estimate, is_distance, unconditioned
from flmc_theory.potentials.far_field import far_field
from flmc_theory.processes.divergence import can_diverge, rare_throw, safe_reach
from flmc_theory.processes.tails import LIGHT, Tail, mean_is_finite, tail_of
from flmc_theory.setting import Setting

_NAMES = {"X1": "X1", "X2": "W[k]", "X2-full": "W[k]", "X2-tamed": "W[k]", "X3": "X3", "pi": "π"}
_FARTHEST_SURVIVOR = 1e7  # in units of one step's noise


class NoNumber(NamedTuple):
    lower: float
    upper: float
    reason: str

    @classmethod
    def infinite(cls, reason: str, sign: int = 1) -> "NoNumber":
        return cls(sign * math.inf, sign * math.inf, reason)

    @classmethod
    def undecided(cls, reason: str) -> "NoNumber":
        return cls(-math.inf, math.inf, reason)

    def estimate(self, method: str) -> Estimate:
        value = self.lower if self.lower == self.upper else math.nan
        kind = "numerical" if method == "grid" else "confidence"
        return Estimate(value, self.lower, self.upper, method, kind, self.reason)


OVERFLOWED = NoNumber.undecided("finite, but FLA's paths overflow")


class Side(NamedTuple):
    """One of the two laws in a quantity."""

    setting: Setting
    law: str

    @property
    def process(self) -> str:
        return unconditioned(self.law)

    @property
    def confined(self) -> bool:
        """Whether the law is among paths that survive, and these cannot be far out in any direction."""
        return self.law != self.process and bool(np.isfinite(safe_reach(self.setting)).all())

    @property
    def tail(self) -> Tail:
        return LIGHT if self.confined else tail_of(self.setting, self.process)

    @property
    def mean_is_finite(self) -> bool | None:
        finite = self.confined or mean_is_finite(self.setting, self.process)
        partly_confined = self.law != self.process and can_diverge(self.setting)
        return finite or (None if partly_confined else finite)

    def coordinates(self) -> list["Side"]:
        """Its independent parts, one for each distinct marginal."""
        if self.setting.potential.factors is None:
            return [self]
        return [Side(marginal, self.law) for marginal, _ in self.setting.marginals()]


def not_finite(setting: Setting, q: float, names: Iterable[str]) -> dict[str, NoNumber]:
    """Those of the terms and distances that have no number."""
    found: dict[str, NoNumber | None] = {}
    for name in names:
        sides = [Side(setting, law) for law in COMPARED[name] if law]
        found[name] = no_distance(sides[0], sides[1], q) if is_distance(name) else _no_term(sides)
    return {name: verdict for name, verdict in found.items() if verdict}


def f_has_a_mean(side: Side) -> bool | None:
    answers = {part.mean_is_finite for part in side.coordinates()}
    return False if False in answers else None if None in answers else True


def _no_term(sides: list[Side]) -> NoNumber | None:
    setting, finite = sides[0].setting, [f_has_a_mean(side) for side in sides]
    growth = setting.potential.growth
    pace = "outgrows every power" if growth == math.inf else f"grows like |x|^{growth:.4g}"
    cause = f"f {pace} and the noise has tail index α = {setting.alpha:.4g}"
    if setting.alpha == 2:
        cause = f"f {pace}, so that each of FLA's steps overshoots the last"
    elif growth < setting.alpha:
        cause = f"the stationary tail index {setting.alpha + growth - 2:.3g} is below f's growth {growth:.4g}"
    if None in finite:
        name = _NAMES[sides[finite.index(None)].process]
        return NoNumber.undecided(f"whether E f({name}) is finite hinges on details of f far out")
    if finite == [False, False]:
        return NoNumber(math.nan, math.nan, f"both means are infinite, as {cause}")
    if False in finite:
        name = _NAMES[sides[finite.index(False)].process]
        return NoNumber.infinite(f"E f({name}) is infinite, as {cause}", -1 if finite[0] else 1)
    return _out_of_reach(sides, None)


def no_distance(first: Side, second: Side, q: float) -> NoNumber | None:
    if first.setting == second.setting:
        pairs = zip(first.coordinates(), second.coordinates(), strict=True)
        found = [_no_part_distance(*pair, pair[0].tail, pair[1].tail, q) for pair in pairs]
    else:
        found = [_no_part_distance(first, second, whole_tail(first), whole_tail(second), q)]
    # One infinite coordinate settles it, whatever the others do.
    return max(filter(None, found), key=lambda one: one.lower, default=_out_of_reach([first, second], q))


def whole_tail(side: Side) -> Tail:
    return Tail(*map(min, zip(*(part.tail for part in side.coordinates()), strict=True)))


def _no_part_distance(first: Side, second: Side, one: Tail, other: Tail, q: float) -> NoNumber | None:
    if one.most > other.most:
        first, second, one, other = second, first, other, one
    if one.has_moment(q) and other.has_moment(q):
        if any(side.process in ("X3", "pi") and side.tail.least <= 2 * q for side in (first, second)):
            return NoNumber.undecided(f"finite, but π's tail is too heavy to measure W_q at q = {q:.4g}")
        return None
    index = f"{'' if one.least == one.most else 'at most '}{one.most:.3g}"
    heavy = NoNumber.infinite(f"{_NAMES[first.process]} has tail index {index}, too heavy for q = {q:.4g}")
    partly_confined = any(side.law != side.process and can_diverge(side.setting) for side in (first, second))
    if one.has_moment(q) is False and one.most < other.least and (second.confined or not partly_confined):
        return heavy
    if _share_their_jumps(first, second):
        # Both make each large jump, and then differ only by a step of drift.
        far = far_field(first.setting.potential)
        if jump_order(first.setting, first.process, second.process, q) < min(one.least, other.least):
            return None
        if q * max(direction.least - 1 for direction in far.jumps) >= one.most:
            return heavy
    return NoNumber.undecided(f"it is not established that both laws have a moment of order q = {q:.4g}")


def _share_their_jumps(first: Side, second: Side) -> bool:
    processes = {first.process, second.process}
    twins = first.setting == second.setting and len(processes - {"X3", "pi"}) == 2
    return twins and first.setting.alpha < 2 and _steepest(first.setting) <= 1


def _steepest(setting: Setting) -> float:
    parts = Side(setting, "X1").coordinates()
    return max(one.slope for part in parts for one in far_field(part.setting.potential).everywhere)


def jump_order(setting: Setting, first: str, second: str, q: float) -> float:
    """The power of a large jump with which the cost of moving one law onto the other grows."""
    if {first, second}.isdisjoint(("X3", "pi")) and (slope := _steepest(setting)) <= 1:
        return q * max(slope, 0)
    return q


def _out_of_reach(sides: list[Side], q: float | None) -> NoNumber | None:
    """For a finite quantity: why neither route would find it. A term has no `q`."""
    for part in (part for side in sides for part in side.coordinates()):
        setting = part.setting
        if setting.alpha < 2 and part.confined:
            if safe_reach(setting).max() > _FARTHEST_SURVIVOR * setting.noise_scale(setting.eta):
                return NoNumber.undecided("finite, but FLA diverges only from too far out to measure it")
        elif setting.alpha == 2 and part.process.startswith("X2") and _steepest(setting) > 1:
            if part.process == "X2-tamed" or (part.law != part.process and can_diverge(setting)):
                continue
            share = rare_throw(setting, q or min(setting.potential.growth, 4))
            if share > -20:
                size = "above 1e308" if share > 710 else "out of reach"
                return NoNumber.undecided(
                    f"finite but {size}: it is dominated by a rare large step, after which FLA overshoots"
                )
    return None


def beyond_simulation(setting: Setting, q: float) -> NoNumber | None:
    """A steep drift leaves X1 moments of order α and more. They come from jumps in the very last instants."""
    if setting.alpha < 2 and setting.alpha <= q < whole_tail(Side(setting, "X1")).least:
        return NoNumber.undecided(
            "finite, but with q ≥ α it rests on a tail that X1's steps miss; only the grid has it"
        )
    return None
