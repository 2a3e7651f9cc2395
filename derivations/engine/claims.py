"""The kinds of claim that a step can make, and how each is decided.

Each has a `value`, the step's result, and `inputs`, the expressions that it starts from.
Limits and matrix identities have modules of their own.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Protocol

import sympy as sp

from batchrisk.derivations.engine.decide import (
    Verdict,
    attempt,
    decide,
    negative_somewhere,
    weakest,
)
from batchrisk.derivations.engine.domain import Domain
from batchrisk.derivations.engine.moments import Variable, expectation
from batchrisk.theory.core.premise import Premise
from batchrisk.theory.core.quantity import unfold

Pairs = tuple[tuple[sp.Symbol, sp.Expr], ...]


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


def _explained(verdict: Verdict, why: str) -> Verdict:
    return verdict if verdict.ok else replace(verdict, detail=f"{why}; {verdict.detail}")


def _at(expr: sp.Basic, pairs: Pairs) -> sp.Expr:
    return plain(expr).xreplace({symbol: plain(value) for symbol, value in pairs})


@dataclass(frozen=True)
class Assumption:
    value: sp.Expr
    premise: Premise
    variables: tuple[Variable, ...] = ()

    @property
    def inputs(self) -> tuple[sp.Basic, ...]:
        return (self.value,)

    def decide(self, domain: Domain) -> Verdict:
        return Verdict("assumed", detail=self.premise.citation)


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
        exists = (
            _explained(
                decide(margin, ">", sp.S.Zero, domain), f"the mean exists only if {margin} > 0"
            )
            for margin in needed
        )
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
            curved = decide(curvature, ">" if self.goal == "minimum" else "<", sp.S.Zero, domain)
            verdicts.append(
                _explained(curved, f"the second derivative does not show a {self.goal}")
            )
        if verdicts[0].ok and self.unknown.is_nonnegative:
            # The sign is no part of the claim, but a value that the unknown cannot take refutes it.
            verdicts += filter(None, [negative_somewhere(plain(self.value), domain)])
        return weakest(verdicts)
