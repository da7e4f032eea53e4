"""The points at which a formula's inner parts vanish or turn: its narrow wells, kinks and poles lie there."""

from functools import cache
from itertools import islice, product

import numpy as np
import sympy

from flmc_theory import formulas
from flmc_theory.arrays import Array, Function

_MOST_SOLVED_PARTS = 200
_MOST_SOLVED_COORDINATES = 24  # Newton's stencil grows with their square


@np.errstate(all="ignore")
def landmarks(expression: sympy.Expr, symbols: list[sympy.Symbol]) -> Array:
    """Points (m, d). A coordinate that a part does not depend on is 0 in its landmarks."""
    axes, none = {symbol: axis for axis, symbol in enumerate(symbols)}, np.empty((0, len(symbols)))
    solved = 0

    @cache
    def planes(node: sympy.Expr) -> Array:
        """A row (a, b) for each innermost part a·x + b."""
        row = np.zeros(len(symbols) + 1)
        for term in sympy.Add.make_args(node):
            weight, rest = term.as_coeff_Mul()
            if rest.free_symbols and rest not in axes:
                return np.vstack([planes(inner) for inner in _variable(node.args)])
            row[axes.get(rest, -1)] += float(weight)
        return row[None] / np.abs(row[:-1]).max()

    @cache
    def marks(node: sympy.Expr, inner: bool) -> Array:
        """`inner` says that the node is bent by a function, a power or another factor."""
        nonlocal solved
        rows, parts = planes(node), _variable(node.args)
        found = [np.linalg.lstsq(rows[:, :-1], -rows[:, -1])[0][None]]
        if all(term.as_coeff_Mul()[1].is_Atom for term in sympy.Add.make_args(node)):
            return _distinct(found[0])
        is_product = node.is_Mul and len(parts) > 1
        bent = inner if node.is_Mul and not is_product else not node.is_Add
        of_parts = [marks(part, bent) for part in parts]
        found += of_parts
        if is_product:  # factors in different coordinates meet at the sum of their landmarks
            found += [np.sum(points, axis=0)[None] for points in islice(product(*of_parts), 32)]
        own = sorted(node.free_symbols, key=axes.__getitem__)
        affordable = len(own) <= _MOST_SOLVED_COORDINATES and solved < _MOST_SOLVED_PARTS
        if inner and (is_product or node.is_Add) and affordable:
            solved += 1
            columns, evaluate = [axes[s] for s in own], formulas.evaluator(node, [s.name for s in own])
            ends = _zeros_and_turns(lambda x: evaluate(*x.T), _distinct(np.vstack(found))[:6, columns])
            found.insert(0, ends @ np.eye(len(symbols))[columns])
        return _distinct(np.vstack(found))

    return marks(expression, False) if expression.free_symbols else none


def _variable(nodes: tuple[sympy.Expr, ...]) -> list[sympy.Expr]:
    return [node for node in nodes if node.free_symbols]


def _distinct(points: Array) -> Array:
    points = points[(np.abs(points) < 1e12).all(axis=1)]
    return points[np.sort(np.unique(np.arcsinh(points).round(7) + 0.0, axis=0, return_index=True)[1])]


def _zeros_and_turns(part: Function, starts: Array) -> Array:
    """Where Newton's method settles, for ∇part = 0 and for part = 0. It takes the shortest steps."""
    dim = starts.shape[1]
    sizes = [0.3, 3, 30, 300] if dim == 1 else [3.0]
    generic = np.outer(sizes, np.sqrt(np.arange(2, dim + 2)))
    starts = np.vstack([starts, generic, -generic])

    def slopes(function: Function, x: Array, share: float) -> Array:
        steps = share * (1 + np.abs(x))
        around = x[:, None, None] + steps[:, None, None] * np.array([np.eye(dim), -np.eye(dim)])
        values = function(around.reshape(-1, dim)).reshape(len(x), 2, dim, -1)
        return (values[:, 0] - values[:, 1]) / (2 * steps[..., None])

    def settled(function: Function, share: float) -> Array:
        x, ends = starts, [starts[:0]]
        for _ in range(25):
            values, jacobian = function(x).reshape(len(x), 1, -1), slopes(function, x, share)
            known = np.isfinite(values).all(axis=(1, 2)) & np.isfinite(jacobian).all(axis=(1, 2))
            step = (values[known] @ np.linalg.pinv(jacobian[known], rcond=1e-10))[:, 0]
            x = x[known] - step
            done = (np.abs(step) <= 1e-7 * (1 + np.abs(x))).all(axis=1)
            ends.append(x[done & step.any(axis=1)] if len(ends) == 1 else x[done])
            if not len(x := x[~done & (np.abs(x) < 1e12).all(axis=1)]):
                break
        return np.vstack(ends)

    return np.vstack([settled(lambda x: slopes(part, x, 1e-4)[..., 0], 1e-2), settled(part, 1e-6)])
