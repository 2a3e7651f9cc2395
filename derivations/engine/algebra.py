"""Exact decisions about expressions: each answer of True is a proof."""

from itertools import product

import sympy as sp
from sympy.codegen.cfunctions import log1p

from batchrisk.theory.core.quantity import unfold


def vanishes(expr: sp.Expr) -> bool:
    """Whether algebra alone reduces the expression to zero, wherever it is defined."""
    if expr.has(sp.CRootOf) and not expr.free_symbols:
        unknown = sp.Dummy()
        return bool(sp.minimal_polynomial(expr, unknown) == unknown)
    return all(_numerator(case) == 0 for case in _sign_cases(unfold(expr)))


def _sign_cases(expr: sp.Expr) -> list[sp.Expr]:
    """The expression under each choice of sign for the absolute values in it."""
    absolutes = list(expr.atoms(sp.Abs))
    return [
        expr.xreplace(
            {term: sign * term.args[0] for term, sign in zip(absolutes, signs, strict=True)}
        )
        for signs in product((1, -1), repeat=len(absolutes))
    ]


def _numerator(expr: sp.Expr) -> sp.Expr:
    expr = expr.replace(log1p, lambda x: sp.log(1 + x))
    # One spelling for each power, so that equal ones cancel.
    expr = expr.replace(
        lambda term: term.is_Pow and not term.exp.is_number,
        lambda term: sp.exp(term.exp * sp.log(term.base), evaluate=False),
    )
    expr = expr.replace(sp.log, lambda x: sp.log(sp.cancel(x)))
    expr = expr.replace(
        lambda term: term.is_Pow and term.exp.is_Rational and not term.exp.is_Integer,
        lambda term: sp.cancel(term.base) ** term.exp,
    )
    return sp.expand(sp.together(expr).as_numer_denom()[0])
