"""Expectations of polynomials in independent normal and chi variables."""

from dataclasses import dataclass

import sympy as sp


@dataclass(frozen=True)
class Variable:
    """A standard normal variable or, with `degrees`, the length of that many of them."""

    symbol: sp.Symbol
    degrees: sp.Expr | None = None


def expectation(expr: sp.Expr, variables: tuple[Variable, ...]) -> tuple[sp.Expr, list[sp.Expr]]:
    """The mean, and what has to be positive for it to exist."""
    mean, needed = sp.S.Zero, []
    symbols = [variable.symbol for variable in variables]
    for term in sp.Add.make_args(sp.expand(expr)):
        factor, random_part = sp.factor_terms(term).as_independent(*symbols, as_Add=False)
        for variable in variables:
            random_part, power = random_part.as_coeff_exponent(variable.symbol)
            if not power.is_Integer or (variable.degrees is None and power < 0):
                raise NotImplementedError
            factor *= _moment(variable, int(power))
            if power < 0:
                needed.append(variable.degrees + power)
        if random_part.has(*symbols):
            raise NotImplementedError
        mean += factor * random_part
    return mean, needed


def _moment(variable: Variable, power: int) -> sp.Expr:
    if variable.degrees is None:
        return sp.S.Zero if power % 2 else sp.factorial2(power - 1)
    half = sp.Rational(power, 2)
    if power % 2 == 0:
        return 2**half * sp.rf(variable.degrees / 2, half)
    return 2**half * sp.gamma(variable.degrees / 2 + half) / sp.gamma(variable.degrees / 2)
