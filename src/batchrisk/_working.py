"""`Working`: a derivation of one's own."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import sympy as sp

from batchrisk._derivation import Derivation, derive
from batchrisk._formula import Formula, formula
from batchrisk.derivations.catalogue import lemmas_of
from batchrisk.derivations.engine import argument, steps
from batchrisk.derivations.engine.inheritance import inherited_conditions, model_links
from batchrisk.derivations.engine.parsing import SHORTHANDS, UnknownSymbol, parse
from batchrisk.derivations.render.layout import arrange
from batchrisk.derivations.render.renaming import name_latex
from batchrisk.theory.core.quantity import Quantity, unfold
from batchrisk.theory.symbols import SYMBOLS


class Working(steps.Working):
    """A derivation of your own, written one step at a time and closed by `conclude`.

    Each step takes a sentence of reason, what it starts from, and the value that you claim; it
    returns that result, for use in later steps. Expressions are SymPy or text, and text may use
    earlier results by their `name`. A formula such as `br.formula("bmn_risk")` may be used too,
    and brings its own derivation. `where` lists conditions beyond the symbols' own ranges,
    and a step inherits those of the results that it uses. A new symbol enters as a `sympy.Symbol`.

    >>> w = Working("Min-norm, shrunk", where=["gamma > 1"])
    >>> risk = w.substitute("Take b = 1.", formula("sbmn_risk"), {"b": 1},
    ...                     "1 - 1/gamma + (1 - xi)*(gamma - 1 + xi)/(gamma*(gamma - 1))", name="R")
    >>> w.conclude().check().ok
    True
    """

    def __init__(self, title: str, *, where: Iterable[Any] = ()) -> None:
        self._title = str(title)
        self._lemmas: dict[str, argument.Argument] = {}
        self._domains: dict[Quantity, tuple[sp.Rel, ...]] = {}
        self._known: dict[str, sp.Expr] = {**SYMBOLS, **SHORTHANDS}
        super().__init__(self._conditions_from(where))

    def define(self, name: str, value: Any) -> sp.Expr:
        """A shorthand, which needs no check."""
        return self._remember(name, super().define(name, value))

    def conclude(self, equals: Formula | str | None = None) -> Derivation:
        """The derivation so far. With `equals`, its last step has to give that formula."""
        if not self._steps:
            raise ValueError("a derivation needs at least one step")
        target = equals if isinstance(equals, Formula | None) else formula(equals)
        own = tuple(self._steps)
        lemmas = {id(lemma): lemma for lemma in (*lemmas_of(own), *self._lemmas.values())}
        record = None if target is None else target._record
        return Derivation(
            argument.Argument(self._title, own, record, tuple(lemmas.values()), from_user=True)
        )

    def _read(self, value: Any) -> sp.Basic:
        if isinstance(value, Formula):
            self._lemmas[value.name] = derive(value)._argument
            self._domains[value._record.value] = value._record.conditions
            return value._record.value
        # A SymPy symbol is ours if it has a parameter's name, and never stands for a result.
        symbols = (
            self._known
            if isinstance(value, str)
            else {n: s for n, s in self._known.items() if s.is_Symbol}
        )
        try:
            expr = parse(value, symbols, others=True)
        except UnknownSymbol as error:
            raise ValueError(f"{error} Give a new symbol as a sympy.Symbol") from None
        self._known = {symbol.name: symbol for symbol in expr.free_symbols} | self._known
        return arrange(expr)

    def _conditions_from(self, values: Iterable[Any]) -> tuple[sp.Rel, ...]:
        conditions = [
            self._read(value) for value in ([values] if isinstance(values, str) else values)
        ]
        # SymPy settles a condition such as gamma > 0 at once, from the symbol's own range.
        for condition in conditions:
            if condition is not sp.true and not condition.is_Relational:
                raise ValueError(
                    f"{condition} is not a condition that can hold, such as 'gamma*b > 1'"
                )
        return tuple(condition for condition in conditions if condition is not sp.true)

    def _names(self, name: str) -> tuple[str, str]:
        return name, name and name_latex(name)

    def _variable(self, variable: Any) -> sp.Symbol:
        if variable.symbol.name in self._known:
            raise ValueError(f"{variable.symbol} is taken; give the random variable another name")
        return self._remember(variable.symbol.name, super()._variable(variable))

    def _adopt(self, step: steps.Step) -> steps.Step:
        # No record states this derivation's domain, so each step shows all of its conditions.
        stated = (
            *step.conditions,
            *step.provisos,
            *inherited_conditions(step.claim, self._domains),
        )
        # Conditions that differ only in how they were typed are kept once.
        provisos = tuple({unfold(condition): condition for condition in stated}.values())
        links = model_links(step.claim)
        step = replace(
            step, reason=str(step.reason), conditions=links, provisos=provisos, from_user=True
        )
        self._domains[step.result] = provisos
        self._remember(step.name, step.result)
        return step

    def _remember(self, name: str, value: sp.Expr) -> sp.Expr:
        if name:
            self._known[name] = value
        return value
