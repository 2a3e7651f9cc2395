"""One SymPy symbol for each parameter, which knows its sign."""

import sympy as sp

from batchrisk.theory.parameters import PARAMETERS


def _symbol(name: str) -> sp.Symbol:
    parameter = PARAMETERS[name]
    if parameter.above == 0 or parameter.at_least == 1:
        return sp.Symbol(name, positive=True)
    if parameter.at_least == 0:
        return sp.Symbol(name, nonnegative=True)
    return sp.Symbol(name, real=True)


SYMBOLS = {name: _symbol(name) for name in PARAMETERS}


def named(names: str) -> list[sp.Symbol]:
    return [SYMBOLS[name] for name in names.split()]
