# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Moreau envelopes: piecewise-quadratic losses under a Gaussian."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Value, erfc


def piece_move_slope(lam: Floats, quadratic_part: Floats) -> Value:
    """On a quadratic piece, the slope of the argument minus its prox."""
    return quadratic_part / (quadratic_part + lam)


def piece_move_offset(lam: Floats, linear_part: Floats, quadratic_part: Floats) -> Value:
    """On a quadratic piece, the value at zero of the argument minus its prox."""
    return linear_part / (2 * (quadratic_part + lam))


def piece_edge(lam: Floats, knot: Floats, knot_slope: Floats) -> Value:
    """The argument whose prox is the end of a piece."""
    return knot + knot_slope / (2 * lam)


def normal_mass_below(cut: Floats) -> Value:
    """Probability that a standard normal is below a cut."""
    return erfc(-cut / np.sqrt(2)) / 2


def normal_mean_below(cut: Floats) -> Value:
    """Part of a standard normal's mean that comes from below a cut."""
    density = np.exp(-cut**2 / 2) / np.sqrt(2 * np.pi)
    return -density


def normal_spread_below(cut: Floats) -> Value:
    """Part of the mean of a standard normal's square, less one, that comes from below a cut."""
    density = np.exp(-cut**2 / 2) / np.sqrt(2 * np.pi)
    return -cut * density


FORMULAS = (
    Compiled(
        name="piece_move_slope",
        status="classical",
        source="The prox of a quadratic, which is standard in convex analysis",
        parameters=("lam", "quadratic_part"),
        function=piece_move_slope,
    ),
    Compiled(
        name="piece_move_offset",
        status="classical",
        source="The prox of a quadratic, which is standard in convex analysis",
        parameters=("lam", "linear_part", "quadratic_part"),
        function=piece_move_offset,
    ),
    Compiled(
        name="piece_edge",
        status="classical",
        source="The prox of a quadratic, which is standard in convex analysis",
        parameters=("lam", "knot", "knot_slope"),
        function=piece_edge,
    ),
    Compiled(
        name="normal_mass_below",
        status="classical",
        source="The partial moments of the normal distribution, which are standard",
        parameters=("cut",),
        function=normal_mass_below,
    ),
    Compiled(
        name="normal_mean_below",
        status="classical",
        source="The partial moments of the normal distribution, which are standard",
        parameters=("cut",),
        function=normal_mean_below,
    ),
    Compiled(
        name="normal_spread_below",
        status="classical",
        source="The partial moments of the normal distribution, which are standard",
        parameters=("cut",),
        function=normal_spread_below,
    ),
)
