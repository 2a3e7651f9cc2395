"""Moreau envelopes: how fast the losses change.

These are the constants that the Lipschitz and the smooth bound take.
"""

import sympy as sp

from batchrisk.theory.core.quantity import Quantity, as_written
from batchrisk.theory.moreau.record import Record
from batchrisk.theory.moreau.sources import STANDARD_LOSS
from batchrisk.theory.moreau.symbols import c, q


def _lipschitz(loss: str, title: str, value: sp.Expr | int) -> Record:
    constant = Quantity(f"{loss}_lipschitz", "M", value)
    return Record(constant, f"Lipschitz constant of the {title} loss", STANDARD_LOSS)


def _smoothness(loss: str, title: str, value: sp.Expr | int) -> Record:
    constant = Quantity(f"{loss}_smoothness", "H", value)
    return Record(constant, f"Lipschitz constant of the {title} loss's slope", STANDARD_LOSS)


with as_written():
    ABSOLUTE_LIPSCHITZ = _lipschitz("absolute", "absolute", 1)
    HINGE_LIPSCHITZ = _lipschitz("hinge", "hinge", 1)
    HUBER_LIPSCHITZ = _lipschitz("huber", "Huber", c)
    PINBALL_LIPSCHITZ = _lipschitz("pinball", "pinball", sp.Max(q, 1 - q))
    LOGISTIC_LIPSCHITZ = _lipschitz("logistic", "logistic", 1)

    SQUARE_SMOOTHNESS = _smoothness("square", "square", 2)
    SQUARED_HINGE_SMOOTHNESS = _smoothness("squared_hinge", "squared hinge", 2)
    HUBER_SMOOTHNESS = _smoothness("huber", "Huber", 1)
    LOGISTIC_SMOOTHNESS = _smoothness("logistic", "logistic", sp.Rational(1, 4))
