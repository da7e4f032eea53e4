"""The decomposition of one setting's error."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from flmc_theory.estimate import Estimate, strict_json
from flmc_theory.setting import Setting

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Decomposition:
    setting: Setting
    q: float
    method: str  # "grid" or "monte-carlo"
    paths: int | None  # None on the grid
    seed: int
    terms: dict[str, Estimate]  # with minibatches, "minibatch" too
    distances: dict[str, Estimate]
    facts: dict[str, Any]
    why_no_lambda: str | None
    quantiles: dict[float, float]  # of f(W[k]) − f*, by level
    lost_share: float  # of FLA's paths, which have diverged or overflowed
    gradient_noise: Estimate | None
    divergence: dict[
        str, Estimate
    ]  # where FLA can diverge: the share that does, and the quantities of the rest

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.terms | self.distances | self.divergence

    @property
    def identical_coordinates(self) -> bool:
        """Whether every term is linear in d by construction."""
        return self.setting.potential.factors is not None and len(self.setting.marginals()) == 1

    def _run(self) -> dict[str, Any]:
        return self.setting.to_dict() | {"q": self.q, "seed": self.seed, "paths": self.paths}

    def to_dict(self) -> dict[str, Any]:
        return strict_json(
            {
                "terms": {name: term.to_dict() for name, term in self.terms.items()},
                "distances": {name: distance.to_dict() for name, distance in self.distances.items()},
                "divergence": {name: found.to_dict() for name, found in self.divergence.items()},
                "quantiles": {str(level): value for level, value in self.quantiles.items()},
                "lost_share": self.lost_share,
                "gradient_noise": self.gradient_noise and self.gradient_noise.to_dict(),
                "setting": self._run() | {"method": self.method, "f_star": self.setting.potential.f_star},
            }
        )

    def to_rows(self) -> list[dict[str, Any]]:
        """One flat row of plain values per quantity: enough to judge it and to draw it."""
        run = self._run() | {"x0": ",".join(map(repr, self.setting.start.tolist()))}
        if isinstance(self.setting.x0, float):
            run["x0"] = repr(self.setting.x0)
        context = (
            self.facts
            | {f"excess_q{round(100 * level):02d}": value for level, value in self.quantiles.items()}
            | {"lost_share": self.lost_share, "identical_coordinates": self.identical_coordinates}
        )
        estimates = self.estimates
        if self.gradient_noise:
            estimates["gradient-noise"] = self.gradient_noise
        return [run | {"quantity": name} | asdict(found) | context for name, found in estimates.items()]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_rows())

    def notes(self) -> list[str]:
        """Sentences that a reader of the numbers needs."""
        notes = [f"{name}: {found.reason}" for name, found in self.estimates.items() if found.reason]
        notes += [
            f"{name}: independent samples are {found.sample_value:.3g} apart, and two samples of one law "
            f"{found.noise_floor:.3g} (the noise floor)"
            for name, found in self.distances.items()
            if found.sample_value is not None and found.noise_floor is not None
        ]
        if self.lost_share:
            notes.append(f"{100 * self.lost_share:.3g}% of FLA's paths diverged or overflowed")
        if self.divergence:
            notes.append(
                "surviving: among the paths that end where FLA, without more noise, would stay bounded"
            )
        if self.gradient_noise:
            notes.append(f"gradient noise E‖batch gradient − ∇f‖²: {self.gradient_noise}")
        if self.quantiles:
            listed = ", ".join(f"{level:.0%}: {value:.4g}" for level, value in self.quantiles.items())
            notes.append(f"quantiles of f(W[k]) − f*: {listed}")
        return notes

    def __repr__(self) -> str:
        run = ", ".join(f"{name}={value}" for name, value in self._run().items() if value is not None)
        width = max(map(len, self.estimates)) + 1
        rows = [f"  {name:<{width}}{found}" for name, found in self.estimates.items()]
        return "\n".join([f"Decomposition by {self.method} ({run})", *rows, *self.notes()])
