"""Moreau envelopes: closed forms and proximal maps.

The envelope of f is the least value over u of f(u, y) + lam (u - yhat)^2, and the prox is that u.
For a loss of the margin, the records give the margin of the prox: the prox is y times that.
"""

import sympy as sp

from batchrisk.theory.core.quantity import Quantity, as_written, quantities
from batchrisk.theory.core.record import Source
from batchrisk.theory.moreau.record import Record
from batchrisk.theory.moreau.sources import announced
from batchrisk.theory.moreau.symbols import c, lam, m, margin, push, q, r, y, yhat

_STANDARD = Source("classical", "A standard proximal map or envelope; see Parikh and Boyd (2014)")
_MULTIPLE = announced(" as a multiple of the loss")


def _record(value: Quantity, title: str, *conditions: sp.Rel, source: Source = _STANDARD) -> Record:
    folded = tuple(part for part in quantities(value.definition, *conditions) if part.notation)
    return Record(value, title, source, conditions, folded=folded)


def _regime(
    loss: str,
    regime: str,
    envelope: sp.Expr,
    prox: sp.Expr,
    *conditions: sp.Rel,
    source: Source = _STANDARD,
) -> tuple[Record, Record]:
    suffix, where = (f"_{regime}", f", {_REGIMES[regime]}") if regime else ("", "")
    of = f"of the {loss.replace('_', ' ').replace('huber', 'Huber')} loss{where}"
    smoothed = Quantity(f"{loss}_envelope{suffix}", r"f_{\Lambda}", envelope)
    on_margin = sp.Tuple(envelope, *conditions).has(margin)
    minimiser = Quantity(
        f"{loss}_prox{suffix}", r"z_{\Lambda}" if on_margin else r"\mathrm{prox}", prox
    )
    return (
        _record(smoothed, f"Envelope {of}", *conditions, source=source),
        _record(minimiser, f"{'Margin of the prox' if on_margin else 'Prox'} {of}", *conditions),
    )


_REGIMES = {
    "inside": "where it is quadratic",
    "above": "far above the label",
    "below": "far below the label",
    "met": "margin met",
    "missed": "margin missed by far",
}

with as_written():
    STEP = _record(Quantity("envelope_step", "t", 1 / (2 * lam)), "Step of the usual prox")
    t = STEP.value
    HUBER_EDGE = _record(
        Quantity("huber_edge", r"r_{c}", c * (1 + t)), "Where Huber's envelope turns linear"
    )
    PINBALL_LOWER_EDGE = _record(
        Quantity("pinball_lower_edge", r"r_{-}", -q * t), "Lower kink of the pinball prox"
    )
    PINBALL_UPPER_EDGE = _record(
        Quantity("pinball_upper_edge", r"r_{+}", (1 - q) * t), "Upper kink of the pinball prox"
    )
    _edge, _lower, _upper = HUBER_EDGE.value, PINBALL_LOWER_EDGE.value, PINBALL_UPPER_EDGE.value
    _zero = sp.S.Zero

    SQUARE, SQUARE_PROX = _regime(
        "square", "", lam * r**2 / (1 + lam), (y + lam * yhat) / (1 + lam), source=_MULTIPLE
    )

    SQUARED_HINGE, SQUARED_HINGE_PROX = _regime(
        "squared_hinge",
        "",
        lam * m**2 / (1 + lam),
        (1 + lam * margin) / (1 + lam),
        m > 0,
        source=_MULTIPLE,
    )
    SQUARED_HINGE_MET, SQUARED_HINGE_PROX_MET = _regime(
        "squared_hinge", "met", _zero, margin, m <= 0, source=_MULTIPLE
    )

    ABSOLUTE_INSIDE, ABSOLUTE_PROX_INSIDE = _regime(
        "absolute", "inside", lam * r**2, y, r >= -t, r <= t
    )
    ABSOLUTE_ABOVE, ABSOLUTE_PROX_ABOVE = _regime("absolute", "above", r - t / 2, yhat - t, r > t)
    ABSOLUTE_BELOW, ABSOLUTE_PROX_BELOW = _regime("absolute", "below", -r - t / 2, yhat + t, r < -t)

    HINGE_MET, HINGE_PROX_MET = _regime("hinge", "met", _zero, margin, m <= 0)
    HINGE_INSIDE, HINGE_PROX_INSIDE = _regime(
        "hinge", "inside", lam * m**2, sp.S.One, m > 0, m <= t
    )
    HINGE_MISSED, HINGE_PROX_MISSED = _regime("hinge", "missed", m - t / 2, margin + t, m > t)

    HUBER_INSIDE, HUBER_PROX_INSIDE = _regime(
        "huber", "inside", r**2 / (2 * (1 + t)), (yhat + t * y) / (1 + t), r >= -_edge, r <= _edge
    )
    HUBER_ABOVE, HUBER_PROX_ABOVE = _regime(
        "huber", "above", c * r - c**2 * (1 + t) / 2, yhat - c * t, r > _edge
    )
    HUBER_BELOW, HUBER_PROX_BELOW = _regime(
        "huber", "below", -c * r - c**2 * (1 + t) / 2, yhat + c * t, r < -_edge
    )

    PINBALL_INSIDE, PINBALL_PROX_INSIDE = _regime(
        "pinball", "inside", lam * r**2, y, r >= _lower, r <= _upper
    )
    PINBALL_ABOVE, PINBALL_PROX_ABOVE = _regime(
        "pinball", "above", (1 - q) * r - (1 - q) ** 2 * t / 2, yhat - (1 - q) * t, r > _upper
    )
    PINBALL_BELOW, PINBALL_PROX_BELOW = _regime(
        "pinball", "below", -q * r - q**2 * t / 2, yhat + q * t, r < _lower
    )

    _odds = 1 + sp.exp(margin + push)
    _pull = Quantity("pull", "", 1 / _odds, stable=sp.exp(-sp.log(_odds)))
    LOGISTIC_EQUATION = _record(
        Quantity("logistic_equation", "g", push - t * _pull),
        "The logistic prox raises the margin by the root of this function",
    )
