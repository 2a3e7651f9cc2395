"""The shape of sums and products as a reader expects them, shared by every printer."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

import sympy as sp

from batchrisk.theory.core.quantity import Quantity, as_written, unfold
from batchrisk.theory.parameters import PARAMETERS

Values = Mapping[sp.Symbol, sp.Expr]

_NONE: Values = MappingProxyType({})


def keeping(expr: sp.Basic, keep: Callable[[Quantity], bool]) -> sp.Basic:
    """The expression as authored, with every quantity written out but those to `keep`."""
    with as_written():
        return unfold(expr, keep=keep)


def signed_terms(expr: sp.Expr) -> list[tuple[bool, sp.Expr]]:
    """The terms of a sum in their order, each as (is subtracted, magnitude)."""
    if expr.is_Add:
        return [term for argument in expr.args for term in signed_terms(argument)]
    if expr.is_Number:
        return [(bool(expr < 0), abs(expr))]
    if not expr.is_Mul:
        return [(False, expr)]
    factors = _factors(expr)
    negative = sum(bool(factor.is_Number and factor < 0) for factor in factors) % 2 == 1
    magnitudes = [abs(factor) if factor.is_Number else factor for factor in factors]
    return [(negative, product([factor for factor in magnitudes if factor != 1]))]


def joined_terms(expr: sp.Expr, show: Callable[[sp.Expr], str]) -> str:
    """A sum as text, given how to show an unsigned term."""
    text = "".join(f" {'-' if minus else '+'} {show(term)}" for minus, term in signed_terms(expr))
    return text[3:] if text.startswith(" +") else f"-{text[3:]}"


def fraction(expr: sp.Expr) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """The factors above and below the line of an unsigned term."""
    above: list[sp.Expr] = []
    below: list[sp.Expr] = []
    for factor in _factors(expr):
        if factor.is_Rational:
            if factor.p != 1:
                above.append(sp.Integer(factor.p))
            if factor.q != 1:
                below.append(sp.Integer(factor.q))
        elif is_reciprocal(factor):
            power = sp.Pow(factor.base, -factor.exp, evaluate=False)
            below += _factors(factor.base) if factor.exp == -1 else [power]
        else:
            above.append(factor)
    return above, below


def is_reciprocal(expr: sp.Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Rational and expr.exp < 0 and expr.is_commutative)


def product(factors: list[sp.Expr]) -> sp.Expr:
    return sp.Mul(*factors, evaluate=False)


def _factors(expr: sp.Expr) -> list[sp.Expr]:
    return [part for factor in expr.args for part in _factors(factor)] if expr.is_Mul else [expr]


def arrange(expr: sp.Basic, typical: Values = _NONE) -> sp.Basic:
    """Reorder an expression that SymPy has evaluated: `1 - xi`, not `-(xi - 1)`."""
    if isinstance(expr, Quantity | sp.CRootOf) or not expr.args:
        return expr
    if expr.is_Add:
        terms = [arrange(term, typical) for term in expr.as_ordered_terms()]
        return sp.Add(*sorted(terms, key=lambda term: signed_terms(term)[0][0]), evaluate=False)
    if expr.is_Mul or expr.is_Pow:
        return _arrange_product(expr, typical)
    with sp.evaluate(True):
        arguments = [arrange(argument, typical) for argument in expr.args]
    with as_written():
        return expr.func(*arguments)


def _arrange_product(expr: sp.Expr, typical: Values) -> sp.Expr:
    coefficient, rest = expr.as_coeff_Mul()
    factors = []
    for factor in sorted(sp.Mul.make_args(rest), key=_factor_order):
        base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
        if base.is_Add and exponent.is_Integer and _reads_backwards(base, typical):
            base, coefficient = -base, coefficient * (-1) ** exponent
        power = sp.Pow(arrange(base, typical), arrange(exponent, typical), evaluate=False)
        factors.append(power.base if exponent == 1 else power)
    return product([coefficient, *factors] if coefficient != 1 else factors)


def _reads_backwards(total: sp.Expr, typical: Values) -> bool:
    value = typical_value(total, typical)
    return bool(value.is_number and value.is_negative)


def typical_value(expr: sp.Expr, given: Values) -> sp.Expr:
    """Where shares are 0.9 and other parameters comfortably large, unless a value is given."""
    if expr.has(sp.Integral, sp.erfinv):
        return sp.S.Half
    typical = {}
    for symbol in expr.free_symbols:
        parameter = PARAMETERS.get(symbol.name)
        is_share = parameter is not None and 1 in (parameter.below, parameter.at_most)
        typical[symbol] = sp.Rational(9, 10) if is_share else sp.Integer(3)
    return expr.xreplace({**typical, **given})


def _factor_order(factor: sp.Expr) -> tuple[int, int]:
    base = factor.base if factor.is_Pow else factor
    if not factor.is_commutative:
        return 4, 0
    if base.is_number:
        return 0, 0
    if base.is_Symbol and base.name in PARAMETERS:
        return 1, list(PARAMETERS).index(base.name)
    return (3, sp.count_ops(base)) if base.is_Add else (2, 0)
