"""Plain words for what the tables name."""

import re
from collections.abc import Iterable

MEANINGS = {
    "discretization": "error from the step size",
    "minibatch": "error from minibatches",
    "drift": "error from FLA's simpler drift",
    "mixing": "error from stopping early",
    "gibbs": "error of π itself",
    "total": "E f(W[k]) − f*",
    "X1-X2": "FLA to its continuous limit",
    "X1-X3": "that limit to the exact sampler",
    "X3-pi": "the exact sampler to π",
    "X2-pi": "FLA to π",
    "gradient-noise": "E‖batch gradient − ∇f‖²",
}
VERDICT_MEANINGS = {
    "violated": "measured ÷ bound grows without limit, or passes 1 where there is no constant",
    "constant-grows": "holds only with a constant that grows along the sweep, which is allowed there",
    "sharp": "holds, and measured ÷ bound levels off",
    "loose": "holds, and measured ÷ bound falls toward 0",
    "inconclusive": "the intervals or the range cannot tell",
    "not-applicable": "an assumption fails, or no bound is stated",
}


def listed(items: Iterable[str], most: int = 6) -> str:
    """Distinct items as "a, b and c"; past `most` of them, the rest are counted."""
    names = list(dict.fromkeys(items))
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else "".join(names)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def sweep_title(name: str, vary: str, limit: str) -> str:
    """A sweep's limit, after its name where the user chose one or it tells two like sweeps apart."""
    automatic = re.fullmatch(rf"{vary}( at fixed (steps|time)| with \w+ = .*(?<! \(\d\)))?", name)
    return limit if automatic else f"{name}: {limit}"
