"""The least value of a function of several named arguments, each in a list or an interval."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from batchrisk.numerics.formulas.compiled import Floats, exceeds
from batchrisk.numerics.formulas.points import Points, count, each, select
from batchrisk.numerics.search.brackets import least_on_grid

Objective = Callable[[Points], Floats]

MAX_COMBINATIONS = 2_000_000

_GRID, _DIPS, _ZOOMS, _PROBLEMS_AT_ONCE = 601, 3, 9, 256
# An end without a bound is searched this many powers of ten out, and a line of both signs less far.
_DECADES, _SIGNED_DECADES = 12, 6
# An evolution's unit interval overhangs the ends, so that it can land on them exactly.
_OVERHANG = 0.01


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    whole: bool = False

    def at(self, unit: Floats) -> Floats:
        """Points of the interval, spread over its orders of magnitude, and densest near 1."""
        low, high = self.low, self.high
        if low == -math.inf and high == math.inf:
            values = np.tan((2 * unit - 1) * math.atan(10**_SIGNED_DECADES))
        elif low == -math.inf:
            values = -Interval(-high, math.inf).at(unit)
        elif high == math.inf and not self.whole:
            decades = _DECADES * np.sinh(3 * (2 * unit - 1)) / math.sinh(3)
            values = low + np.where(unit > 0, 10**decades, 0)
        elif low > 0 and high > 100 * low:
            values = low * (min(high, low * 10.0**_DECADES) / low) ** unit
        elif high - low > 100:
            spread = np.sinh(math.asinh(low) * (1 - unit) + math.asinh(high) * unit)
            values = np.select([unit == 0, unit == 1], [low, high], spread)
        else:
            values = low + (high - low) * unit
        return np.clip(np.rint(values) if self.whole else values, low, high)


Axis = Interval | Floats


def minimise_over(objective: Objective, axes: Mapping[str, Axis], points: Points) -> Points:
    """The best value on each axis, for each problem. The objective is NaN where it is undefined.

    Lists are tried in full, and one interval on a grid that is refined around its dips. More
    intervals take a seeded differential evolution, which is not certain to find the least dip.
    """
    intervals = {name: axis for name, axis in axes.items() if isinstance(axis, Interval)}
    lists = {name: axis for name, axis in axes.items() if not isinstance(axis, Interval)}

    def defined(at: Points) -> Floats:
        return np.nan_to_num(objective(at), nan=np.inf, posinf=np.inf, neginf=-np.inf)

    if len(intervals) > 1:
        found = [_by_evolution(defined, axes, point) for point in each(points)]
        return {name: np.array([best[name] for best in found]) for name in axes}

    combinations, problems = math.prod(map(len, lists.values())), count(points)
    limit = MAX_COMBINATIONS // (_GRID // 6 if intervals else 1)
    if lists and combinations * problems > limit:
        raise ValueError(
            f"there are {combinations * problems:,} combinations to try, and the limit is {limit:,}"
        )
    tried = {name: np.repeat(values, combinations) for name, values in points.items()}
    grids = np.meshgrid(*lists.values(), indexing="ij")
    tried |= {name: np.tile(it.ravel(), problems) for name, it in zip(lists, grids, strict=True)}
    for name, interval in intervals.items():
        starts = range(0, count(tried), _PROBLEMS_AT_ONCE)
        runs = (select(tried, slice(start, start + _PROBLEMS_AT_ONCE)) for start in starts)
        tried[name] = np.concatenate([[], *(_along(defined, name, interval, run) for run in runs)])
    best = _first_least(defined(tried).reshape(problems, combinations)) if lists else 0
    return {
        name: tried[name].reshape(problems, combinations)[np.arange(problems), best]
        for name in axes
    }


def _first_least(values: Floats) -> NDArray[np.intp]:
    return np.asarray(np.argmax(~exceeds(values, values.min(axis=1, keepdims=True)), axis=1))


def _along(objective: Objective, name: str, interval: Interval, points: Points) -> Floats:
    def values_at(units: Floats) -> Floats:
        repeated = {key: np.repeat(it, units.size // count(points)) for key, it in points.items()}
        return objective(repeated | {name: interval.at(units.ravel())}).reshape(units.shape)

    grid = np.linspace(0, 1, _GRID)
    values = values_at(np.tile(grid, (count(points), 1)))
    # The deepest dip can be too narrow for the grid to show it as such, so several are refined.
    padded = np.pad(values, ((0, 0), (1, 1)), constant_values=np.inf)
    is_dip = (values < padded[:, :-2]) & (values <= padded[:, 2:])
    dips = np.argsort(np.where(is_dip, values, np.inf), axis=1, kind="stable")[:, :_DIPS]
    around = np.clip(
        grid[np.sort(dips).reshape(-1, 1)] + np.linspace(-1, 1, 21) / (_GRID - 1), 0, 1
    )
    refined = least_on_grid(values_at, around, _ZOOMS).reshape(-1, _DIPS)
    # Beside an end, rounding must not hide that the end itself is best.
    ends = np.rint(refined)
    is_end = (np.abs(refined - ends) < grid[1]) & ~exceeds(values_at(ends), values_at(refined))
    refined = np.where(is_end, ends, refined)
    return interval.at(refined[np.arange(count(points)), _first_least(values_at(refined))])


def _by_evolution(
    objective: Objective, axes: Mapping[str, Axis], point: Points
) -> dict[str, float]:
    from scipy.optimize import Bounds, differential_evolution

    def settings(units: Floats) -> Points:
        return {
            name: axis.at(np.clip((unit - _OVERHANG) / (1 - 2 * _OVERHANG), 0, 1))
            if isinstance(axis, Interval)
            else axis[(unit * len(axis)).astype(int).clip(0, len(axis) - 1)]
            for (name, axis), unit in zip(axes.items(), units, strict=True)
        }

    def values_at(units: Floats, /) -> Any:
        repeated = {name: np.repeat(values, units.shape[1]) for name, values in point.items()}
        # This keeps the order of the values, and the statistics of a population finite.
        return np.arcsinh(np.clip(objective(repeated | settings(units)), -1e300, 1e300))

    runs = (
        differential_evolution(
            values_at,
            Bounds(np.zeros(len(axes)), np.ones(len(axes))),
            strategy=strategy,
            popsize=40,
            recombination=0.95,
            tol=1e-12,
            maxiter=600,
            seed=0,
            polish=False,
            vectorized=True,
            updating="deferred",
        )
        for strategy in ("randtobest1bin", "rand1bin")
    )
    best = min(runs, key=lambda run: run.fun)
    return {name: values.item() for name, values in settings(best.x[:, None]).items()}
