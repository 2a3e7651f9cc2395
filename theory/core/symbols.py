"""The SymPy symbol of a parameter, which knows its sign."""

from collections.abc import Iterable

import sympy as sp

from batchrisk.theory.core.parameter import Parameter


def symbol_for(parameter: Parameter) -> sp.Symbol:
    if parameter.above == 0 or parameter.ends[0] > 0:
        return sp.Symbol(parameter.name, positive=True)
    if parameter.at_least == 0:
        return sp.Symbol(parameter.name, nonnegative=True)
    return sp.Symbol(parameter.name, real=True)


def symbols_for(table: Iterable[Parameter]) -> dict[str, sp.Symbol]:
    return {parameter.name: symbol_for(parameter) for parameter in table}
