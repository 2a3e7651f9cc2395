"""What generated code is built from: a formula's functions, and comparisons within rounding."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Value = Floats | float

# Each side of a comparison carries a few roundings: (1/49) * 49 has to count as 1.
ROUNDING = 4 * float(np.finfo(np.float64).eps)


def erfc(x: Value) -> Floats:
    """NumPy has none, and generated code does without SciPy."""
    return np.fromiter(map(math.erfc, np.ravel(x).tolist()), np.float64).reshape(np.shape(x))


def erf(x: Value) -> Floats:
    return np.fromiter(map(math.erf, np.ravel(x).tolist()), np.float64).reshape(np.shape(x))


def exceeds(left: Value, right: Value) -> Mask:
    """Whether one value is above another by more than rounding."""
    return np.asarray(left > right * (1 + np.copysign(ROUNDING, right)))


def matches(left: Value, right: Value) -> Mask:
    return ~(exceeds(left, right) | exceeds(right, left))


@dataclass(frozen=True)
class Compiled:
    """A record without SymPy. Each function takes `arguments`, in that order."""

    name: str
    status: str
    source: str
    parameters: tuple[str, ...]
    function: Callable[..., Value]
    conditions: tuple[tuple[str, Callable[..., Mask]], ...] = ()
    infinite: tuple[str, Callable[..., Value]] | None = None

    @property
    def arguments(self) -> tuple[str, ...]:
        return arguments_for(self.parameters)


def arguments_for(parameters: tuple[str, ...]) -> tuple[str, ...]:
    """1 - xi travels beside xi, which rounds to 1 at high SNR."""
    return (*parameters, "one_minus_xi") if "xi" in parameters else parameters
