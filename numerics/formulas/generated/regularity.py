# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Moreau envelopes: how fast the losses change."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Value


def absolute_lipschitz() -> Value:
    """Lipschitz constant of the absolute loss."""
    return 1


def hinge_lipschitz() -> Value:
    """Lipschitz constant of the hinge loss."""
    return 1


def huber_lipschitz(c: Floats) -> Value:
    """Lipschitz constant of the Huber loss."""
    return c


def pinball_lipschitz(q: Floats) -> Value:
    """Lipschitz constant of the pinball loss."""
    return np.maximum(q, 1 - q)


def logistic_lipschitz() -> Value:
    """Lipschitz constant of the logistic loss."""
    return 1


def square_smoothness() -> Value:
    """Lipschitz constant of the square loss's slope."""
    return 2


def squared_hinge_smoothness() -> Value:
    """Lipschitz constant of the squared hinge loss's slope."""
    return 2


def huber_smoothness() -> Value:
    """Lipschitz constant of the Huber loss's slope."""
    return 1


def logistic_smoothness() -> Value:
    """Lipschitz constant of the logistic loss's slope."""
    return 1/4


FORMULAS = (
    Compiled(
        name="absolute_lipschitz",
        status="classical",
        source="A standard loss function",
        parameters=(),
        function=absolute_lipschitz,
    ),
    Compiled(
        name="hinge_lipschitz",
        status="classical",
        source="A standard loss function",
        parameters=(),
        function=hinge_lipschitz,
    ),
    Compiled(
        name="huber_lipschitz",
        status="classical",
        source="A standard loss function",
        parameters=("c",),
        function=huber_lipschitz,
    ),
    Compiled(
        name="pinball_lipschitz",
        status="classical",
        source="A standard loss function",
        parameters=("q",),
        function=pinball_lipschitz,
    ),
    Compiled(
        name="logistic_lipschitz",
        status="classical",
        source="A standard loss function",
        parameters=(),
        function=logistic_lipschitz,
    ),
    Compiled(
        name="square_smoothness",
        status="classical",
        source="A standard loss function",
        parameters=(),
        function=square_smoothness,
    ),
    Compiled(
        name="squared_hinge_smoothness",
        status="classical",
        source="A standard loss function",
        parameters=(),
        function=squared_hinge_smoothness,
    ),
    Compiled(
        name="huber_smoothness",
        status="classical",
        source="A standard loss function",
        parameters=(),
        function=huber_smoothness,
    ),
    Compiled(
        name="logistic_smoothness",
        status="classical",
        source="A standard loss function",
        parameters=(),
        function=logistic_smoothness,
    ),
)
