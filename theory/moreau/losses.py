"""Moreau envelopes: the losses."""

import sympy as sp

from batchrisk.theory.core.quantity import Quantity, as_written, quantities
from batchrisk.theory.moreau.record import Record
from batchrisk.theory.moreau.sources import STANDARD_LOSS
from batchrisk.theory.moreau.symbols import c, m, margin, q, r


def _loss(name: str, title: str, value: sp.Expr, *conditions: sp.Rel) -> Record:
    folded = tuple(quantities(value, *conditions))
    return Record(Quantity(name, "f", value), title, STANDARD_LOSS, conditions, folded=folded)


with as_written():
    _zero = sp.S.Zero
    SQUARE = _loss("square_loss", "Square loss", r**2)
    SQUARED_HINGE = _loss("squared_hinge_loss", "Squared hinge loss", m**2, m > 0)
    SQUARED_HINGE_MET = _loss(
        "squared_hinge_loss_met", "Squared hinge loss, margin met", _zero, m <= 0
    )
    ABSOLUTE = _loss("absolute_loss", "Absolute loss", sp.Abs(r))
    HINGE = _loss("hinge_loss", "Hinge loss", m, m > 0)
    HINGE_MET = _loss("hinge_loss_met", "Hinge loss, margin met", _zero, m <= 0)
    HUBER_INSIDE = _loss("huber_loss_inside", "Huber loss, near zero", r**2 / 2, sp.Abs(r) <= c)
    HUBER_OUTSIDE = _loss(
        "huber_loss_outside", "Huber loss, far from zero", c * sp.Abs(r) - c**2 / 2, sp.Abs(r) > c
    )
    PINBALL_ABOVE = _loss("pinball_loss_above", "Pinball loss, above", (1 - q) * r, r > 0)
    PINBALL_BELOW = _loss("pinball_loss_below", "Pinball loss, below", -q * r, r <= 0)
    LOGISTIC = _loss("logistic_loss", "Logistic loss", sp.log(1 + sp.exp(-margin)))
