"""How often simulation with few paths calls a true claim violated, and how often it catches a false one.

Run it with `python -m experiments.validation.verdicts`.
"""

from collections.abc import Iterable
from typing import Any

import pandas as pd

import flmc_theory as ft

PATHS = 500
MOST_FALSE_ALARMS = 0.05


def literal(bound: str) -> dict[str, Any]:
    return {"bound": bound, "up_to_constant": False}


# The true claims are sharp, or hold with equality, since those are the easiest to call violated by mistake.
# In this setting gibbs is 0.395948 for each coordinate.
SWEEPS = {
    "eta": {"vary": "eta", "values": [0.2, 0.1, 0.05, 0.025], "hold": "time"},
    "dim": {"vary": "dim", "values": [1, 2, 4]},
}
TRUE_CLAIMS: dict[str, dict[str, list[Any]]] = {
    "eta": {
        "discretization": ["eta", "vanishes"],
        "X1-X2": ["eta", "vanishes"],
        "gibbs": ["1", literal("0.39596")],
        **{quantity: ["1"] for quantity in ("drift", "mixing", "total", "X1-X3", "X3-pi", "X2-pi")},
    },
    "dim": {
        "gibbs": ["d", literal("0.39596*d")],
        **{quantity: ["d"] for quantity in ("discretization", "drift", "mixing", "total")},
        **{quantity: ["d^(1/q)"] for quantity in ("X1-X2", "X2-pi")},
    },
}
FALSE_CLAIMS: dict[str, dict[str, list[Any]]] = {
    "eta": {"discretization": ["eta^2"], "X1-X2": ["eta^2"], "X2-pi": ["eta"], "total": ["sqrt(eta)"]},
    "dim": {"gibbs": [literal("0.3*d")], "total": ["1"]},
}


def verdict_shares(seeds: Iterable[int], paths: int) -> pd.DataFrame:
    """For each claim, the share of seeds with each verdict. The theorem's own rows count as true claims."""
    setting = ft.Setting(ft.potentials.holder_well(), alpha=1.8, beta=2.0, eta=0.05, steps=40)
    sweeps, false = [], set()
    for name, sweep in SWEEPS.items():
        claims = dict(TRUE_CLAIMS[name])
        for quantity, bounds in FALSE_CLAIMS[name].items():
            claims[quantity] = claims.get(quantity, []) + bounds
            false |= {(name, quantity, each["bound"] if isinstance(each, dict) else each) for each in bounds}
        sweeps.append(sweep | {"name": name, "claims": claims})
    run: dict[str, Any] = {"q": 1.4, "method": "monte-carlo", "paths": paths, "workers": 1, "progress": False}
    verdicts = pd.concat([ft.check(setting, sweeps, seed=seed, **run).verdicts for seed in seeds])
    verdicts = verdicts[verdicts["bound"] != "none"]
    shares = verdicts.groupby(["sweep", "quantity", "bound"], sort=False)["verdict"].value_counts(
        normalize=True
    )
    table = shares.unstack().reindex(columns=["violated", "sharp", "loose", "constant-grows", "inconclusive"])
    return table.fillna(0.0).assign(true=[claim not in false for claim in table.index])


def main(quick: bool = False) -> None:
    seeds = 3 if quick else 200
    shares = verdict_shares(range(seeds), PATHS)
    print(f"{PATHS} paths, {seeds} seeds\n{shares.to_string(float_format='{:.3f}'.format)}")
    alarms = shares.loc[shares["true"], "violated"]
    print(f"True claims called violated: {alarms.mean():.2%} of all, {alarms.max():.1%} for the worst.")
    # A few seeds cannot bound the rate of one claim, but they can bound the rate over all claims.
    if (alarms.mean() if quick else alarms.max()) > MOST_FALSE_ALARMS:
        raise SystemExit(f"More than {MOST_FALSE_ALARMS:.0%} of verdicts on a true claim were violated.")


if __name__ == "__main__":
    main()
