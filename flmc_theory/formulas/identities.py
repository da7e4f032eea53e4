"""Identities that take a cancellation or an overflow out of an expression as it is read."""

import math
from functools import reduce

import sympy

from flmc_theory.formulas.functions import Larger, LogAddExp, Magnitude


def logarithm(argument: sympy.Expr) -> sympy.Expr:
    """The logarithm, with mixtures, softplus and log cosh in a form that float64 can take at any x."""
    weight, rest = argument.as_coeff_Mul()
    if isinstance(rest, sympy.cosh) and weight > 0:
        return LogAddExp(rest.args[0], -rest.args[0]) + (math.log(weight) - math.log(2))
    exponents = []
    for term in sympy.Add.make_args(argument):
        weight, rest = term.as_coeff_Mul()
        parts = [] if rest == 1 else sympy.Mul.make_args(rest)
        if not weight > 0 or not all(isinstance(part, sympy.exp) for part in parts):
            return sympy.log(_without_complements(argument))
        exponents.append(sympy.Add(math.log(weight), *(part.args[0] for part in parts)))
    return reduce(LogAddExp, exponents)


def positive_part(total: sympy.Expr) -> sympy.Expr:
    """|u| ± u as 2 max(±u, 0), which is exactly 0 on one side and never just below it."""
    terms = sympy.Add.make_args(total)
    for term in terms:
        weight, rest = term.as_coeff_Mul()
        if isinstance(rest, Magnitude) and len(sympy.Add.make_args(rest.args[0])) == len(terms) - 1:
            for u in (rest.args[0], -rest.args[0]):
                if (total - term - weight * u).is_Number and not total - term - weight * u:
                    return 2 * weight * Larger(u, 0)
    return total


def _without_complements(node: sympy.Expr) -> sympy.Expr:
    """1 − p, for a p that tends to 1, as the small number that it is."""
    if node.is_Add and len(node.args) == 2 and node.args[0].is_Number:
        constant = node.args[0]
        weight, p = node.args[1].as_coeff_Mul()
        side = float(weight / constant)
        if isinstance(p, sympy.tanh) and abs(side) == 1:
            return 2 * constant / (1 + sympy.exp(-2 * side * p.args[0]))
        if isinstance(p, sympy.erf) and abs(side) == 1:
            return constant * sympy.erfc(-side * p.args[0], evaluate=False)
        for factor in sympy.Mul.make_args(p):
            if factor.is_Pow and factor.exp == -1 and factor.base.is_Add:
                numerator = factor.base + side * (p * factor.base)
                if len(sympy.Add.make_args(numerator)) < len(factor.base.args):
                    return constant * numerator * factor
    if node.is_Add or node.is_Mul or node.is_Pow:
        parts = tuple(map(_without_complements, node.args))
        return node if parts == node.args else node.func(*parts)
    return node
