"""The SymPy symbol of a parameter, which knows its sign; and links between symbols."""

from collections.abc import Iterable
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Link:
    """One equation between symbols, solved for each. The first that can yields to a change."""

    forms: tuple[tuple[sp.Symbol, sp.Expr], ...]

    @property
    def equation(self) -> sp.Eq:
        return sp.Eq(*self.forms[-1], evaluate=False)

    def binds(self, present: set[sp.Symbol]) -> bool:
        """Whether the equation says anything about these symbols."""
        symbol, form = self.forms[-1]
        return symbol in present and not form.free_symbols.isdisjoint(present)

    def follower(self, moved: set[sp.Symbol], present: set[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
        """The present symbol, if any, that cannot stay as it is when the `moved` ones change."""
        for symbol, form in self.forms:
            others = form.free_symbols
            if symbol in present - moved and others <= present | moved and others & moved:
                return {symbol: form}
        return {}
