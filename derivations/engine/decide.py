"""Verdicts on equations and inequalities: look for a counterexample, then for a proof."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeVar

import mpmath
import sympy as sp

from batchrisk.derivations.engine.algebra import vanishes
from batchrisk.derivations.engine.deadline import within
from batchrisk.derivations.engine.domain import Domain, Point
from batchrisk.derivations.engine.evaluation import value_at

Outcome = Literal["proved", "checked", "assumed", "undecided", "failed"]

Result = TypeVar("Result")

SECONDS = 10.0
DIGITS = 60

_FIRST_POINTS, _ALL_POINTS = 6, 200
_WORST_FIRST: tuple[Outcome, ...] = ("failed", "undecided", "assumed", "checked", "proved")
# What SymPy and mpmath raise on an expression that they cannot handle.
UNHANDLED = (
    ArithmeticError,
    NameError,
    NotImplementedError,
    TypeError,
    ValueError,
    sp.PoleError,
    sp.PolynomialError,
)


@dataclass(frozen=True)
class Verdict:
    """`outcome` is "proved" (symbolically), "checked" (numerically, at `points` points), "assumed"
    (`detail` has the citation), "undecided", or "failed" (`detail` has the counterexample)."""

    outcome: Outcome
    points: int = 0
    detail: str = ""

    @property
    def ok(self) -> bool:
        return self.outcome not in ("undecided", "failed")

    def __str__(self) -> str:
        if self.outcome == "proved":
            return "proved symbolically"
        if self.outcome == "checked":
            return f"checked numerically at {self.points} point{'s' * (self.points != 1)}"
        return f"{self.outcome}: {self.detail}"


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=lambda verdict: _WORST_FIRST.index(verdict.outcome))


def decide(left: sp.Expr, relation: str, right: sp.Expr, domain: Domain) -> Verdict:
    """Whether `left relation right` holds on the domain, wherever both sides are defined."""
    if relation == "==" and left == right and left in (sp.oo, -sp.oo):
        return Verdict("proved")
    difference = left - right if relation in ("==", ">", ">=") else right - left
    if difference.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        return Verdict("failed", detail="a side is infinite or undefined")
    strict = relation in ("<", ">")

    def violates(sign: int) -> bool:
        return sign != 0 if relation == "==" else sign < strict

    def sampled(points: int) -> Verdict | None:
        return attempt(lambda: _search(left, right, difference, violates, domain, points))

    def proof() -> bool:
        if relation == "==":
            return vanishes(difference) or vanishes(_charted(difference, domain))
        return any(_evidently_positive(difference, strict, domain, way) for way in (False, True))

    # The first points also show that the domain is not empty.
    first = sampled(_FIRST_POINTS)
    if first and first.outcome == "failed" and first.points:
        return first
    if (first is None or first.ok) and attempt(proof):
        return Verdict("proved")
    verdict = sampled(_ALL_POINTS)
    if verdict is None:
        return Verdict(
            "undecided", detail="no proof, and no numerical check, within the time limit"
        )
    if verdict.ok and difference.has(sp.DiracDelta):
        return Verdict("undecided", detail="sampled points cannot see a derivative at a kink")
    if (
        verdict.ok
        and relation == "=="
        and difference.is_rational_function()
        and attempt(lambda: not proof())
    ):
        return Verdict("undecided", detail="the sides differ, by less than the working precision")
    return verdict


def negative_somewhere(expr: sp.Expr, domain: Domain) -> Verdict | None:
    """The failure of `expr >= 0` at one of a few points, if there is one."""
    found = attempt(lambda: _search(expr, sp.S.Zero, expr, lambda sign: sign < 0, domain, 30))
    return None if found is None or found.ok else found


def attempt(work: Callable[[], Result]) -> Result | None:
    """The work's result, or None if it takes too long or is beyond SymPy."""
    try:
        return within(SECONDS, work)
    except UNHANDLED:
        return None


def numeric(expr: sp.Expr, point: Point, digits: int) -> mpmath.mpf:
    with mpmath.workdps(digits):
        return value_at(expr, {symbol.name: value for symbol, value in point.items()})


def describe(point: Point) -> str:
    return (
        ", ".join(f"{symbol} = {float(value):.6g}" for symbol, value in point.items())
        or "any point"
    )


def _search(
    left: sp.Expr,
    right: sp.Expr,
    difference: sp.Expr,
    violates: Callable[[int], bool],
    domain: Domain,
    wanted: int,
) -> Verdict:
    symbols = left.free_symbols | right.free_symbols
    left, right, difference = map(_beside_spikes, (left, right, difference))
    tested = 0
    for point in domain.points(symbols, wanted):
        try:
            rough, fine = numeric(difference, point, DIGITS), numeric(difference, point, 2 * DIGITS)
            if abs(fine) > 10**-20 and abs(rough - fine) > abs(fine) / 1000:
                rough, fine = fine, numeric(difference, point, 8 * DIGITS)
        except ZeroDivisionError:
            continue
        if not mpmath.isfinite(fine):
            continue
        tested += 1
        # Rounding changes with the precision, and a true difference does not.
        settled = abs(rough - fine) <= abs(fine) / 1000
        unreal = settled and abs(mpmath.im(fine)) > abs(fine) * mpmath.mpf(10) ** -20
        if unreal or violates(int(mpmath.sign(mpmath.re(fine))) if settled else 0):
            sides = (mpmath.nstr(numeric(side, point, DIGITS), 12) for side in (left, right))
            return Verdict(
                "failed",
                tested,
                f"at {describe(point)} the sides are {' and '.join(sides)}, "
                f"which differ by {mpmath.nstr(abs(fine), 3)}",
            )
    if not tested:
        return Verdict("failed", detail="no point of the domain could be tested")
    return Verdict("checked", tested)


def _beside_spikes(expr: sp.Expr) -> sp.Expr:
    """Dirac's delta, as in the second derivative of an absolute value, is 0 where it is defined."""
    return expr.replace(
        sp.DiracDelta, lambda at, *_order: sp.Piecewise((0, sp.Ne(at, 0)), (sp.nan, True))
    )


def _charted(expr: sp.Expr, domain: Domain, backwards: bool = False) -> sp.Expr:
    charted = expr.xreplace(domain.chart(expr.free_symbols, backwards))
    # With signs known, factoring lets square roots and absolute values resolve.
    return charted.replace(
        lambda term: (term.is_Pow and not term.exp.is_Integer) or isinstance(term, sp.Abs),
        lambda term: term.func(sp.factor(term.args[0]), *term.args[1:]),
    )


def _evidently_positive(expr: sp.Expr, strict: bool, domain: Domain, backwards: bool) -> bool:
    """Whether every factor's sign is plain in the chart's free symbols."""
    if strict and domain.loses_an_end(expr.free_symbols, backwards):
        return False
    charted = _charted(expr, domain, backwards)
    if charted.is_positive:
        return True
    if any(not power.exp.is_number for power in charted.atoms(sp.Pow)):
        return False
    top, bottom = sp.fraction(sp.factor(charted))
    # The claim is made where the expression is defined, so the denominator is not zero.
    return bool(top.is_positive if strict else top.is_nonnegative) and bool(bottom.is_nonnegative)
