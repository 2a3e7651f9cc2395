"""An expression in floating point, with a running bound on its rounding error.

A difference of two formulas cancels where nobody has rewritten it not to. The bound tells the
points at which that has happened.
"""

from collections.abc import Mapping
from functools import cache, reduce

import numpy as np
import sympy as sp

from batchrisk.numerics.formulas.arrays import float_values
from batchrisk.numerics.formulas.compiled import Floats, Mask
from batchrisk.theory.batch.symbols import xi
from batchrisk.theory.core.quantity import Quantity, unfold

# Values, and how far each may be from the truth.
Bounded = tuple[Floats, Floats]

_EPS = float(np.finfo(np.float64).eps)
_SMALLEST = float(np.finfo(np.float64).smallest_subnormal)
_NOISE_SHARES = {1 - xi: 1, xi - 1: -1}


class Evaluation:
    """Of any expressions at these points. Use it under `np.errstate(all="ignore")`."""

    def __init__(self, points: Mapping[str, Floats]) -> None:
        self._points = points
        self.of = cache(self._computed)

    def _computed(self, expr: sp.Basic) -> Bounded:
        if isinstance(expr, Quantity):
            return self.of(expr.stable)
        if expr.is_Symbol:
            value = self._points[expr.name]
            return value, _rounding(value) if expr == xi else np.zeros(1)
        if expr.is_Atom or isinstance(expr, sp.CRootOf):
            value = np.array([float(expr)])
            is_exact = expr.is_infinite or (expr.is_Integer and abs(expr) < 2**53)
            return value, np.zeros(1) if is_exact else _rounding(value) + _SMALLEST
        if expr.is_Add:
            if (
                len(expr.args) == 2
                and expr.free_symbols == {xi}
                and (sign := _NOISE_SHARES.get(sp.Add(*expr.args)))
            ):
                share = self._points["one_minus_xi"]
                return sign * share, _rounding(share)
            return reduce(_sum, map(self.of, expr.args))
        if expr.is_Mul:
            return reduce(_product, map(self.of, expr.args))
        if isinstance(expr, sp.Piecewise):
            return self._branches(expr)
        if isinstance(expr, sp.Integral | sp.Sum):
            return self._integral(expr)
        return self._function(expr)

    def sign(self, condition: sp.Rel) -> Floats:
        """That of the left side minus the right: 0 if they are equal within rounding."""
        (left, left_error), (right, right_error) = map(self.of, condition.args)
        if isinstance(condition.rhs, sp.floor):
            right, right_error = np.rint(left), np.zeros(1)
        if condition.args == (xi, 1):
            return -np.sign(self._points["one_minus_xi"])
        is_close = np.abs(left - right) <= 4 * (left_error + right_error)
        return np.where(is_close & np.isfinite(left - right), 0, np.sign(left - right))

    def holds(self, condition: sp.Basic) -> Mask:
        if isinstance(condition, sp.And | sp.Or):
            joined = np.logical_and if isinstance(condition, sp.And) else np.logical_or
            return reduce(joined, map(self.holds, condition.args))
        if not condition.is_Relational:
            return np.array([bool(condition)])
        allowed = [sign for sign in (-1, 0, 1) if condition.func(sign, 0)]
        return np.isin(self.sign(condition), allowed)

    def _branches(self, expr: sp.Piecewise) -> Bounded:
        tests = [self.holds(pair.cond) for pair in expr.args]
        values, errors = zip(*(self.of(pair.expr) for pair in expr.args), strict=True)
        error = np.select(tests, errors, np.inf)
        for test in expr.atoms(sp.core.relational.Relational):
            error = np.where(self.sign(test) == 0, np.inf, error)
        return np.select(tests, values, np.nan), error

    def _integral(self, expr: sp.Integral | sp.Sum) -> Bounded:
        plain = unfold(expr, stable=True)
        arrays = {symbol: self._points[symbol.name] for symbol in plain.free_symbols}
        value = _values_or_nan(plain, arrays)
        return value, 4 * _rounding(value)

    def _function(self, expr: sp.Basic) -> Bounded:
        """The error is what moving each argument by its own error does."""
        fixed = [a if a.is_Integer or a == sp.S.Half else sp.Dummy(real=True) for a in expr.args]
        moving = {
            dummy: self.of(argument)
            for dummy, argument in zip(fixed, expr.args, strict=True)
            if dummy.is_Symbol
        }
        function = expr.func(*fixed)
        arrays = {dummy: value for dummy, (value, _) in moving.items()}
        value = _values_or_nan(function, arrays)
        error = 2 * _rounding(value)
        for dummy, (argument, doubt) in moving.items():
            # A result of 0 may be an underflow.
            error = error + np.where((value == 0) & (argument != 0), _SMALLEST, 0)
            if np.any(doubt):
                ends = (arrays | {dummy: argument + side * doubt} for side in (-1, 1))
                error = error + np.maximum(
                    *(abs(_values_or_nan(function, at) - value) for at in ends)
                )
            if expr.is_Pow and expr.exp.is_negative:
                error = np.where(doubt < abs(argument), error, np.inf)
        return value, error


def _values_or_nan(expr: sp.Basic, arrays: Mapping[sp.Symbol, Floats]) -> Floats:
    try:
        return float_values(expr, arrays)
    except ValueError:
        if isinstance(expr, sp.Integral):
            raise
        return np.array([np.nan])  # Only mpmath has this function.


def _rounding(value: Floats) -> Floats:
    return _EPS * np.abs(value)


def _sum(first: Bounded, second: Bounded) -> Bounded:
    value = first[0] + second[0]
    return value, first[1] + second[1] + _rounding(value) / 2


def _product(first: Bounded, second: Bounded) -> Bounded:
    (x, x_error), (y, y_error) = first, second
    value, underflow = x * y, np.where((x != 0) & (y != 0), _SMALLEST, 0)
    error = np.abs(x) * y_error + (np.abs(y) + y_error) * x_error
    return value, error + _rounding(value) / 2 + underflow
