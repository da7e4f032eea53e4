"""The paper's bound at one setting, as users receive it and as results.csv lists it."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from itertools import takewhile
from typing import Any

from flmc_theory import checks
from flmc_theory.assumptions.facts import Facts
from flmc_theory.estimate import strict_json
from flmc_theory.measuring import decomposition, result
from flmc_theory.measuring.fact_finding import default_q, find_facts
from flmc_theory.processes.every_well import with_every_well
from flmc_theory.setting import Setting
from flmc_theory.theorems import max_entropy, paper


@dataclass(frozen=True, repr=False)
class Bound:
    """The five parts at C = 1. An undefined number is NaN, and `reason` says why."""

    B1: float
    B2: float
    B3: float
    B4: float
    B5: float
    log_B1: float
    log_B2: float
    log_B3: float
    gibbs_bound: float  # the maximum-entropy bound
    lambda_star: float
    lambda_source: str | None  # "measured" or "given"
    gamma: float
    M: float
    m: float
    b: float
    c: float
    eta_max: float
    applicable: bool
    failed_assumption: str | None
    unconfirmed: bool  # the failure rests on a reading of the paper that we could not confirm
    q: float
    reason: str | None

    @classmethod
    def at(cls, row: Mapping[str, Any], why_no_lambda: str | None = None) -> "Bound":
        facts, parts = Facts.of(row), [*paper.THEOREM.parts, max_entropy.BOUND]
        values = {part.name: part.value(facts) for part in parts}
        values |= {f"log_{part.name}": part.given(facts) for part in parts if part.logarithmic}
        reason = why_no_lambda and f"B3 is undefined: {why_no_lambda}"
        if lacking := max_entropy.THEOREM.failed(facts):
            values = dict.fromkeys(values, math.nan)
            constants = "Hölder constant M" if lacking is paper.HOLDER else "m and b"
            reason = f"B1 to B5 are undefined: f has no {constants}"
        failed = paper.THEOREM.failed(facts)
        found = {
            "applicable": not failed,
            "failed_assumption": failed and failed.explain(facts),
            "unconfirmed": bool(failed and failed.unconfirmed),
        }
        known = {**facts._asdict(), **row, **values, **found, "reason": reason}
        return cls(**{field.name: known[field.name] for field in fields(cls)})

    def to_dict(self) -> dict[str, Any]:
        return strict_json(asdict(self))

    def __repr__(self) -> str:
        values = {part.name: getattr(self, part.name) for part in paper.THEOREM.parts}
        parts = [f"{name} = {'undefined' if math.isnan(x) else f'{x:.4g}'}" for name, x in values.items()]
        lines = [f"Bound at C = 1, q = {self.q:g}: {', '.join(parts)}"]
        if not math.isnan(self.gibbs_bound):
            lines.append(f"  maximum-entropy bound on gibbs: {self.gibbs_bound:.4g}")
        if self.lambda_source:
            lines.append(f"  λ* = {self.lambda_star:.4g} ({self.lambda_source})")
        if self.reason:
            lines.append(f"  {self.reason}")
        if self.failed_assumption:
            lines.append(f"  The theorem does not apply: {self.failed_assumption}")
        return "\n".join(lines)


@with_every_well
def bound(setting: Setting, q: float | None = None, lambda_star: float | None = None) -> Bound:
    """B1 to B5 for `setting`. Unless given, λ* is β times the exact sampler's measured spectral gap."""
    q = default_q(setting.potential, setting.alpha) if q is None else checks.order(q)
    facts, why_no_lambda = find_facts(setting, lambda_star)
    return Bound.at(setting.to_dict() | {"q": q} | facts, why_no_lambda)


def with_bound(row: dict[str, Any]) -> dict[str, Any]:
    """A measured row with the bound's columns, which go in front of the facts."""
    columns = {name: value for name, value in vars(Bound.at(row)).items() if name not in ("q", "reason")}
    return dict.fromkeys([*takewhile(lambda name: name not in columns, row), *columns]) | row | columns


class Decomposition(result.Decomposition):
    """What was measured, with the bound."""

    @property
    def bound(self) -> Bound:
        return Bound.at(self.setting.to_dict() | {"q": self.q} | self.facts, self.why_no_lambda)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"bound": self.bound.to_dict()}

    def to_rows(self) -> list[dict[str, Any]]:
        return [with_bound(row) for row in super().to_rows()]

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n{self.bound!r}"


def decompose(
    setting: Setting,
    q: float | None = None,
    method: str = "auto",
    paths: int = 10_000,
    seed: int = 0,
    workers: int | None = None,
    lambda_star: float | None = None,
) -> Decomposition:
    """E f(W[k]) − f* as four signed terms, the distances W_q between the processes, and the theorem's bound.

    "auto" uses the grid wherever it can, and `paths` weighted paths elsewhere.
    """
    return Decomposition(
        **vars(decomposition.decompose(setting, q, method, paths, seed, workers, lambda_star))
    )
