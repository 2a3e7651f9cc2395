"""Steps, and `Working`, in which a derivation is written one step at a time.

Each step returns its result as a named quantity. Later steps are written in those names, which
is what connects them, and what keeps their equations short.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

from batchrisk.derivations.engine import claims
from batchrisk.derivations.engine.decide import Verdict
from batchrisk.derivations.engine.domain import Domain
from batchrisk.derivations.engine.limits import Limit
from batchrisk.derivations.engine.moments import Variable
from batchrisk.theory.core.parameter import Parameter
from batchrisk.theory.core.premise import Kind, Premise
from batchrisk.theory.core.quantity import Quantity
from batchrisk.theory.core.record import Record

Value = Any


class Result(Quantity):
    """A quantity that only a step can establish."""


@dataclass(frozen=True)
class Step:
    """A claim and the sentence that gives its reason.

    It is made under the result's `conditions` and its own further `provisos`.
    """

    reason: str
    claim: claims.Claim
    name: str = ""
    notation: str = ""
    conditions: tuple[sp.Rel, ...] = ()
    provisos: tuple[sp.Rel, ...] = ()
    from_user: bool = False
    table: tuple[Parameter, ...] = ()

    @property
    def result(self) -> Result:
        return Result(self.name, self.notation, self.claim.value)

    @property
    def content(self) -> object:
        """Equal for steps that read the same, in whichever derivations they stand."""
        return self.reason, self.claim, self.notation, self.provisos

    @property
    def verdict(self) -> Verdict:
        return _decided(self.claim, Domain((*self.conditions, *self.provisos), self.table))


@lru_cache(maxsize=4096)
def _decided(claim: claims.Claim, domain: Domain) -> Verdict:
    return claim.decide(domain)


class Working:
    """Steps under construction. A `value` may be a record, which then also names the result.

    `name` is the result's notation in LaTeX; a result without one is written out where it is used.
    `where` adds conditions for one step.
    """

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._steps: list[Step] = []
        self._variables: list[Variable] = []

    def define(self, name: str, value: Value) -> sp.Expr:
        """A shorthand, which needs no check."""
        return self._remember(name, Quantity(*self._names(name), self._read(value)))

    def normal(self, name: str) -> sp.Symbol:
        """A standard normal variable, independent of the others."""
        return self._variable(Variable(sp.Symbol(name, real=True)))

    def chi(self, name: str, degrees: Value) -> sp.Symbol:
        """The length of `degrees` standard normals, independent of the others."""
        return self._variable(Variable(sp.Symbol(name, positive=True), self._read(degrees)))

    def assume(
        self,
        reason: str,
        value: Value,
        *,
        name: str = "",
        citation: str | Premise,
        kind: Kind = "cited",
    ) -> sp.Expr:
        """A value taken on trust. It is listed with every result that rests on it.

        `kind` is "cited" (a theorem), "unproved", "numerical" (a finding) or "hypothesis".
        """
        premise = citation if isinstance(citation, Premise) else Premise(citation, kind)
        assumed = self._value(value)
        claim = claims.Assumption(assumed, premise, self._random_in(assumed))
        return self._add(reason, claim, value, name)

    def identity(
        self, reason: str, left: Value, value: Value, *, name: str = "", where: Iterable[Value] = ()
    ) -> sp.Expr:
        """`left` equals `value`. It may hold a `sympy.Derivative`."""
        claim = claims.Comparison(self._read(left), "==", self._value(value))
        return self._add(reason, claim, value, name, where)

    def inequality(
        self, reason: str, left: Value, relation: str, right: Value, *, where: Iterable[Value] = ()
    ) -> sp.Expr:
        """`left` is <, <=, > or >= `right` throughout the domain. The result is `right`."""
        if relation not in ("<", "<=", ">", ">="):
            raise ValueError(f"relation must be one of <, <=, > and >=, not {relation!r}")
        claim = claims.Comparison(self._read(left), relation, self._value(right))
        self._add(reason, claim, right, "", where)
        return claim.value

    def substitute(
        self,
        reason: str,
        expr: Value,
        at: Mapping[Value, Value],
        value: Value,
        *,
        name: str = "",
        where: Iterable[Value] = (),
    ) -> sp.Expr:
        """`expr` equals `value` once the symbols in `at` are replaced."""
        pairs = tuple((self._symbol(symbol), self._read(new)) for symbol, new in at.items())
        claim = claims.Substitution(self._read(expr), pairs, self._value(value))
        return self._add(reason, claim, value, name, where)

    def expectation(
        self,
        reason: str,
        expr: Value,
        value: Value,
        *,
        name: str = "",
        given: Value = None,
        where: Iterable[Value] = (),
    ) -> sp.Expr:
        """The mean of a polynomial in the random variables, holding those in `given` fixed."""
        expr, given = self._read(expr), None if given is None else self._read(given)
        fixed = set() if given is None else given.free_symbols
        over = tuple(variable for variable in self._random_in(expr) if variable.symbol not in fixed)
        claim = claims.Expectation(expr, over, self._value(value), given)
        return self._add(reason, claim, value, name, where)

    def ode(
        self,
        reason: str,
        rate: Value,
        value: Value,
        *,
        unknown: Value,
        variable: Value,
        start: tuple[Value, Value],
        name: str = "",
    ) -> sp.Expr:
        """`value` solves d(unknown)/d(variable) = `rate` through `start` = (variable, unknown)."""
        symbols, initial = map(self._symbol, (unknown, variable)), tuple(map(self._read, start))
        claim = claims.OdeSolution(
            next(symbols), next(symbols), self._read(rate), initial, self._value(value)
        )
        return self._add(reason, claim, value, name)

    def limit(
        self,
        reason: str,
        expr: Value,
        variable: Value,
        point: Value,
        value: Value,
        *,
        side: str = "+",
        name: str = "",
        where: Iterable[Value] = (),
    ) -> sp.Expr:
        """`expr` tends to `value` as `variable` nears `point`, from above ("+") or below ("-")."""
        if side not in ("+", "-"):
            raise ValueError(f"side must be '+' or '-', not {side!r}")
        towards = self._symbol(variable), self._read(point), side
        claim = Limit(self._read(expr), *towards, self._value(value))
        return self._add(reason, claim, value, name, where)

    def solve(
        self,
        reason: str,
        expr: Value,
        unknown: Value,
        value: Value,
        *,
        name: str = "",
        where: Iterable[Value] = (),
    ) -> sp.Expr:
        """`expr` is zero where `unknown` is `value`."""
        claim = claims.Solution(self._read(expr), self._symbol(unknown), self._value(value))
        return self._add(reason, claim, value, name, where)

    def stationary(
        self,
        reason: str,
        expr: Value,
        unknown: Value,
        value: Value,
        *,
        kind: str = "stationary",
        name: str = "",
        where: Iterable[Value] = (),
    ) -> sp.Expr:
        """`expr` is stationary at `value`; `kind` may add a local "minimum" or "maximum"."""
        if kind not in ("stationary", "minimum", "maximum"):
            raise ValueError(f"kind must be stationary, minimum or maximum, not {kind!r}")
        claim = claims.Solution(self._read(expr), self._symbol(unknown), self._value(value), kind)
        return self._add(reason, claim, value, name, where)

    def _read(self, value: Value) -> sp.Basic:
        return sp.sympify(value, strict=True)

    def _conditions_from(self, values: Iterable[Value]) -> tuple[sp.Rel, ...]:
        return tuple(values)

    def _names(self, name: str) -> tuple[str, str]:
        """The name in plain text, and in LaTeX."""
        return name, name

    def _value(self, value: Value) -> sp.Expr:
        return value.value.definition if isinstance(value, Record) else self._read(value)

    def _symbol(self, value: Value) -> sp.Symbol:
        if not (symbol := self._read(value)).is_Symbol:
            raise ValueError(f"{value} is not a symbol")
        return symbol

    def _variable(self, variable: Variable) -> sp.Symbol:
        if variable not in self._variables:
            if variable.symbol.name in [known.symbol.name for known in self._variables]:
                raise ValueError(f"there is already a random variable {variable.symbol}")
            self._variables.append(variable)
        return variable.symbol

    def _add(
        self, reason: str, claim: claims.Claim, value: Value, name: str, where: Iterable[Value] = ()
    ) -> sp.Expr:
        names = (
            (value.name, value.value.notation) if isinstance(value, Record) else self._names(name)
        )
        conditions, table = self._domain.conditions, self._domain.table
        provisos = self._conditions_from(where)
        step = self._adopt(Step(reason, claim, *names, conditions, provisos, table=table))
        if step not in self._steps:
            self._steps.append(step)
        return step.result

    def _adopt(self, step: Step) -> Step:
        return step

    def _remember(self, name: str, value: sp.Expr) -> sp.Expr:
        return value

    def _random_in(self, expr: sp.Basic) -> tuple[Variable, ...]:
        return tuple(
            variable for variable in self._variables if variable.symbol in expr.free_symbols
        )


class Script(Working):
    """The working of a shipped derivation."""

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(self._steps)

    def claim(self, reason: str, claim: claims.Claim, name: str) -> sp.Expr:
        """A step of a kind that has no method of its own."""
        return self._add(reason, claim, None, name)
