"""A user's working: text is parsed, and each step inherits the conditions of what it uses."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import sympy as sp

from batchrisk.derivations.catalogue import lemmas_of
from batchrisk.derivations.engine import steps
from batchrisk.derivations.engine.argument import Argument
from batchrisk.derivations.engine.domain import Domain
from batchrisk.derivations.engine.parsing import UnknownSymbol, parse
from batchrisk.derivations.own.inheritance import inherited_conditions, model_links
from batchrisk.derivations.render.layout import arrange
from batchrisk.derivations.render.notation import name_latex
from batchrisk.theory.core.quantity import Quantity, unfold
from batchrisk.theory.core.record import Record
from batchrisk.theory.parameters import PARAMETERS
from batchrisk.theory.symbols import SHORTHANDS, SYMBOLS


class OwnWorking(steps.Working):
    def __init__(self, where: Iterable[Any]) -> None:
        self._lemmas: dict[str, Argument] = {}
        self._domains: dict[Quantity, tuple[sp.Rel, ...]] = {}
        self._known: dict[str, sp.Expr] = {**SYMBOLS, **SHORTHANDS}
        super().__init__(Domain(self._conditions_from(where), tuple(PARAMETERS.values())))

    def _argument(self, title: str, target: Record | None) -> Argument:
        if not self._steps:
            raise ValueError("a derivation needs at least one step")
        own = tuple(self._steps)
        lemmas = {id(lemma): lemma for lemma in (*lemmas_of(own), *self._lemmas.values())}
        return Argument(title, own, target, tuple(lemmas.values()), from_user=True)

    def _use(self, record: Record, lemma: Argument) -> sp.Expr:
        self._lemmas[record.name] = lemma
        self._domains[record.value] = record.conditions
        return record.value

    def _read(self, value: Any) -> sp.Basic:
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
