"""Double-exponential rules, which converge whatever the integrand does at the ends of a piece.

The arrays hold floats or Arb's numbers alike. Nodes run along the last axis.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from batchrisk.numerics.formulas.compiled import Floats, Mask

Array = Any

# An integrand that falls exponentially is followed to about 2000, and any other much further.
_NEAR_REACH, _FAR_DECADES_PER_DIGIT = 2.3, 5
# Beside an integrable singularity the terms fall well below this share, and beside a pole not.
_LAST_TERM = 1e-5
_MOST_ROOTS, _ROOT_DIGITS = 30, 120
_KINKS = (sp.Abs, sp.sign, sp.Heaviside, sp.log)


@dataclass(frozen=True)
class Piece:
    """Nodes and their weights. A node that rounding cannot tell from an end is not `usable`.

    `to_high` is each node's distance from the integral's upper limit, if that is asked for. It
    keeps the digits that subtracting the node would lose.
    """

    nodes: Array
    weights: Array
    usable: Mask
    to_high: Array = None


def finite_piece(
    low: Array, high: Array, step: Any, digits: int, pi: Any, beyond: Array = None
) -> Piece:
    """The tanh-sinh rule, on a part of an integral. `beyond` is the rest of it, up to its limit."""
    reach = np.arcsinh(2 * digits * np.log(10) / np.pi)
    u = _steps(-reach, reach, step)
    decay = np.exp(-pi * np.sinh(abs(u)))
    distance = (high - low) * (decay / (1 + decay))
    end = np.where(u < 0, low, high)
    weights = (high - low) * (step * pi * np.cosh(u) * decay / (1 + decay) ** 2)
    nodes = end + distance * np.where(u < 0, 1, -1)
    usable = _distinct(distance, end, digits)
    if beyond is None:
        return Piece(nodes, weights, usable)
    at_limit = (u > 0) & np.asarray((beyond < distance) & (distance > 0), dtype=bool)
    to_high = beyond + np.where(u > 0, distance, (high - low) - distance)
    return Piece(nodes, weights, usable | at_limit, to_high)


def infinite_piece(end: Array, side: int, step: Any, digits: int, pi: Any, quick: bool) -> Piece:
    """The exp-sinh rule, from `end` towards `side` times infinity."""
    near, far = (
        np.arcsinh(decades * np.log(10) / (np.pi / 2))
        for decades in (digits + 15, digits * _FAR_DECADES_PER_DIGIT)
    )
    u = _steps(-near, _NEAR_REACH if quick else far, step)
    distance = np.exp(pi / 2 * np.sinh(u))
    weights = step * pi / 2 * np.cosh(u) * distance
    return Piece(end + side * distance, weights + 0 * end, _distinct(distance, end, digits))


def failure(terms: Floats, usable: Mask, size: Floats) -> Floats:
    """For one piece: nan if it is undefined, inf if its terms fail to die out at an end, else 0.

    `size` is that of the whole integral's terms. Those beyond the last finite one overflowed.
    """
    finite = usable & np.isfinite(terms)
    first, last = finite.argmax(axis=-1), -1 - finite[..., ::-1].argmax(axis=-1)
    ends = np.take_along_axis(np.where(finite, terms, 0), np.stack([first, last], -1), axis=-1)
    inside = (
        np.maximum.accumulate(finite, -1) & np.maximum.accumulate(finite[..., ::-1], -1)[..., ::-1]
    )
    counted = usable & (inside | ~finite.any(axis=-1, keepdims=True))
    endless = (np.abs(ends).max(axis=-1) > _LAST_TERM * size) | (counted & np.isinf(terms)).any(-1)
    return np.where(endless, np.inf, np.where((counted & np.isnan(terms)).any(-1), np.nan, 0))


@lru_cache(maxsize=1024)
def breaks(integrand: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, ...]:
    """Where the integrand may jump, bend, blow up or peak. Some may turn out not to be real."""
    sources = [part.args[0] for part in integrand.atoms(*_KINKS)]
    sources += [part.lhs - part.rhs for part in integrand.atoms(sp.Rel)]
    sources += [a - b for it in integrand.atoms(sp.Max, sp.Min) for a in it.args for b in it.args]
    sources += [
        power.base for power in integrand.atoms(sp.Pow) if power.exp.is_negative is not False
    ]
    sources += [power.base for power in integrand.atoms(sp.Pow) if power.exp.is_integer is not True]
    sources += [part.args[0] for part in integrand.atoms(sp.exp)]
    found = {root for source in sources for root in _roots(source, variable)}
    return tuple(sorted(found, key=sp.default_sort_key))


@lru_cache(maxsize=1024)
def _roots(expr: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, ...]:
    """The zeros that SymPy can list. One that it misses shows as a sum that does not settle."""
    if variable not in expr.free_symbols or expr.has(sp.Integral) or isinstance(expr, sp.exp):
        return ()
    if expr.is_Mul or expr.is_Pow or isinstance(expr, sp.Abs | sp.tanh | sp.erf):
        parts = expr.args if expr.is_Mul else expr.args[:1]
        return tuple(root for part in parts for root in _roots(part, variable))
    for kink in expr.atoms(sp.Abs):
        cases = (expr.xreplace({kink: sign * kink.args[0]}) for sign in (1, -1))
        return tuple(root for case in cases for root in _roots(case, variable))
    for choice in expr.atoms(sp.Max, sp.Min, sp.Piecewise, sp.sign, sp.Heaviside):
        return tuple(
            root
            for branch in _branches(choice)
            for root in _roots(expr.xreplace({choice: branch}), variable)
        )
    real = sp.Dummy(real=True)
    expr = expr.xreplace({variable: real})
    simple = sp.degree(expr, real) <= 2 if expr.is_polynomial(real) else expr.count(real) == 1
    if expr.free_symbols == {real} and (expr.has(sp.sin, sp.cos) or not simple):
        return _roots_by_search(expr, real)
    if not simple:
        return ()
    try:
        return tuple(
            sp.solve(expr, real, check=False, simplify=False, cubics=False, quartics=False)
        )
    except NotImplementedError:
        return ()


def _roots_by_search(expr: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, ...]:
    """The changes of sign where a normal variable or an eigenvalue is likely to be."""
    grid = np.linspace(-12, 12, 1201) + 1e-3 / np.pi
    with np.errstate(all="ignore"):
        signs = np.sign(sp.lambdify(variable, expr, "scipy")(grid))
    changes = np.flatnonzero(signs[:-1] * signs[1:] < 0)
    if len(changes) > _MOST_ROOTS:
        return ()
    how = {"solver": "anderson", "prec": _ROOT_DIGITS, "verify": False}
    return tuple(sp.nsolve(expr, variable, tuple(grid[at : at + 2]), **how) for at in changes)


def _branches(choice: sp.Expr) -> list[sp.Expr]:
    if isinstance(choice, sp.Piecewise):
        return [pair.expr for pair in choice.args]
    if isinstance(choice, sp.Max | sp.Min):
        return list(choice.args)
    return [sp.S.One, sp.S.NegativeOne if isinstance(choice, sp.sign) else sp.S.Zero]


def _steps(start: float, stop: float, step: Any) -> Array:
    whole = np.arange(np.floor(start / float(step)), np.ceil(stop / float(step)) + 1).astype(int)
    return step * (whole if isinstance(step, float) else whole.astype(object))


def _distinct(distance: Array, end: Array, digits: int) -> Mask:
    return np.asarray(distance * 10 ** (digits - 1) > 2 * abs(end), dtype=bool)
