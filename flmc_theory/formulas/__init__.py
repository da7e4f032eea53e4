"""Formulas typed by users: read as text, never run as code, and evaluated safely at any x."""

from flmc_theory.formulas.evaluation import Formula, evaluator
from flmc_theory.formulas.reading import parse

__all__ = ["Formula", "evaluator", "parse"]
