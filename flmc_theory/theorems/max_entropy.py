"""Our bound on the Gibbs term, from the maximum-entropy law for the (1+γ)-th moment."""

from math import log, log1p

from flmc_theory.assumptions.facts import Facts
from flmc_theory.theorems.paper import DISSIPATIVE, HOLDER
from flmc_theory.theorems.theorem import Inequality, Part, Theorem


def _bound(p: Facts) -> float:
    return p.dim / ((1 + p.gamma) * p.beta) * (1 + log(p.M / p.m) + log1p(p.beta * p.b / (p.c * p.dim)))


BOUND = Part("gibbs_bound", "d/((1+γ)β) · log[(eM/m)(βb/(cd) + 1)]", _bound)
THEOREM = Theorem(
    name="max-entropy",
    title="the maximum-entropy bound",
    abbreviation="max. entropy",
    source="our own",
    hypotheses=(HOLDER, DISSIPATIVE),
    inequalities=(
        Inequality(
            ("gibbs",),
            fixed=(BOUND,),
            name="maximum-entropy bound",
            label="maximum entropy",
            if_violated="That bound follows from the two assumptions, so check M, m, b and f*.",
        ),
    ),
)
