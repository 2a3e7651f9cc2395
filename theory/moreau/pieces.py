"""Moreau envelopes: piecewise-quadratic losses under a Gaussian."""

import sympy as sp

from batchrisk.theory.core.quantity import Quantity, as_written
from batchrisk.theory.core.record import Source
from batchrisk.theory.core.setting import Setting
from batchrisk.theory.moreau import setting
from batchrisk.theory.moreau.record import Record
from batchrisk.theory.moreau.symbols import cut, knot, knot_slope, lam, linear_part, quadratic_part

SETTING = Setting(
    r"""On one piece, a loss of the residual or the margin is $A u^2 + B u$ plus a constant, so the
    argument $x$ minus its prox is a line, $D_0 + D_1 x$. Its means under a Gaussian are then sums
    of $M_0$, $M_1$ and $M_2$: the means of $1$, $U$ and $U^2 - 1$ over the event $U \leq x$, for a
    standard normal $U$.""",
    (("U", "a standard normal variable"),),
    setting.MODEL,
)

_PROX = Source("classical", "The prox of a quadratic, which is standard in convex analysis")
_MOMENTS = Source("classical", "The partial moments of the normal distribution, which are standard")

with as_written():
    MOVE_SLOPE = Record(
        Quantity("piece_move_slope", "D_1", quadratic_part / (quadratic_part + lam)),
        "On a quadratic piece, the slope of the argument minus its prox",
        _PROX,
    )
    MOVE_OFFSET = Record(
        Quantity("piece_move_offset", "D_0", linear_part / (2 * (quadratic_part + lam))),
        "On a quadratic piece, the value at zero of the argument minus its prox",
        _PROX,
    )
    EDGE = Record(
        Quantity("piece_edge", "x_0", knot + knot_slope / (2 * lam)),
        "The argument whose prox is the end of a piece",
        _PROX,
    )

    _density = Quantity("density", "", sp.exp(-(cut**2) / 2) / sp.sqrt(2 * sp.pi))
    MASS = Record(
        Quantity("normal_mass_below", "M_0", sp.erfc(-cut / sp.sqrt(2)) / 2),
        "Probability that a standard normal is below a cut",
        _MOMENTS,
    )
    MEAN = Record(
        Quantity("normal_mean_below", "M_1", -_density),
        "Part of a standard normal's mean that comes from below a cut",
        _MOMENTS,
    )
    SPREAD = Record(
        Quantity("normal_spread_below", "M_2", -cut * _density),
        "Part of the mean of a standard normal's square, less one, that comes from below a cut",
        _MOMENTS,
    )
