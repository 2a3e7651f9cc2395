"""The best batch size for a formula whose stationary points are not known."""

import numpy as np

from batchrisk.numerics.formulas.compiled import ROUNDING, Compiled, Floats, exceeds
from batchrisk.numerics.formulas.points import Points, describe, evaluate, holds, with_values
from batchrisk.numerics.search.brackets import least_on_grid

_EVERY_WHOLE = 2000
_FARTHEST = 1e12
_GRID, _ZOOMS = 1500, 12


def minimise_on_grid(formula: Compiled, point: Points) -> tuple[float, ...]:
    """The best whole b, its value, the best real b, its value, for one problem."""
    fixed = {name: values[0] for name, values in point.items()}

    def values_at(b: Floats) -> Floats:
        points = with_values({"b": b}, **fixed)
        valid = holds(formula, points)
        values = np.full(len(b), np.inf)
        values[valid] = evaluate(formula, {name: column[valid] for name, column in points.items()})
        return values

    low, high = fixed["min_b"], fixed["max_b"]
    edge = (1 + 2 * ROUNDING) / fixed["gamma"]
    far = min(high, _FARTHEST * max(low, edge))
    # Dense next to the interpolation point, where the dip can be very narrow.
    real = np.concatenate(
        [np.geomspace(low, max(low, far), _GRID), edge * (1 + np.geomspace(1e-15, 1, 200))]
    )
    real = np.unique(real[(real >= low) & (real <= far)])
    if real.size:
        real = np.union1d(real, least_on_grid(lambda b: values_at(b[0])[None], real[None], _ZOOMS))
    whole = np.concatenate(
        [np.floor(real), np.ceil(real), np.ceil(max(low, edge)) + np.arange(_EVERY_WHOLE)]
    )
    whole = np.unique(whole[(whole >= low) & (whole <= far)])
    if not np.isfinite(values_at(whole)).any():
        where = describe({name: fixed[name] for name in ("gamma", "min_b", "max_b")})
        raise ValueError(
            f"no whole b in the domain of {formula.name} lies between min_b and max_b at {where}"
        )

    limit = values_at(np.array([np.inf]))[0] if formula.infinite and high == np.inf else np.inf
    best = []
    for sizes in (whole, np.union1d(real, whole)):
        values = values_at(sizes)
        # Far out, a falling curve is level with its limit to within rounding.
        still_falling = not exceeds(limit, values.min() + 8 * ROUNDING * abs(values.min()))
        if still_falling and exceeds(values[np.isfinite(values)][0], limit):
            best += [np.inf, limit]
        else:
            first = np.argmax(~exceeds(values, values.min()))
            best += [sizes[first], values[first]]
    return tuple(best)
