"""The three measures of noise, and an expression written in any one of them."""

import sympy as sp

from batchrisk.theory.batch.parameters import TABLE
from batchrisk.theory.batch.symbols import SNR_FROM_XI, snr, xi
from batchrisk.theory.core.parameter import Parameter
from batchrisk.theory.core.symbols import symbol_for

NU = Parameter("nu", r"\nu", "noise power over signal power, 1/SNR", at_least=0)
MEASURES = {p.name: p for p in (*TABLE, NU) if p.name in ("xi", "snr", "nu")}

_nu = symbol_for(NU)
_IN_TERMS_OF = {
    "xi": {snr: SNR_FROM_XI, _nu: 1 / SNR_FROM_XI},
    "snr": {xi: snr / (1 + snr), _nu: 1 / snr},
    "nu": {xi: 1 / (1 + _nu), snr: 1 / _nu},
}


def other_measures(variable: str) -> dict[sp.Symbol, sp.Expr]:
    """The other measures of noise, each in terms of this one."""
    if variable not in MEASURES:
        raise ValueError(f"a result can be written in snr, xi or nu, not in {variable!r}")
    return _IN_TERMS_OF[variable]


def in_terms_of(expr: sp.Expr, variable: str) -> sp.Expr:
    """A plain expression in one measure of noise, with each of its terms cancelled down.

    >>> in_terms_of(1 + (1 - xi) / xi, "snr")
    1 + 1/snr
    """
    others, symbol = other_measures(variable), symbol_for(MEASURES[variable])

    def tidied(part: sp.Basic) -> sp.Basic:
        if not part.has(*others):
            return part
        if not (isinstance(part, sp.Expr) and part.is_rational_function(*others)):
            return part.func(*map(tidied, part.args))
        factors = (factor.as_base_exp() for factor in sp.Mul.make_args(_factored(part, others)))
        return sp.Mul(*(sp.collect(base, symbol, sp.factor) ** power for base, power in factors))

    return sp.Add(*map(tidied, sp.Add.make_args(expr)))


def _factored(part: sp.Expr, others: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    return sp.factor(sp.together(part.xreplace(others)))
