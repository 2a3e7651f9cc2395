"""A costly function of one variable at very many points, from polynomials through a few of them."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from batchrisk.numerics.formulas.compiled import Floats

_DEGREE, _TAIL, _TOLERANCE = 16, 4, 1e-13
# A panel with fewer points than this costs no more to compute point by point.
_FEWEST_POINTS, _SPLIT = 64, 8
# These include both ends, so that a change which begins inside a panel cannot hide at its edge.
_NODES = chebyshev.chebpts2(_DEGREE + 1)


def by_panels(function: Callable[[Floats], Floats], points: Floats, apart: float) -> Floats:
    """The function's values, interpolated wherever its Chebyshev series has died out.

    It must have no feature that both begins and ends between two nodes, except at `apart`, which
    no panel spans. Near a kink or a pole the panels shrink until each point is computed itself.
    """
    distinct, positions = np.unique(points, return_inverse=True)
    values = np.empty(len(distinct))
    below, above = (np.searchsorted(distinct, apart, side) for side in ("left", "right"))
    panels, singly = np.split(np.arange(len(distinct)), [below, above]), []
    while panels:
        singly += [panel for panel in panels if len(panel) < _FEWEST_POINTS]
        panels = [panel for panel in panels if len(panel) >= _FEWEST_POINTS]
        found = _interpolated(function, [distinct[panel] for panel in panels]) if panels else []
        smaller = []
        for panel, inside in zip(panels, found, strict=True):
            if inside is None:
                smaller += np.array_split(panel, _SPLIT)
            else:
                values[panel] = inside
        panels = smaller
    if len(rest := np.concatenate(singly)):
        values[rest] = function(distinct[rest])
    return values[positions]


def _interpolated(
    function: Callable[[Floats], Floats], panels: list[Floats]
) -> list[Floats | None]:
    """The values in each panel of sorted points, or None where a polynomial will not do."""
    nodes = np.array([np.interp(_NODES, (-1, 1), panel[[0, -1]]) for panel in panels])
    samples = function(nodes.ravel()).reshape(nodes.shape)
    return [_polynomial_values(panel, at) for panel, at in zip(panels, samples, strict=True)]


def _polynomial_values(panel: Floats, samples: Floats) -> Floats | None:
    if not np.isfinite(samples).all():
        return None
    series = chebyshev.chebfit(_NODES, samples, _DEGREE)
    one_sign = (samples > 0).all() or (samples < 0).all()
    smallest = np.abs(samples).min() if one_sign else 0
    if np.abs(series[-_TAIL:]).max() > _TOLERANCE * smallest:
        return None
    return np.asarray(chebyshev.chebval(np.interp(panel, panel[[0, -1]], (-1, 1)), series))
