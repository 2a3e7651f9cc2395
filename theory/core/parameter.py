"""An argument of the formulas, with its range. Free of SymPy, so numeric code can share it."""

import math
import operator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

End = int | Fraction
RELATIONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
RELATIONS |= {"==": operator.eq, "!=": operator.ne}


@dataclass(frozen=True)
class Parameter:
    """An argument with its range; an end that is None is unbounded."""

    name: str
    latex: str
    meaning: str
    above: End | None = None
    at_least: End | None = None
    below: End | None = None
    at_most: End | None = None
    whole: bool = False
    default: int | None = None

    @property
    def bounds(self) -> list[tuple[str, End]]:
        """Each end as (relation, limit), to be read with the parameter on the left."""
        ends = [(">", self.above), (">=", self.at_least), ("<", self.below), ("<=", self.at_most)]
        return [(relation, limit) for relation, limit in ends if limit is not None]

    @property
    def ends(self) -> tuple[float, float]:
        limits = {relation[0]: float(limit) for relation, limit in self.bounds}
        return limits.get(">", -math.inf), limits.get("<", math.inf)

    def within_bounds(self, values: Any) -> Any:
        """For one number or, entry by entry, an array."""
        inside = True
        for relation, limit in self.bounds:
            inside = RELATIONS[relation](values, limit) & inside
        return inside

    def refusal(self, name: str, shown: str, infinite: bool) -> ValueError:
        kind = "whole" if self.whole else "real" if infinite else "finite"
        allowed = f" with {self.range_text(name)}" if self.bounds else ""
        return ValueError(f"{name} = {shown} is out of range: it must be a {kind} number{allowed}")

    def range_text(self, symbol: str | None = None) -> str:
        """The range as an inequality.

        >>> Parameter("xi", "x", "a share", above=0, at_most=1).range_text()
        '0 < xi <= 1'
        """
        symbol = symbol or self.name
        match self.bounds:
            case [(lower, low), (upper, high)]:
                return f"{low} {lower.replace('>', '<')} {symbol} {upper} {high}"
            case [(relation, limit)]:
                return f"{symbol} {relation} {limit}"
        return ""
