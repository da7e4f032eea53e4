"""The laws, the quantities that compare them, and the figures that show those.

A results table may hold other quantities too. They are judged like these, and drawn in the figure "other".
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

# The algorithm as run, the same on the full gradient, its continuous limit, the exact sampler and the target.
CHAIN, FULL_CHAIN, LIMIT, EXACT, TARGET = "X2", "X2-full", "X1", "X3", "pi"
Pair = tuple[str, str | None]  # a term is E f(first) − E f(second), with f* in place of None


class Look(NamedTuple):
    color: str  # a key of plots.style.INKS
    marker: str
    label: str = ""  # in TeX, where the name will not do
    linestyle: str = "-"


LAWS = {
    LIMIT: Look("blue", "o", "$X_1$", "--"),
    CHAIN: Look("vermilion", "s", "$X_2$ (FLA)"),
    EXACT: Look("green", "^", "$X_3$", "-."),
    TARGET: Look("black", "D", r"$\pi$", ":"),
}


@dataclass(frozen=True)
class Quantity:
    name: str
    between: Pair | None = None
    meaning: str = ""
    look: Look | None = None  # without one, each figure chooses
    figure: str = "other"
    signed: bool = True  # whether it may pass through 0, so that a steepening fall proves nothing
    measured_if: str = ""  # what a study needs for it, where not every study has it


def _term(name: str, between: Pair | None, meaning: str, look: Look, **rest: Any) -> Quantity:
    return Quantity(name, between, meaning, look, "terms", **rest)


def _distance(first: str, second: str, meaning: str, look: Look) -> Quantity:
    return Quantity(f"{first}-{second}", (first, second), meaning, look, "distances", signed=False)


_BATCHED = {"signed": False, "measured_if": "with a batch_size below the number of rows of data"}
_DECLARED = (
    _term("discretization", (FULL_CHAIN, LIMIT), "error from the step size", Look("blue", "o")),
    _term("minibatch", (CHAIN, FULL_CHAIN), "error from minibatches", Look("purple", "P"), **_BATCHED),
    _term("drift", (LIMIT, EXACT), "error from FLA's simpler drift", Look("vermilion", "s")),
    _term("mixing", (EXACT, TARGET), "error from stopping early", Look("green", "^")),
    _term("gibbs", (TARGET, None), "error of π itself", Look("orange", "p"), signed=False),
    _term("total", (CHAIN, None), "E f(W[k]) − f*", Look("black", "D"), signed=False),
    # A distance looks like the term that compares the same two laws.
    _distance(LIMIT, CHAIN, "FLA to its continuous limit", Look("blue", "o", "$W_q(X_1, X_2)$")),
    _distance(LIMIT, EXACT, "that limit to the exact sampler", Look("vermilion", "s", "$W_q(X_1, X_3)$")),
    _distance(EXACT, TARGET, "the exact sampler to π", Look("green", "^", r"$W_q(X_3, \pi)$")),
    _distance(CHAIN, TARGET, "FLA to π", Look("black", "D", r"$W_q(X_2, \pi)$")),
    _term("gradient-noise", None, "E‖batch gradient − ∇f‖²", Look("sky", "X", "gradient noise"), **_BATCHED),
)
QUANTITIES = {each.name: each for each in _DECLARED}

# Where FLA can diverge: the share of paths that do, and the quantities among the rest.
DIVERGED, SURVIVING, _STEEP = "diverged", "-surviving", "where f grows so fast that FLA can diverge"
QUANTITIES[DIVERGED] = Quantity(DIVERGED, None, "share of FLA's paths", None, "surviving", False, _STEEP)
for _whole in _DECLARED:
    if _whole.between and _whole.between[0] not in (EXACT, TARGET):  # these two lose no paths
        _first, _second = _whole.between
        _pair = _first + SURVIVING, _second and _second + SURVIVING * (_second not in (EXACT, TARGET))
        _name, _meaning = _whole.name + SURVIVING, "among the paths that do not diverge"
        QUANTITIES[_name] = Quantity(_name, _pair, _meaning, None, "surviving", _whole.signed, _STEEP)

BIASES = ("drift", "X2-pi")  # if the first outlasts the step size, the algorithm is biased by these


def quantity(name: str) -> Quantity:
    return QUANTITIES.get(name) or Quantity(name)


def in_order(names: Iterable[str]) -> list[str]:
    """The distinct names: the declared ones first, and then the others as they came."""
    given = dict.fromkeys(names)
    return [name for name in QUANTITIES | given if name in given]


@dataclass(frozen=True)
class Chart:
    """One of a study's figures. It shows the quantities that name it, or else `only` one."""

    axis_label: str
    subject: str
    only: str = ""
    moved_by: tuple[str, ...] = ()  # if given, only the sweeps that move one of these are drawn


FIGURES = {
    "terms": Chart("absolute value", "The terms of E f(W[k]) − f* in absolute value"),
    "distances": Chart("distance", "The Wasserstein distances between the processes"),
    "gibbs": Chart("Gibbs term", "The Gibbs term E f(Ŵ) − f*", "gibbs", ("beta", "dim", "alpha")),
    "surviving": Chart(
        "absolute value", "The share of FLA's paths that diverge, and the quantities of the rest"
    ),
    "other": Chart("absolute value", "The study's other quantities in absolute value"),
}


def shown_in(figure: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if quantity(name).figure == figure or name == FIGURES[figure].only]
