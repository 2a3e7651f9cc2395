"""Quadrature rules for standard normal variables, in levels of rising resolution."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg import eigh_tridiagonal

from batchrisk.numerics.formulas.compiled import Floats

# The normal's mass beyond this is 2e-19.
REACH = 9.0

# By dimension. With few axes these count panels on each half-axis; with more, nodes.
_LEVELS = {
    1: (8, 25, 81, 251, 801),
    2: (4, 7, 13, 23, 37),
    3: (8, 13, 21, 32),
    4: (6, 8, 10, 12),
    5: (4, 5, 6),
}
_PANEL_NODES = 8
_JUMP_CELLS, _JUMP_HALVINGS, _MOST_JUMPS = 1001, 36, 40
# Where the other axis is held in the search for jumps: anywhere that is special to no link.
_OFF_AXIS = 0.37
MOST_AXES = max(_LEVELS)


def levels(axes: int) -> range:
    return range(len(_LEVELS[axes]))


def normal_grid(
    axes: int, level: int, function: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """Nodes (one a row) and weights for integrating `function` of such rows.

    Each axis is cut at zero, where links tend to have kinks. With few axes, each is also cut where
    the function jumps along it.
    """
    count = _LEVELS[axes][level]
    if axes <= 2:
        along = [_panels(count, _jumps(function, axes, axis)) for axis in range(axes)]
    else:
        half, weights = _half_normal_gauss(count)
        along = [(np.concatenate([-half, half]), np.tile(weights, 2))] * axes
    nodes, shares = (
        np.stack(np.meshgrid(*part), -1).reshape(-1, axes) for part in zip(*along, strict=True)
    )
    return nodes, shares.prod(axis=1)


def normal_pieces(edges: Floats, order: int) -> tuple[Floats, Floats]:
    """Gauss-Legendre between successive edges on the last axis, weighted by the normal density."""
    unit, unit_weights = _legendre(order)
    radius = np.diff(edges)[..., None] / 2
    nodes = edges[..., :-1, None] + radius * (1 + unit)
    weights = radius * unit_weights * np.exp(-(nodes**2) / 2) / np.sqrt(2 * np.pi)
    return nodes.reshape(*edges.shape[:-1], -1), weights.reshape(*edges.shape[:-1], -1)


@cache
def _legendre(order: int) -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(order)


def _panels(count: int, jumps: Floats) -> tuple[Floats, Floats]:
    even = np.linspace(0, REACH, count + 1)
    # Without the narrow panels, every level would take a steep rise near zero for a jump at zero.
    half = np.append(even, even[1] / np.array([256, 16]))
    return normal_pieces(np.unique(np.concatenate([-half, half, jumps])), _PANEL_NODES)


def _jumps(function: Callable[[Floats], Floats], axes: int, axis: int) -> Floats:
    """Halve each cell of a grid towards its larger change: only a jump keeps its size."""

    def along(points: Floats) -> Floats:
        return function(np.where(np.arange(axes) == axis, points[:, None], _OFF_AXIS))

    grid = np.linspace(-REACH, REACH, _JUMP_CELLS + 1)
    low, high = grid[:-1], grid[1:]
    first_change = np.abs(along(high) - along(low))
    for _ in range(_JUMP_HALVINGS):
        middle = (low + high) / 2
        value = along(middle)
        left = np.abs(value - along(low)) >= np.abs(along(high) - value)
        low, high = np.where(left, low, middle), np.where(left, middle, high)
    change = np.abs(along(high) - along(low))
    found = high[change > np.maximum(first_change / 100, 1e-12 * np.abs(along(high)))]
    return found[np.argsort(np.abs(found))[:_MOST_JUMPS]]


@cache
def _half_normal_gauss(count: int) -> tuple[Floats, Floats]:
    """Gauss's rule for the density on the positive half-axis, by Stieltjes' recurrence."""
    x, weights = normal_pieces(np.linspace(0, 2 * REACH, 41), 24)
    previous, current = np.zeros_like(x), np.sqrt(weights / weights.sum())
    diagonal, beside = np.zeros(count), np.zeros(count + 1)
    for degree in range(count):
        diagonal[degree] = x @ current**2
        following = (x - diagonal[degree]) * current - beside[degree] * previous
        beside[degree + 1] = np.linalg.norm(following)
        previous, current = current, following / beside[degree + 1]
    nodes, vectors = eigh_tridiagonal(diagonal, beside[1:-1])
    return nodes.astype(np.float64), vectors[0] ** 2 / 2
