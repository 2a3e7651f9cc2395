"""log(1 + exp(x)), which overflows at one end and rounds to zero at the other if taken as it is."""

import sympy as sp
from sympy.codegen.cfunctions import log1p


def softplus_exponent(expr: sp.Basic) -> sp.Expr | None:
    """The x of log(1 + exp(x)), or None for any other expression."""
    if isinstance(expr, sp.log):
        match sp.Add.make_args(expr.args[0]):
            case (sp.S.One, sp.exp() as power) | (sp.exp() as power, sp.S.One):
                return power.args[0]
    return None


def with_log1p(expr: sp.Expr) -> sp.Expr:
    return expr.replace(
        lambda term: softplus_exponent(term) is not None,
        lambda term: log1p(sp.exp(softplus_exponent(term))),
    )
