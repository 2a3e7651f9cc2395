"""The best batch size at a finite n, by trying every one."""

import math
from dataclasses import dataclass

import numpy as np

from batchrisk.numerics.estimators.stages import BatchAverage, Estimator, NoFormula
from batchrisk.numerics.formulas.compiled import Floats, exceeds
from batchrisk.numerics.formulas.points import Points, describe
from batchrisk.numerics.risk.finite import along, layout_risk, searchable
from batchrisk.numerics.risk.layout import even_layout, layout_of


@dataclass(frozen=True)
class Curve:
    """Risk against every whole b that was tried; NaN where no formula covers the size."""

    n: int
    sizes: Floats
    risks: Floats

    def best(self, low: float = 0, high: float = math.inf) -> tuple[int, float] | None:
        """The least risk for b in [low, high]; a tie goes to the smaller b."""
        covered = (self.sizes >= low) & (self.sizes <= high) & ~np.isnan(self.risks)
        if not covered.any():
            return None
        return self.first_within(float(self.risks[covered].min()), low)

    def first_within(self, risk: float, low: float = 0) -> tuple[int, float]:
        good = (self.sizes >= low) & ~np.isnan(self.risks) & ~exceeds(self.risks, risk)
        index = np.argmax(good)
        return int(self.sizes[index]), float(self.risks[index])

    def dips(self) -> tuple[tuple[int, float], ...]:
        """b and n/b behave alike, so there may be a dip on each side of sqrt(n)."""
        root = math.sqrt(self.n)
        left, right = self.best(high=root), self.best(low=root)
        middle = self.best(root / math.sqrt(2), root * math.sqrt(2))
        if left and right and middle and max(left[1], right[1]) < middle[1]:
            return left, right
        return tuple(filter(None, [self.best()]))

    def uncovered(self) -> tuple[tuple[int, int], ...]:
        """The sizes that were left out, as (first, last) of each run."""
        changes = np.flatnonzero(np.diff(np.isnan(self.risks), prepend=False, append=False))
        return tuple(
            (int(self.sizes[start]), int(self.sizes[stop - 1]))
            for start, stop in changes.reshape(-1, 2)
        )


def risks_at(tree: Estimator, point: Points, sizes: Floats) -> Floats:
    return along(lambda run: layout_risk(tree, run, layout_of(run["n"], run["b"])), point, b=sizes)


def curve_for(tree: Estimator, point: Points) -> Curve:
    """`point` is one problem, with `min_b` and `max_b`."""
    n = searchable(point["n"][0])
    low, high = math.ceil(point["min_b"][0]), min(point["max_b"][0], _largest(tree, point))
    where = describe({name: point[name][0] for name in ("n", "p", "min_b", "max_b")})
    if low > high:
        raise ValueError(f"no whole b up to n lies between min_b and max_b at {where}")
    sizes = np.arange(float(low), math.floor(high) + 1)
    curve = Curve(n, sizes, risks_at(tree, point, sizes))
    if np.isnan(curve.risks).all():
        raise NoFormula(f"no finite-size formula covers any b at {where}; use simulate")
    return curve


def finite_optimum(tree: Estimator, point: Points, curve: Curve) -> tuple[float, ...]:
    """The best whole b and its risk, then the best of those and of the even splits n/m."""
    b, risk = curve.first_within(float(np.nanmin(curve.risks)))
    batches = np.arange(float(curve.n), 0, -1)
    high = min(point["max_b"][0], _largest(tree, point))
    batches = batches[(curve.n / batches >= point["min_b"][0]) & (curve.n / batches <= high)]
    even = along(
        lambda run: layout_risk(tree, run, even_layout(run["n"], run["m"])),
        point,
        m=batches,
        b=curve.n / batches,
    )
    if not np.isnan(even).all():
        # Just below n/m, the decimal b splits the rows exactly as the fraction does.
        real = _decimal_split(curve.n, int(batches[np.nanargmin(even)]))
        (real_risk,) = risks_at(tree, point, np.array([real]))
        if exceeds(risk, real_risk):
            return b, risk, real, real_risk
    return b, risk, b, risk


def _decimal_split(n: int, batches: int) -> float:
    return n / batches if n % batches == 0 else math.nextafter(n / batches, 0)


def _largest(tree: Estimator, point: Points) -> float:
    """BMN with one batch is min-norm again, so its search stops at n/2 unless limits lie beyond."""
    n = float(point["n"][0])
    whole_range = isinstance(tree.core, BatchAverage) or math.ceil(point["min_b"][0]) > n / 2
    return n if whole_range else n / 2
