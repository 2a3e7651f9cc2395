# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Moreau envelopes: closed forms and proximal maps."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def envelope_step(lam: Floats) -> Value:
    """Step of the usual prox."""
    return 1 / (2 * lam)


def huber_edge(lam: Floats, c: Floats) -> Value:
    """Where Huber's envelope turns linear."""
    envelope_step = 1 / (2 * lam)
    return c * (1 + envelope_step)


def pinball_lower_edge(lam: Floats, q: Floats) -> Value:
    """Lower kink of the pinball prox."""
    envelope_step = 1 / (2 * lam)
    return -q * envelope_step


def pinball_upper_edge(lam: Floats, q: Floats) -> Value:
    """Upper kink of the pinball prox."""
    envelope_step = 1 / (2 * lam)
    return (1 - q) * envelope_step


def square_envelope(lam: Floats, y: Floats, yhat: Floats) -> Value:
    """Envelope of the square loss."""
    residual = yhat - y
    return lam * residual**2 / (1 + lam)


def square_prox(lam: Floats, y: Floats, yhat: Floats) -> Value:
    """Prox of the square loss."""
    return (y + lam * yhat) / (1 + lam)


def squared_hinge_envelope(lam: Floats, margin: Floats) -> Value:
    """Envelope of the squared hinge loss."""
    violation = 1 - margin
    return lam * violation**2 / (1 + lam)


def _condition_1(lam: Floats, margin: Floats) -> Mask:
    """1 - margin > 0."""
    return exceeds(1, margin)


def squared_hinge_prox(lam: Floats, margin: Floats) -> Value:
    """Margin of the prox of the squared hinge loss."""
    return (1 + lam * margin) / (1 + lam)


def squared_hinge_envelope_met(margin: Floats) -> Value:
    """Envelope of the squared hinge loss, margin met."""
    return 0


def _condition_2(margin: Floats) -> Mask:
    """1 - margin <= 0."""
    return ~exceeds(1, margin)


def squared_hinge_prox_met(margin: Floats) -> Value:
    """Margin of the prox of the squared hinge loss, margin met."""
    return margin


def absolute_envelope_inside(lam: Floats, y: Floats, yhat: Floats) -> Value:
    """Envelope of the absolute loss, where it is quadratic."""
    residual = yhat - y
    return lam * residual**2


def _condition_3(lam: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y >= -1/(2*lam)."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return ~exceeds(-envelope_step, residual)


def _condition_4(lam: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y <= 1/(2*lam)."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return ~exceeds(residual, envelope_step)


def absolute_prox_inside(lam: Floats, y: Floats, yhat: Floats) -> Value:
    """Prox of the absolute loss, where it is quadratic."""
    return y


def absolute_envelope_above(lam: Floats, y: Floats, yhat: Floats) -> Value:
    """Envelope of the absolute loss, far above the label."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return residual - envelope_step / 2


def _condition_5(lam: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y > 1/(2*lam)."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return exceeds(residual, envelope_step)


def absolute_prox_above(lam: Floats, y: Floats, yhat: Floats) -> Value:
    """Prox of the absolute loss, far above the label."""
    envelope_step = 1 / (2 * lam)
    return yhat - envelope_step


def absolute_envelope_below(lam: Floats, y: Floats, yhat: Floats) -> Value:
    """Envelope of the absolute loss, far below the label."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return -residual - envelope_step / 2


def _condition_6(lam: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y < -1/(2*lam)."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return exceeds(-envelope_step, residual)


def absolute_prox_below(lam: Floats, y: Floats, yhat: Floats) -> Value:
    """Prox of the absolute loss, far below the label."""
    envelope_step = 1 / (2 * lam)
    return yhat + envelope_step


def hinge_envelope_met(margin: Floats) -> Value:
    """Envelope of the hinge loss, margin met."""
    return 0


def hinge_prox_met(margin: Floats) -> Value:
    """Margin of the prox of the hinge loss, margin met."""
    return margin


def hinge_envelope_inside(lam: Floats, margin: Floats) -> Value:
    """Envelope of the hinge loss, where it is quadratic."""
    violation = 1 - margin
    return lam * violation**2


def _condition_7(lam: Floats, margin: Floats) -> Mask:
    """1 - margin <= 1/(2*lam)."""
    violation = 1 - margin
    envelope_step = 1 / (2 * lam)
    return ~exceeds(violation, envelope_step)


def hinge_prox_inside(lam: Floats, margin: Floats) -> Value:
    """Margin of the prox of the hinge loss, where it is quadratic."""
    return 1


def hinge_envelope_missed(lam: Floats, margin: Floats) -> Value:
    """Envelope of the hinge loss, margin missed by far."""
    violation = 1 - margin
    envelope_step = 1 / (2 * lam)
    return violation - envelope_step / 2


def _condition_8(lam: Floats, margin: Floats) -> Mask:
    """1 - margin > 1/(2*lam)."""
    violation = 1 - margin
    envelope_step = 1 / (2 * lam)
    return exceeds(violation, envelope_step)


def hinge_prox_missed(lam: Floats, margin: Floats) -> Value:
    """Margin of the prox of the hinge loss, margin missed by far."""
    envelope_step = 1 / (2 * lam)
    return margin + envelope_step


def huber_envelope_inside(lam: Floats, c: Floats, y: Floats, yhat: Floats) -> Value:
    """Envelope of the Huber loss, where it is quadratic."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return residual**2 / (2 * (1 + envelope_step))


def _condition_9(lam: Floats, c: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y >= -c*(1 + 1/(2*lam))."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    huber_edge = c * (1 + envelope_step)
    return ~exceeds(-huber_edge, residual)


def _condition_10(lam: Floats, c: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y <= c*(1 + 1/(2*lam))."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    huber_edge = c * (1 + envelope_step)
    return ~exceeds(residual, huber_edge)


def huber_prox_inside(lam: Floats, c: Floats, y: Floats, yhat: Floats) -> Value:
    """Prox of the Huber loss, where it is quadratic."""
    envelope_step = 1 / (2 * lam)
    return (yhat + envelope_step * y) / (1 + envelope_step)


def huber_envelope_above(lam: Floats, c: Floats, y: Floats, yhat: Floats) -> Value:
    """Envelope of the Huber loss, far above the label."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return c * residual - c**2 * (1 + envelope_step) / 2


def _condition_11(lam: Floats, c: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y > c*(1 + 1/(2*lam))."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    huber_edge = c * (1 + envelope_step)
    return exceeds(residual, huber_edge)


def huber_prox_above(lam: Floats, c: Floats, y: Floats, yhat: Floats) -> Value:
    """Prox of the Huber loss, far above the label."""
    envelope_step = 1 / (2 * lam)
    return yhat - c * envelope_step


def huber_envelope_below(lam: Floats, c: Floats, y: Floats, yhat: Floats) -> Value:
    """Envelope of the Huber loss, far below the label."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return -c * residual - c**2 * (1 + envelope_step) / 2


def _condition_12(lam: Floats, c: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y < -c*(1 + 1/(2*lam))."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    huber_edge = c * (1 + envelope_step)
    return exceeds(-huber_edge, residual)


def huber_prox_below(lam: Floats, c: Floats, y: Floats, yhat: Floats) -> Value:
    """Prox of the Huber loss, far below the label."""
    envelope_step = 1 / (2 * lam)
    return yhat + c * envelope_step


def pinball_envelope_inside(lam: Floats, q: Floats, y: Floats, yhat: Floats) -> Value:
    """Envelope of the pinball loss, where it is quadratic."""
    residual = yhat - y
    return lam * residual**2


def _condition_13(lam: Floats, q: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y >= -q/(2*lam)."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    pinball_lower_edge = -q * envelope_step
    return ~exceeds(pinball_lower_edge, residual)


def _condition_14(lam: Floats, q: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y <= (1 - q)/(2*lam)."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    pinball_upper_edge = (1 - q) * envelope_step
    return ~exceeds(residual, pinball_upper_edge)


def pinball_prox_inside(lam: Floats, q: Floats, y: Floats, yhat: Floats) -> Value:
    """Prox of the pinball loss, where it is quadratic."""
    return y


def pinball_envelope_above(lam: Floats, q: Floats, y: Floats, yhat: Floats) -> Value:
    """Envelope of the pinball loss, far above the label."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return (1 - q) * residual - (1 - q)**2 * envelope_step / 2


def _condition_15(lam: Floats, q: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y > (1 - q)/(2*lam)."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    pinball_upper_edge = (1 - q) * envelope_step
    return exceeds(residual, pinball_upper_edge)


def pinball_prox_above(lam: Floats, q: Floats, y: Floats, yhat: Floats) -> Value:
    """Prox of the pinball loss, far above the label."""
    envelope_step = 1 / (2 * lam)
    return yhat - (1 - q) * envelope_step


def pinball_envelope_below(lam: Floats, q: Floats, y: Floats, yhat: Floats) -> Value:
    """Envelope of the pinball loss, far below the label."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    return -q * residual - q**2 * envelope_step / 2


def _condition_16(lam: Floats, q: Floats, y: Floats, yhat: Floats) -> Mask:
    """yhat - y < -q/(2*lam)."""
    residual = yhat - y
    envelope_step = 1 / (2 * lam)
    pinball_lower_edge = -q * envelope_step
    return exceeds(pinball_lower_edge, residual)


def pinball_prox_below(lam: Floats, q: Floats, y: Floats, yhat: Floats) -> Value:
    """Prox of the pinball loss, far below the label."""
    envelope_step = 1 / (2 * lam)
    return yhat + q * envelope_step


def logistic_equation(lam: Floats, margin: Floats, push: Floats) -> Value:
    """The logistic prox raises the margin by the root of this function."""
    envelope_step = 1 / (2 * lam)
    pull = np.exp(-np.logaddexp(0, margin + push))
    return push - envelope_step * pull


FORMULAS = (
    Compiled(
        name="envelope_step",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam",),
        function=envelope_step,
    ),
    Compiled(
        name="huber_edge",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "c"),
        function=huber_edge,
    ),
    Compiled(
        name="pinball_lower_edge",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "q"),
        function=pinball_lower_edge,
    ),
    Compiled(
        name="pinball_upper_edge",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "q"),
        function=pinball_upper_edge,
    ),
    Compiled(
        name="square_envelope",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1 as a multiple of the loss (reconstructed)",
        parameters=("lam", "y", "yhat"),
        function=square_envelope,
    ),
    Compiled(
        name="square_prox",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "y", "yhat"),
        function=square_prox,
    ),
    Compiled(
        name="squared_hinge_envelope",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1 as a multiple of the loss (reconstructed)",
        parameters=("lam", "margin"),
        function=squared_hinge_envelope,
        conditions=(("1 - margin > 0", _condition_1),),
    ),
    Compiled(
        name="squared_hinge_prox",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "margin"),
        function=squared_hinge_prox,
        conditions=(("1 - margin > 0", _condition_1),),
    ),
    Compiled(
        name="squared_hinge_envelope_met",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1 as a multiple of the loss (reconstructed)",
        parameters=("margin",),
        function=squared_hinge_envelope_met,
        conditions=(("1 - margin <= 0", _condition_2),),
    ),
    Compiled(
        name="squared_hinge_prox_met",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("margin",),
        function=squared_hinge_prox_met,
        conditions=(("1 - margin <= 0", _condition_2),),
    ),
    Compiled(
        name="absolute_envelope_inside",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "y", "yhat"),
        function=absolute_envelope_inside,
        conditions=(("yhat - y >= -1/(2*lam)", _condition_3), ("yhat - y <= 1/(2*lam)", _condition_4)),
    ),
    Compiled(
        name="absolute_prox_inside",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "y", "yhat"),
        function=absolute_prox_inside,
        conditions=(("yhat - y >= -1/(2*lam)", _condition_3), ("yhat - y <= 1/(2*lam)", _condition_4)),
    ),
    Compiled(
        name="absolute_envelope_above",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "y", "yhat"),
        function=absolute_envelope_above,
        conditions=(("yhat - y > 1/(2*lam)", _condition_5),),
    ),
    Compiled(
        name="absolute_prox_above",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "y", "yhat"),
        function=absolute_prox_above,
        conditions=(("yhat - y > 1/(2*lam)", _condition_5),),
    ),
    Compiled(
        name="absolute_envelope_below",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "y", "yhat"),
        function=absolute_envelope_below,
        conditions=(("yhat - y < -1/(2*lam)", _condition_6),),
    ),
    Compiled(
        name="absolute_prox_below",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "y", "yhat"),
        function=absolute_prox_below,
        conditions=(("yhat - y < -1/(2*lam)", _condition_6),),
    ),
    Compiled(
        name="hinge_envelope_met",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("margin",),
        function=hinge_envelope_met,
        conditions=(("1 - margin <= 0", _condition_2),),
    ),
    Compiled(
        name="hinge_prox_met",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("margin",),
        function=hinge_prox_met,
        conditions=(("1 - margin <= 0", _condition_2),),
    ),
    Compiled(
        name="hinge_envelope_inside",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "margin"),
        function=hinge_envelope_inside,
        conditions=(("1 - margin > 0", _condition_1), ("1 - margin <= 1/(2*lam)", _condition_7)),
    ),
    Compiled(
        name="hinge_prox_inside",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "margin"),
        function=hinge_prox_inside,
        conditions=(("1 - margin > 0", _condition_1), ("1 - margin <= 1/(2*lam)", _condition_7)),
    ),
    Compiled(
        name="hinge_envelope_missed",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "margin"),
        function=hinge_envelope_missed,
        conditions=(("1 - margin > 1/(2*lam)", _condition_8),),
    ),
    Compiled(
        name="hinge_prox_missed",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "margin"),
        function=hinge_prox_missed,
        conditions=(("1 - margin > 1/(2*lam)", _condition_8),),
    ),
    Compiled(
        name="huber_envelope_inside",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "c", "y", "yhat"),
        function=huber_envelope_inside,
        conditions=(("yhat - y >= -c*(1 + 1/(2*lam))", _condition_9), ("yhat - y <= c*(1 + 1/(2*lam))", _condition_10)),
    ),
    Compiled(
        name="huber_prox_inside",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "c", "y", "yhat"),
        function=huber_prox_inside,
        conditions=(("yhat - y >= -c*(1 + 1/(2*lam))", _condition_9), ("yhat - y <= c*(1 + 1/(2*lam))", _condition_10)),
    ),
    Compiled(
        name="huber_envelope_above",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "c", "y", "yhat"),
        function=huber_envelope_above,
        conditions=(("yhat - y > c*(1 + 1/(2*lam))", _condition_11),),
    ),
    Compiled(
        name="huber_prox_above",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "c", "y", "yhat"),
        function=huber_prox_above,
        conditions=(("yhat - y > c*(1 + 1/(2*lam))", _condition_11),),
    ),
    Compiled(
        name="huber_envelope_below",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "c", "y", "yhat"),
        function=huber_envelope_below,
        conditions=(("yhat - y < -c*(1 + 1/(2*lam))", _condition_12),),
    ),
    Compiled(
        name="huber_prox_below",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "c", "y", "yhat"),
        function=huber_prox_below,
        conditions=(("yhat - y < -c*(1 + 1/(2*lam))", _condition_12),),
    ),
    Compiled(
        name="pinball_envelope_inside",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "q", "y", "yhat"),
        function=pinball_envelope_inside,
        conditions=(("yhat - y >= -q/(2*lam)", _condition_13), ("yhat - y <= (1 - q)/(2*lam)", _condition_14)),
    ),
    Compiled(
        name="pinball_prox_inside",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "q", "y", "yhat"),
        function=pinball_prox_inside,
        conditions=(("yhat - y >= -q/(2*lam)", _condition_13), ("yhat - y <= (1 - q)/(2*lam)", _condition_14)),
    ),
    Compiled(
        name="pinball_envelope_above",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "q", "y", "yhat"),
        function=pinball_envelope_above,
        conditions=(("yhat - y > (1 - q)/(2*lam)", _condition_15),),
    ),
    Compiled(
        name="pinball_prox_above",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "q", "y", "yhat"),
        function=pinball_prox_above,
        conditions=(("yhat - y > (1 - q)/(2*lam)", _condition_15),),
    ),
    Compiled(
        name="pinball_envelope_below",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "q", "y", "yhat"),
        function=pinball_envelope_below,
        conditions=(("yhat - y < -q/(2*lam)", _condition_16),),
    ),
    Compiled(
        name="pinball_prox_below",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "q", "y", "yhat"),
        function=pinball_prox_below,
        conditions=(("yhat - y < -q/(2*lam)", _condition_16),),
    ),
    Compiled(
        name="logistic_equation",
        status="classical",
        source="A standard proximal map or envelope; see Parikh and Boyd (2014)",
        parameters=("lam", "margin", "push"),
        function=logistic_equation,
    ),
)
