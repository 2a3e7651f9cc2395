"""The claim that an expression has a limit."""

from dataclasses import dataclass

import mpmath
import sympy as sp

from batchrisk.derivations.engine.algebra import vanishes
from batchrisk.derivations.engine.claims import plain
from batchrisk.derivations.engine.decide import DIGITS, Verdict, attempt, describe, numeric
from batchrisk.derivations.engine.domain import Domain
from batchrisk.theory.core.quantity import unfold

_LIMIT_POINTS = 12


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
        on_the_way = [
            unfold(condition)
            for condition in domain.conditions
            if self.variable in condition.free_symbols and condition.rel_op != "=="
        ]
        domain, gap = domain.without(self.variable), sp.Dummy("gap", positive=True)
        point, value = plain(self.point), plain(self.value)
        near = (
            sp.sign(point) / gap
            if point.is_infinite
            else point + (gap if self.side == "+" else -gap)
        )
        expr = plain(self.expr).xreplace({self.variable: near})
        close = {self.variable: near.xreplace({gap: sp.Rational(1, 10**DIGITS)})}
        for condition in on_the_way:
            left, right = (side.xreplace(close) for side in condition.args)
            if any(
                not condition.func(left, right).xreplace(at)
                for at in domain.points(left.free_symbols | right.free_symbols, _LIMIT_POINTS)
            ):
                return Verdict(
                    "failed", detail=f"the approach leaves the domain, where {condition}"
                )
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
    tested = 0
    for point in domain.points(symbols, _LIMIT_POINTS):
        far, close = (
            numeric(expr, point | {gap: sp.Rational(1, 10**e)}, 5 * DIGITS) for e in (30, DIGITS)
        )
        claimed = float(value) if value.is_infinite else numeric(value, point, 5 * DIGITS)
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
