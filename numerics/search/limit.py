"""The best batch size in the limit: a few candidates from theory, compared by their risk."""

from dataclasses import dataclass

import numpy as np

from batchrisk.numerics.formulas.compiled import ROUNDING, Floats, exceeds
from batchrisk.numerics.formulas.points import (
    Points,
    count,
    describe,
    evaluate,
    holds,
    regime_values,
    select,
)
from batchrisk.numerics.search.brackets import first_true, first_true_whole

# Points are taken in runs that stay in the processor's cache.
_RUN = 1 << 14


@dataclass(frozen=True)
class Objective:
    """The formulas to minimise, and those that locate their stationary points."""

    regimes: tuple[str, ...]
    root: str
    slope_below: str | None = None
    above_only: bool = False

    def at(self, points: Points, b: Floats) -> Floats:
        return regime_values(self.regimes, points | {"b": b})


def minimise(objective: Objective, points: Points) -> Floats:
    """Four rows: the best whole b, its risk, the best real b, its risk.

    `points` holds `min_b` and `max_b` beside the formulas' arguments.
    """
    best = np.empty((4, count(points)))
    for start in range(0, count(points), _RUN):
        run = slice(start, start + _RUN)
        best[:, run] = _minimise_run(objective, select(points, run))
    return best


def nearly_best(objective: Objective, points: Points, best_b: Floats, target: Floats) -> Floats:
    """The smallest whole b whose risk is at most `target`, which `best_b` meets."""
    low = np.ceil(_least_b(objective, points))
    # The risk falls towards one dip on each side of the interpolation point.
    last_below = np.clip(np.floor(1 / points["gamma"]), low, points["max_b"])
    first_dip, its_risk = minimise(objective, points | {"max_b": last_below})[:2]
    end = np.where(its_risk <= target, first_dip, best_b)
    return first_true_whole(lambda b: objective.at(points, b) <= target, low, end)


def _least_b(objective: Objective, points: Points) -> Floats:
    """The least real b that the limits and the objective's domain allow."""
    return np.maximum(points["min_b"], _edge(points)) if objective.above_only else points["min_b"]


def _edge(points: Points) -> Floats:
    """The least b that counts as above the interpolation point."""
    with np.errstate(over="ignore"):
        return (1 + 2 * ROUNDING) / points["gamma"]


def _minimise_run(objective: Objective, points: Points) -> Floats:
    low, high = _least_b(objective, points), points["max_b"]
    if (empty := np.ceil(low) > high).any():
        where = describe({name: points[name][empty][0] for name in ("gamma", "min_b", "max_b")})
        needs = ", with gamma*b > 1 as the bound needs," if objective.above_only else ""
        raise ValueError(f"no whole b{needs} lies between min_b and max_b at {where}")

    stationary = np.full(count(points), np.inf)
    has_root = holds(objective.root, points)
    stationary[has_root] = evaluate(objective.root, select(points, has_root))
    best = _around(objective, points, np.maximum(stationary, _edge(points)), low)

    contested = ~exceeds(points["gamma"] * low, 1)
    if contested.any():
        some, some_low = select(points, contested), low[contested]
        below = _around(objective, some, _best_below(objective, some, some_low), some_low)
        best[:2, contested] = _better(below[:2], best[:2, contested])
        best[2:, contested] = _better(below[2:], best[2:, contested])
    return best


def _best_below(objective: Objective, points: Points, low: Floats) -> Floats:
    """Below the interpolation point the risk rises with b, except SBMN's, which is convex."""
    if (slope := objective.slope_below) is None:
        return low
    high = np.maximum(low, 1 / points["gamma"])
    return first_true(lambda b: evaluate(slope, points | {"b": b}) >= 0, low, high)


def _around(objective: Objective, points: Points, b: Floats, low: Floats) -> Floats:
    """The best whole and real sizes next to `b`, within the limits."""
    high = points["max_b"]
    real = np.clip(b, low, high)
    down, up = (np.clip(side(real), np.ceil(low), np.floor(high)) for side in (np.floor, np.ceil))
    whole = _better(*(np.stack([size, objective.at(points, size)]) for size in (down, up)))
    return np.stack([*whole, real, objective.at(points, real)])


def _better(first: Floats, second: Floats) -> Floats:
    """Of two (b, risk) pairs, the one with less risk; a tie goes to the smaller b."""
    second_wins = exceeds(first[1], second[1])
    second_wins |= (second[0] < first[0]) & ~exceeds(second[1], first[1])
    return np.where(second_wins, second, first)
