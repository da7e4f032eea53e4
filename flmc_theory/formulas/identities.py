"""Identities that take a cancellation or an overflow out of an expression as it is read."""

import math
from itertools import islice

import sympy

from flmc_theory.formulas.algebra import as_power, call, number, power, product, total, weighted
from flmc_theory.formulas.functions import Larger, LogAddExp, Magnitude


def logarithm(argument: sympy.Expr) -> sympy.Expr:
    """The logarithm, with mixtures, softplus and log cosh in a form that float64 can take at any x."""
    exponents = []
    for weight, factors in map(weighted, sympy.Add.make_args(total([argument]))):
        if not weight > 0 or None in (logs := [_exact_log(factor) for factor in factors]):
            return call(sympy.log, _without_complements(argument))
        exponents.append(total([number(math.log(weight)), *logs]))
    return in_pairs(LogAddExp, exponents)


def in_pairs(function: type, terms: list[sympy.Expr]) -> sympy.Expr:
    """An associative function of many terms, nested no deeper than it must be."""
    if not (half := len(terms) // 2):
        return terms[0]
    return call(function, in_pairs(function, terms[:half]), in_pairs(function, terms[half:]))


def positive_part(expression: sympy.Expr) -> sympy.Expr:
    """|u| ± u as 2 max(±u, 0), which is exactly 0 on one side and never just below it."""
    terms = sympy.Add.make_args(expression)
    for term in terms:
        weight, factors = weighted(term)
        if len(factors) == 1 and isinstance(factors[0], Magnitude):
            (u,) = factors[0].args
            for side in (1, -1) if len(sympy.Add.make_args(u)) == len(terms) - 1 else ():
                if total([expression, term, u], [1, -1, -side * weight]) == number(0.0):
                    return total([call(Larger, total([u], [side]), number(0.0))], [2 * weight])
    return expression


def _exact_log(factor: sympy.Expr) -> sympy.Expr | None:
    base, p = as_power(factor)
    if isinstance(base, sympy.exp):
        return total(base.args, [p])
    if isinstance(base, sympy.cosh) and _may_be_repeated(base):
        both = call(LogAddExp, base.args[0], total(base.args, [-1]))
        return total([both, number(-math.log(2))], [p] * 2)
    return None


def _may_be_repeated(node: sympy.Expr) -> bool:
    """Otherwise nested identities would double the expression at each level."""
    return next(islice(sympy.preorder_traversal(node), 60, None), None) is None


def _without_complements(node: sympy.Expr) -> sympy.Expr:
    """1 − p, for a p that tends to 1, as the small number that it is."""
    if node.is_Add and len(node.args) == 2 and node.args[0].is_Number:
        weight, factors = weighted(node.args[1])
        if (small := _one_plus(weight / float(node.args[0]), factors)) is not None:
            return product(node.args[0], small)
    if not (node.is_Add or node.is_Mul or node.is_Pow):
        return node
    parts = tuple(map(_without_complements, node.args))
    if parts == node.args:
        return node
    return total(parts) if node.is_Add else product(*parts) if node.is_Mul else call(sympy.Pow, *parts)


def _one_plus(weight: float, factors: tuple[sympy.Expr, ...]) -> sympy.Expr | None:
    one, p = number(1.0), factors[0]
    if len(factors) == 1 and abs(weight) == 1 and isinstance(p, sympy.tanh):
        odds = call(sympy.exp, total(p.args, [-2 * weight]))
        return product(number(2.0), power(total([one, odds]), number(-1.0)))
    if len(factors) == 1 and abs(weight) == 1 and isinstance(p, sympy.erf):
        return call(sympy.erfc, total(p.args, [-weight]))
    for factor in factors:
        if factor.is_Pow and factor.exp == -1 and factor.base.is_Add and _may_be_repeated(factor):
            numerator = total([factor.base, product(*factors, factor.base)], [1, weight])
            is_shorter = len(sympy.Add.make_args(numerator)) < len(factor.base.args)
            return product(numerator, factor) if is_shorter else None
    return None
