"""Quadrature rules for standard normal variables, in levels of rising resolution."""

from functools import cache

import numpy as np
from scipy.linalg import eigh_tridiagonal

from batchrisk.numerics.compiled import Floats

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
MOST_AXES = max(_LEVELS)


def levels(axes: int) -> range:
    return range(len(_LEVELS[axes]))


def normal_grid(axes: int, level: int) -> tuple[Floats, Floats]:
    """Nodes (one a row) and weights. Each axis is cut at zero, where links tend to have kinks."""
    half_axis = _panels if axes <= 2 else _half_normal_gauss
    half, half_weights = half_axis(_LEVELS[axes][level])
    nodes, weights = np.concatenate([-half, half]), np.tile(half_weights, 2)
    index = np.indices([len(nodes)] * axes).reshape(axes, -1).T
    return nodes[index], weights[index].prod(axis=1)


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


def _panels(count: int) -> tuple[Floats, Floats]:
    even = np.linspace(0, REACH, count + 1)
    # Without the narrow panels, every level would take a jump near zero for a jump at zero.
    return normal_pieces(np.insert(even, 1, even[1] / np.array([256, 16])), _PANEL_NODES)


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
