"""The kinds of claim that a step can make, and how each is decided.

Each has a `value`, the step's result, and `inputs`, the expressions that it starts from.
"""

import random
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol

import mpmath
import sympy as sp

from batchrisk.derivations.algebra import vanishes
from batchrisk.derivations.decide import (
    DIGITS,
    Verdict,
    attempt,
    decide,
    describe,
    negative_somewhere,
    numeric,
    weakest,
)
from batchrisk.derivations.domain import Domain
from batchrisk.derivations.moments import Variable, expectation
from batchrisk.theory.quantity import unfold

Pairs = tuple[tuple[sp.Symbol, sp.Expr], ...]

_LIMIT_POINTS = 12
_MATRIX_SIZES = ((1, 2), (2, 2), (2, 4), (3, 3), (3, 5), (4, 6))


class Claim(Hashable, Protocol):
    @property
    def value(self) -> sp.Expr: ...

    @property
    def inputs(self) -> tuple[sp.Basic, ...]: ...

    def decide(self, domain: Domain) -> Verdict: ...


def plain(expr: sp.Basic) -> sp.Expr:
    """Unfolded, with derivatives taken."""
    return unfold(expr).replace(sp.Derivative, lambda *arguments: sp.diff(*arguments))


def _equal(left: sp.Expr, right: sp.Basic, domain: Domain) -> Verdict:
    return decide(left, "==", plain(right), domain)


def _at(expr: sp.Basic, pairs: Pairs) -> sp.Expr:
    return plain(expr).xreplace({symbol: plain(value) for symbol, value in pairs})


@dataclass(frozen=True)
class Assumption:
    value: sp.Expr
    citation: str
    variables: tuple[Variable, ...] = ()

    @property
    def inputs(self) -> tuple[sp.Basic, ...]:
        return (self.value,)

    def decide(self, domain: Domain) -> Verdict:
        return Verdict("assumed", detail=self.citation)


@dataclass(frozen=True)
class Comparison:
    """An identity, or an inequality whose result is its right side."""

    left: sp.Expr
    relation: str
    value: sp.Expr

    @property
    def inputs(self) -> tuple[sp.Basic, ...]:
        return (self.left,) if self.relation == "==" else (self.left, self.value)

    def decide(self, domain: Domain) -> Verdict:
        return decide(plain(self.left), self.relation, plain(self.value), domain)


@dataclass(frozen=True)
class Substitution:
    expr: sp.Expr
    pairs: Pairs
    value: sp.Expr

    @property
    def inputs(self) -> tuple[sp.Basic, ...]:
        return (self.expr, *(value for _, value in self.pairs))

    def decide(self, domain: Domain) -> Verdict:
        return _equal(_at(self.expr, self.pairs), self.value, domain)


@dataclass(frozen=True)
class Expectation:
    expr: sp.Expr
    variables: tuple[Variable, ...]
    value: sp.Expr
    given: sp.Expr | None = None

    @property
    def inputs(self) -> tuple[sp.Basic, ...]:
        return (self.expr, *(v.degrees for v in self.variables if v.degrees is not None))

    def decide(self, domain: Domain) -> Verdict:
        laws = tuple(
            v if v.degrees is None else Variable(v.symbol, plain(v.degrees)) for v in self.variables
        )
        found = attempt(lambda: expectation(plain(self.expr), laws))
        if found is None:
            return Verdict(
                "undecided", detail="the expression is no polynomial in its random variables"
            )
        mean, needed = found
        exists = (decide(margin, ">", sp.S.Zero, domain) for margin in needed)
        return weakest([_equal(mean, self.value, domain), *exists])


@dataclass(frozen=True)
class OdeSolution:
    """Checked by substitution and at the start, since SymPy's solver can hang."""

    unknown: sp.Symbol
    variable: sp.Symbol
    rate: sp.Expr
    start: tuple[sp.Expr, sp.Expr]
    value: sp.Expr

    @property
    def inputs(self) -> tuple[sp.Basic, ...]:
        return (self.rate, *self.start)

    def decide(self, domain: Domain) -> Verdict:
        slope = plain(self.value).diff(self.variable)
        rate = _at(self.rate, ((self.unknown, self.value),))
        initial = _at(self.value, ((self.variable, self.start[0]),))
        return weakest([decide(slope, "==", rate, domain), _equal(initial, self.start[1], domain)])


@dataclass(frozen=True)
class Solution:
    """A value at which `expr` is zero or, with `goal`, stationary or at a strict local extremum."""

    expr: sp.Expr
    unknown: sp.Symbol
    value: sp.Expr
    goal: str | None = None

    @property
    def inputs(self) -> tuple[sp.Basic, ...]:
        return (self.expr,)

    def decide(self, domain: Domain) -> Verdict:
        here = ((self.unknown, self.value),)
        equation = plain(self.expr).diff(self.unknown) if self.goal else plain(self.expr)
        verdicts = [decide(_at(equation, here), "==", sp.S.Zero, domain)]
        if verdicts[0].ok and self.goal in ("minimum", "maximum"):
            curvature = _at(equation.diff(self.unknown), here)
            verdicts.append(
                decide(curvature, ">" if self.goal == "minimum" else "<", sp.S.Zero, domain)
            )
        if verdicts[0].ok and self.unknown.is_nonnegative:
            # The sign is no part of the claim, but a value that the unknown cannot take refutes it.
            verdicts += filter(None, [negative_somewhere(plain(self.value), domain)])
        return weakest(verdicts)


@dataclass(frozen=True)
class Limit:
    """SymPy can pick the wrong regime, so its answer counts only when numbers confirm it."""

    expr: sp.Expr
    variable: sp.Symbol
    point: sp.Expr
    side: str
    value: sp.Expr

    @property
    def inputs(self) -> tuple[sp.Basic, ...]:
        return (self.expr, self.point)

    def decide(self, domain: Domain) -> Verdict:
        domain, gap = domain.without(self.variable), sp.Dummy("gap", positive=True)
        point, value = plain(self.point), plain(self.value)
        near = (
            sp.sign(point) / gap
            if point.is_infinite
            else point + (gap if self.side == "+" else -gap)
        )
        expr = plain(self.expr).xreplace({self.variable: near})
        verdict = attempt(lambda: _approach(expr, gap, value, domain))
        if verdict and not verdict.ok:
            return verdict

        def proof() -> bool:
            chart = domain.chart((expr.free_symbols | value.free_symbols) - {gap})
            limit = sp.limit(sp.factor(expr.xreplace(chart)), gap, 0, "+")
            return bool(
                limit == value if value.is_infinite else vanishes(limit - value.xreplace(chart))
            )

        if verdict and attempt(proof):
            return Verdict("proved")
        return verdict or Verdict("undecided", detail="the limit could not be tested in time")


def _approach(expr: sp.Expr, gap: sp.Symbol, value: sp.Expr, domain: Domain) -> Verdict:
    symbols = (expr.free_symbols | value.free_symbols) - {gap}
    at, tested = numeric(expr, [*symbols, gap]), 0
    for point in domain.points(symbols, _LIMIT_POINTS):
        far, close = (at(point | {gap: sp.Rational(1, 10**e)}, 5 * DIGITS) for e in (30, DIGITS))
        claimed = float(value) if value.is_infinite else numeric(value, symbols)(point, 5 * DIGITS)
        if value.is_infinite:
            reached = close * mpmath.sign(claimed) > 1e6 * abs(far) > 0
        else:
            reached = abs(close - claimed) <= 1e-25 * (1 + abs(claimed))
        if not reached:
            moving = abs(close - far) > 1e-10 * (1 + abs(close)) and abs(close) < 1e6 * abs(far)
            detail = f"at {describe(point)} the values tend to about {mpmath.nstr(close, 12)}"
            return Verdict("undecided" if moving else "failed", tested + 1, detail)
        tested += 1
    if not tested:
        return Verdict("failed", detail="no point of the domain could be tested")
    return Verdict("checked", tested)


@dataclass(frozen=True)
class MatrixIdentity:
    """A 1 by 1 matrix expression in terms of scalars that `forms` define.

    It is checked exactly, on random whole-number matrices with two symbolic dimensions.
    """

    expr: sp.MatrixExpr
    forms: Pairs
    dimensions: tuple[sp.Symbol, sp.Symbol]
    value: sp.Expr

    @property
    def inputs(self) -> tuple[sp.Basic, ...]:
        return ()

    def decide(self, domain: Domain) -> Verdict:
        rng = random.Random(0)
        matrices = sorted(self.expr.atoms(sp.MatrixSymbol), key=str)
        for sizes in _MATRIX_SIZES:
            shape = dict(zip(self.dimensions, sizes, strict=True))
            drawn = {
                matrix: sp.ImmutableMatrix(
                    *(size.subs(shape) for size in matrix.shape), lambda *_: rng.randint(-99, 99)
                )
                for matrix in matrices
            }
            forms = {symbol: _multiply_out(form, drawn)[0] for symbol, form in self.forms}
            left, right = _multiply_out(self.expr, drawn)[0], plain(self.value).xreplace(forms)
            if left != right:
                return Verdict("failed", 1, f"for {drawn} the sides are {left} and {right}")
        return Verdict("checked", len(_MATRIX_SIZES))


def _multiply_out(expr: sp.Basic, drawn: dict[sp.MatrixSymbol, sp.Matrix]) -> sp.Matrix:
    if expr in drawn or not expr.is_Matrix:
        return drawn.get(expr, expr)
    if isinstance(expr, sp.Inverse | sp.Transpose):
        inner = _multiply_out(expr.arg, drawn)
        return inner.inv() if isinstance(expr, sp.Inverse) else inner.T
    first, *rest = (_multiply_out(part, drawn) for part in expr.args)
    for part in rest:
        first = first + part if expr.is_MatAdd else first * part
    return first
