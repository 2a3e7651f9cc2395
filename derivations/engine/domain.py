"""Where a claim is made: the symbols' own ranges, and further conditions."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import sympy as sp

from batchrisk.theory.core.parameter import Parameter
from batchrisk.theory.core.quantity import unfold
from batchrisk.theory.core.record import Record

Point = dict[sp.Symbol, sp.Expr]

_TRIES_PER_POINT = 15
_SPREADS = (0, 1, 2, 0, 3, 1, 9)
_ROUND = tuple(map(sp.Rational, ("0", "1/2", "1", "1", "2", "2", "3", "4", "10")))


@dataclass(frozen=True)
class _End:
    value: sp.Expr
    closed: bool


@dataclass(frozen=True)
class Domain:
    """`table` gives symbols their ranges, by name. Any other symbol has its own assumptions."""

    conditions: tuple[sp.Rel, ...] = ()
    table: tuple[Parameter, ...] = ()

    @staticmethod
    def of(record: Record) -> "Domain":
        return Domain(record.conditions, record.table)

    def without(self, symbol: sp.Symbol) -> "Domain":
        kept = tuple(rel for rel in self.conditions if symbol not in rel.free_symbols)
        return Domain(kept, self.table)

    def chart(self, symbols: Iterable[sp.Symbol], backwards: bool = False) -> Point:
        """The symbols in terms of free ones of known sign, covering the domain or more of space.

        A sign that is evident in the free symbols therefore holds on the whole domain. Only an
        interval that is closed at both ends loses one of them, which continuity restores.
        """
        chart: Point = {}
        for symbol, low, high in self._intervals(symbols, backwards):
            inside = _between(symbol, low, high)
            chart = {key: value.xreplace({symbol: inside}) for key, value in chart.items()}
            chart[symbol] = inside
        return chart

    def loses_an_end(self, symbols: Iterable[sp.Symbol], backwards: bool) -> bool:
        """If so, the chart cannot show a strict inequality."""
        return any(
            low and high and low.closed and high.closed and low != high
            for _, low, high in self._intervals(symbols, backwards)
        )

    def _intervals(
        self, symbols: Iterable[sp.Symbol], backwards: bool
    ) -> Iterator[tuple[sp.Symbol, _End | None, _End | None]]:
        """Each condition bounds the first of its symbols, in terms of the later ones."""
        pending = [unfold(condition) for condition in self.conditions]
        pending = [condition for condition in pending if condition.is_Relational]
        ordered = self._in_order({*symbols}.union(*(rel.free_symbols for rel in pending)))
        for symbol in ordered[::-1] if backwards else ordered:
            ends = _own_ends(self.parameter(symbol))
            for condition in [rel for rel in pending if symbol in rel.free_symbols]:
                pending.remove(condition)
                ends |= _ends_from(condition, symbol)
            yield symbol, ends.get(">"), ends.get("<")

    def points(self, symbols: Iterable[sp.Symbol], wanted: int) -> Iterator[Point]:
        """Up to `wanted` exact points of the domain, over several orders of magnitude."""
        chart = self.chart(symbols)
        free = self._in_order(set().union(*(value.free_symbols for value in chart.values())))
        conditions = [unfold(condition) for condition in self.conditions]
        definitions = [rel for rel in conditions if rel.is_Equality and rel.lhs in chart]
        rng, found = random.Random(0), 0
        for attempt in range(wanted * _TRIES_PER_POINT if free else 1):
            drawn = {
                symbol: _draw(symbol, rng, spread=_SPREADS[attempt % len(_SPREADS)])
                for symbol in free
            }
            point = {symbol: value.xreplace(drawn) for symbol, value in chart.items()}
            if attempt > len(_SPREADS) and attempt % 2:
                # Claims tend to break at round numbers, which random draws never hit.
                point |= {symbol: rng.choice(_ROUND) for symbol in point if rng.random() < 0.6}
            point |= {s: sp.ceiling(v) for s, v in point.items() if self._is_whole(s) and v.is_real}
            # Rounding must not break an equation that defines one symbol by the others.
            point |= {rel.lhs: rel.rhs.xreplace(point) for rel in definitions}
            in_range = all(
                value.is_real and self.parameter(s).within_bounds(value)
                for s, value in point.items()
            )
            if in_range and all(_is_met(condition, point) for condition in conditions):
                yield point
                if (found := found + 1) == wanted:
                    return

    def _is_whole(self, symbol: sp.Symbol) -> bool:
        declared = any(rel.rhs == sp.floor(symbol) for rel in self.conditions)
        return declared or self.parameter(symbol).whole

    def _in_order(self, symbols: set[sp.Symbol]) -> list[sp.Symbol]:
        ranks = {parameter.name: rank for rank, parameter in enumerate(self.table)}
        return sorted(symbols, key=lambda symbol: (ranks.get(symbol.name, -1), symbol.name))

    def parameter(self, symbol: sp.Symbol) -> Parameter:
        listed = (
            entry for entry in self.table if entry.name == symbol.name and not symbol.is_Dummy
        )
        return next(listed, None) or _from_assumptions(symbol)


def _from_assumptions(symbol: sp.Symbol) -> Parameter:
    ends = {
        "above": "positive",
        "at_least": "nonnegative",
        "below": "negative",
        "at_most": "nonpositive",
    }
    known = next(({end: 0} for end, fact in ends.items() if getattr(symbol, f"is_{fact}")), {})
    return Parameter(symbol.name, "", "", whole=bool(symbol.is_integer), **known)


def _own_ends(parameter: Parameter) -> dict[str, _End]:
    return {
        relation[0]: _End(sp.Rational(limit), "=" in relation)
        for relation, limit in parameter.bounds
    }


def _ends_from(condition: sp.Rel, symbol: sp.Symbol) -> dict[str, _End]:
    """The bound that a condition puts on the symbol, if it is linear in it; else none."""
    difference = condition.lhs - condition.rhs
    if not difference.is_polynomial(symbol) or sp.degree(difference, symbol) != 1:
        return {}
    slope, offset = sp.Poly(difference, symbol).all_coeffs()
    if not (slope.is_positive or slope.is_negative):
        return {}
    end = _End(sp.factor(-offset / slope), "=" in condition.rel_op)
    if condition.rel_op == "==":
        return {">": end, "<": end}
    if condition.rel_op == "!=":
        return {}
    return {">" if (condition.rel_op[0] == ">") == bool(slope.is_positive) else "<": end}


def _between(symbol: sp.Symbol, low: _End | None, high: _End | None) -> sp.Expr:
    closed = any(end and end.closed for end in (low, high))
    free = sp.Dummy(symbol.name, **{"nonnegative" if closed else "positive": True})
    if low and high:
        reached, other = (high, low) if high.closed else (low, high)
        return other.value + (reached.value - other.value) / (1 + free)
    if low or high:
        return low.value + free if low else high and high.value - free
    return sp.Dummy(symbol.name, real=True)


def _draw(symbol: sp.Symbol, rng: random.Random, spread: int) -> sp.Rational:
    size = sp.Rational(rng.randint(1, 997), 251) * sp.Rational(10) ** rng.randint(-spread, spread)
    if symbol.is_nonnegative and not symbol.is_positive and spread and rng.random() < 0.1:
        return sp.S.Zero
    return size if symbol.is_nonnegative else size * rng.choice((-1, 1))


def _is_met(condition: sp.Basic, point: Point) -> bool:
    try:
        return bool(condition.xreplace(point))
    except TypeError:  # A side is not real here.
        return False
