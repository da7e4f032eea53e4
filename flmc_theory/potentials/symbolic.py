"""Potentials from formulas: the gradient, the split into coordinates and the growth come from the text."""

import re
from collections.abc import Mapping

import numpy as np
import sympy

from flmc_theory import checks, formulas
from flmc_theory.arrays import Array, Function
from flmc_theory.checks import InputError
from flmc_theory.potentials.potential import Potential
from flmc_theory.potentials.rays import growth_exponent, show_point
from flmc_theory.potentials.vetting import sample_points

MOST_COORDINATES = 1000
_X = sympy.Symbol("x")
_BLOCK = 2**14  # points evaluated together, so that the intermediate arrays stay in the cache


def formula_potential(
    text: str, dim: int | None, params: Mapping[str, float], f_star: float | None, growth: float | None
) -> Potential:
    dim = None if dim is None else checks.whole("dim", dim)
    values = {name: checks.finite(name, value) for name, value in params.items()}
    typed = re.sub(r"\b[xX]_?(\d*)\b", r"x\1", text) if isinstance(text, str) else text
    highest = max(map(int, re.findall(r"\bx(\d{1,9})\b", str(typed))), default=0)
    if highest > MOST_COORDINATES:
        raise InputError(f"a formula may name coordinates up to x{MOST_COORDINATES}; got x{highest}")
    names = [f"x{axis + 1}" for axis in range(max(highest, min(dim or 2, 2)))]
    for key in values:
        if key in ("x", *names) or key not in re.findall(r"\w+", str(typed)):
            raise InputError(f"parameter {key!r} must be a name in the formula other than a coordinate")
    expression = formulas.parse(typed, ["x", *names], values)
    name = " ".join(text.split()) + "".join(f", {key} = {value:g}" for key, value in values.items())

    if expression.free_symbols <= {_X}:
        share = None if f_star is None else checks.finite("f_star", f_star) / (dim or 1)
        return _line(expression, name).declare("given", f_star=share, growth=growth).with_dim(dim or 1)
    if _X in expression.free_symbols:
        raise InputError(
            "a formula uses either x alone, summed over the coordinates, or x1, x2, ...; not both"
        )
    if dim is not None and dim < highest:
        raise InputError(f"dim must be {highest} for a formula that names x{highest}; got {dim}")
    symbols = [sympy.Symbol(f"x{axis + 1}") for axis in range(min(dim or highest, highest + 1))]
    for symbol in symbols:
        if symbol not in expression.free_symbols:
            raise InputError(
                f"f has no minimum that confines: in d = {dim or highest} it does not depend on {symbol}"
            )
    potential = _coupled(expression, symbols, name)
    terms = _one_variable_terms(expression, symbols)
    if terms and len(symbols) > 1:
        lines = {term: _line(term, f"the term in x{terms.index(term) + 1} of {name}") for term in set(terms)}
        potential.factors = tuple(lines[term] for term in terms)
    else:
        _declare_growth(potential, expression)
    return potential.declare("given", f_star=f_star, growth=growth)


def _one_variable_terms(expression: sympy.Expr, symbols: list[sympy.Symbol]) -> list[sympy.Expr] | None:
    """Each coordinate's share of the sum, written in x; None if a term couples two coordinates."""
    shares: dict[sympy.Symbol, list[sympy.Expr]] = {symbol: [] for symbol in symbols}
    constant, rest = expression.as_coeff_Add()
    for term in sympy.Add.make_args(rest):
        if len(term.free_symbols) != 1:
            return None
        (symbol,) = term.free_symbols
        shares[symbol].append(term.xreplace({symbol: _X}))
    return [sympy.Add(constant / len(symbols), *share) for share in shares.values()]


def _line(expression: sympy.Expr, name: str) -> Potential:
    f, grad = _functions(expression, [_X])
    line = Potential.entrywise(lambda x: f(x)[:, None], grad, name, source=sympy.srepr(expression))
    _declare_growth(line, expression)
    return line


def _coupled(expression: sympy.Expr, symbols: list[sympy.Symbol], name: str) -> Potential:
    f, grad = _functions(expression, symbols)
    return Potential.trusted(f, grad, len(symbols), name, source=sympy.srepr(expression))


def _functions(expression: sympy.Expr, symbols: list[sympy.Symbol]) -> tuple[Function, Function]:
    values, slopes = _columns([expression], symbols), _columns(_gradient(expression, symbols), symbols)

    def f(x: Array) -> Array:
        return values(x)[:, 0]

    def grad(x: Array) -> Array:
        slope = slopes(x)
        if not np.isfinite(slope).all():
            _mend_cusps(slopes, x, slope)
        return slope

    x = sample_points(len(symbols))
    undefined = np.isnan(f(x))
    if undefined.any():
        raise InputError(
            f"the formula is not a number at x = {show_point(x[undefined][0])}; "
            "a root, logarithm or fractional power of what may be negative needs abs, as in abs(x)^1.2"
        )
    return f, grad


def _gradient(expression: sympy.Expr, symbols: list[sympy.Symbol]) -> list[sympy.Expr]:
    """By the chain rule from the outside in, so the work does not multiply with the number of coordinates."""
    shares: dict[sympy.Expr, list[sympy.Expr]] = {symbol: [] for symbol in symbols}

    def spread(node: sympy.Expr, outer: sympy.Expr) -> None:
        if node.is_Symbol:
            shares[node].append(outer)
        for place, inner in enumerate(node.args):
            if inner.free_symbols:
                spread(inner, outer * _partial_derivative(node, place))

    spread(expression, sympy.S.One)
    return [sympy.Add(*share) for share in shares.values()]


def _partial_derivative(node: sympy.Expr, place: int) -> sympy.Expr:
    if node.is_Add:
        return sympy.S.One
    if node.is_Mul:
        return sympy.Mul(*node.args[:place], *node.args[place + 1 :])
    if node.is_Pow:
        return node.exp * node.base ** (node.exp - 1) if place == 0 else node * sympy.log(node.base)
    return node.fdiff(place + 1)


def _columns(expressions: list[sympy.Expr], symbols: list[sympy.Symbol]) -> Function:
    evaluate = formulas.joint_evaluator(expressions, [symbol.name for symbol in symbols])
    count = len(expressions)

    def columns(x: Array) -> Array:
        result = np.empty((len(x), count))
        for start in range(0, len(x), _BLOCK):
            rows = slice(start, start + _BLOCK)
            for column, values in enumerate(evaluate(list(np.ascontiguousarray(x[rows].T, dtype=float)))):
                result[rows, column] = values
        return result

    return columns


def _mend_cusps(slopes: Function, x: Array, slope: Array) -> None:
    """At a cusp the symbolic gradient is 0 × ∞. Put the mean of the two sides in its place."""
    rows = ~np.isfinite(slope).all(axis=1)
    with np.errstate(all="ignore"):
        aside = np.maximum(1e-14 * np.abs(x[rows]), 1e-40) * np.sqrt(2 + np.arange(x.shape[1]))
        aside = (x[rows] + aside) - x[rows]
        mean = (slopes(x[rows] + aside) + slopes(x[rows] - aside)) / 2
    slope[rows] = np.where(np.isfinite(slope[rows]) | ~np.isfinite(mean), slope[rows], mean)


def _declare_growth(potential: Potential, expression: sympy.Expr) -> None:
    """Take the formula's own exponent where the numbers bear it out; terms may cancel, so they decide."""
    measured, written = growth_exponent(potential.f, potential.dim), round(_degree(expression), 12)
    potential.declare("searched", growth=written if abs(written - measured) < 0.02 else measured)


def _degree(node: sympy.Expr) -> float:
    """The power of ‖x‖ that the text suggests, with functions other than abs and max counted as bounded."""
    if node.is_Symbol:
        return 1.0
    if node.is_Mul:
        return sum(map(_degree, node.args))
    if node.is_Pow and node.exp.is_Number:
        return _degree(node.base) * float(node.exp)
    if node.is_Add or node.func in (formulas.Magnitude, formulas.Larger, formulas.LogAddExp):
        return max(map(_degree, node.args))
    return 0.0
