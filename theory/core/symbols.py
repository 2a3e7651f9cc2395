"""The SymPy symbol of a parameter, which knows its sign."""

from collections.abc import Iterable

import sympy as sp

from batchrisk.theory.core.parameter import Parameter


def symbol_for(parameter: Parameter) -> sp.Symbol:
    lower = [(relation, limit) for relation, limit in parameter.bounds if ">" in relation]
    if any(limit > 0 or (relation, limit) == (">", 0) for relation, limit in lower):
        return sp.Symbol(parameter.name, positive=True)
    if parameter.at_least == 0:
        return sp.Symbol(parameter.name, nonnegative=True)
    return sp.Symbol(parameter.name, real=True)


def symbols_for(table: Iterable[Parameter]) -> dict[str, sp.Symbol]:
    return {parameter.name: symbol_for(parameter) for parameter in table}
