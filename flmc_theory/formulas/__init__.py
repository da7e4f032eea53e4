"""Formulas typed by users: read as text, never run as code, and evaluated safely at any x."""

from flmc_theory.formulas.algebra import outline, substituted, total
from flmc_theory.formulas.evaluation import Formula, evaluator
from flmc_theory.formulas.functions import Larger, LogAddExp, Magnitude
from flmc_theory.formulas.reading import parse

__all__ = [
    "Formula",
    "Larger",
    "LogAddExp",
    "Magnitude",
    "evaluator",
    "outline",
    "parse",
    "substituted",
    "total",
]
