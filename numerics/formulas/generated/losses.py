# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Moreau envelopes: the losses."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def square_loss(y: Floats, yhat: Floats) -> Value:
    """Square loss."""
    residual = yhat - y
    return residual**2


def squared_hinge_loss(margin: Floats) -> Value:
    """Squared hinge loss."""
    violation = 1 - margin
    return violation**2


def _condition_1(margin: Floats) -> Mask:
    """1 - margin > 0."""
    return exceeds(1, margin)


def squared_hinge_loss_met(margin: Floats) -> Value:
    """Squared hinge loss, margin met."""
    return 0


def _condition_2(margin: Floats) -> Mask:
    """1 - margin <= 0."""
    return ~exceeds(1, margin)


def absolute_loss(y: Floats, yhat: Floats) -> Value:
    """Absolute loss."""
    residual = yhat - y
    return np.abs(residual)


def hinge_loss(margin: Floats) -> Value:
    """Hinge loss."""
    violation = 1 - margin
    return violation


def hinge_loss_met(margin: Floats) -> Value:
    """Hinge loss, margin met."""
    return 0


def huber_loss_inside(c: Floats, y: Floats, yhat: Floats) -> Value:
    """Huber loss, near zero."""
    residual = yhat - y
    return residual**2 / 2


def _condition_3(c: Floats, y: Floats, yhat: Floats) -> Mask:
    """Abs(yhat - y) <= c."""
    residual = yhat - y
    return ~exceeds(np.abs(residual), c)


def huber_loss_outside(c: Floats, y: Floats, yhat: Floats) -> Value:
    """Huber loss, far from zero."""
    residual = yhat - y
    return c * np.abs(residual) - c**2 / 2


def _condition_4(c: Floats, y: Floats, yhat: Floats) -> Mask:
    """Abs(yhat - y) > c."""
    residual = yhat - y
    return exceeds(np.abs(residual), c)


def pinball_loss_above(q: Floats, y: Floats, yhat: Floats) -> Value:
    """Pinball loss, above."""
    residual = yhat - y
    return (1 - q) * residual


def _condition_5(q: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y > 0."""
    return exceeds(yhat, y)


def pinball_loss_below(q: Floats, y: Floats, yhat: Floats) -> Value:
    """Pinball loss, below."""
    residual = yhat - y
    return -q * residual


def _condition_6(q: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y <= 0."""
    return ~exceeds(yhat, y)


def logistic_loss(margin: Floats) -> Value:
    """Logistic loss."""
    return np.logaddexp(0, -margin)


FORMULAS = (
    Compiled(
        name="square_loss",
        status="classical",
        source="A standard loss function",
        parameters=("y", "yhat"),
        function=square_loss,
    ),
    Compiled(
        name="squared_hinge_loss",
        status="classical",
        source="A standard loss function",
        parameters=("margin",),
        function=squared_hinge_loss,
        conditions=(("1 - margin > 0", _condition_1),),
    ),
    Compiled(
        name="squared_hinge_loss_met",
        status="classical",
        source="A standard loss function",
        parameters=("margin",),
        function=squared_hinge_loss_met,
        conditions=(("1 - margin <= 0", _condition_2),),
    ),
    Compiled(
        name="absolute_loss",
        status="classical",
        source="A standard loss function",
        parameters=("y", "yhat"),
        function=absolute_loss,
    ),
    Compiled(
        name="hinge_loss",
        status="classical",
        source="A standard loss function",
        parameters=("margin",),
        function=hinge_loss,
        conditions=(("1 - margin > 0", _condition_1),),
    ),
    Compiled(
        name="hinge_loss_met",
        status="classical",
        source="A standard loss function",
        parameters=("margin",),
        function=hinge_loss_met,
        conditions=(("1 - margin <= 0", _condition_2),),
    ),
    Compiled(
        name="huber_loss_inside",
        status="classical",
        source="A standard loss function",
        parameters=("c", "y", "yhat"),
        function=huber_loss_inside,
        conditions=(("Abs(yhat - y) <= c", _condition_3),),
    ),
    Compiled(
        name="huber_loss_outside",
        status="classical",
        source="A standard loss function",
        parameters=("c", "y", "yhat"),
        function=huber_loss_outside,
        conditions=(("Abs(yhat - y) > c", _condition_4),),
    ),
    Compiled(
        name="pinball_loss_above",
        status="classical",
        source="A standard loss function",
        parameters=("q", "y", "yhat"),
        function=pinball_loss_above,
        conditions=(("yhat - y > 0", _condition_5),),
    ),
    Compiled(
        name="pinball_loss_below",
        status="classical",
        source="A standard loss function",
        parameters=("q", "y", "yhat"),
        function=pinball_loss_below,
        conditions=(("yhat - y <= 0", _condition_6),),
    ),
    Compiled(
        name="logistic_loss",
        status="classical",
        source="A standard loss function",
        parameters=("margin",),
        function=logistic_loss,
    ),
)
